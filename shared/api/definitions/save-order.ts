import { grouped } from '../../collections.ts';
import { orderAccess } from './access-order.ts';
import { narrows } from './filters.ts';
import { Node } from './graph.ts';
import type { Item } from './items.ts';
import { idOf } from './items.ts';
import type { Task, TaskNode, Transition } from './order.ts';
import { coverage, gathering, scopeOf, stages } from './order.ts';
import type { Step } from './plan.ts';
import { destinationId, isAlias, referencesOf, sourceIdOf } from './references.ts';
import { having, type Phase, phases, splitter } from './split-step.ts';

/** In a loop, what restricts access or only holds messages comes first, and what sends them on or stops taking them comes last. */
const RANKS = [
  'restriction',
  'leaving',
  'widening',
  'destination',
  'link',
  'grant',
  'joining',
  'policy',
  'subscription',
  'bridge',
  'opening',
  'pointer',
  'narrowing',
];

const rankOf = ({ action, item }: Step) =>
  RANKS.indexOf(
    isAlias(item) || (action === 'modify' && item.kind !== 'policy') ? 'pointer' : item.kind,
  );

/**
 * The steps that create and change. Each waits for what it names. One that sends messages somewhere new also waits
 * until that is ready: with its subscriptions, bridges, policies and grants, and with all that it passes messages to.
 */
export function orderOfSaves(transition: Transition): TaskNode[] {
  const { steps, before, after, innerOf } = transition;
  const saves = steps.filter(({ action }) => action !== 'delete');
  const copiers = grouped(after.values(), sourceIdOf);
  const copierSaves = grouped(saves, ({ item }) => sourceIdOf(item));
  const ofKind = (kind: Item['kind']) => saves.filter(({ item }) => item.kind === kind);
  const partsOf = splitter(transition);

  function nodesFor(step: Step): Map<Phase, TaskNode> {
    const { kind, settings } = step.item;
    const parts = partsOf(step);
    const own = new Map<Phase, TaskNode>();
    for (const [phase, part] of parts) {
      const isMain = phase === 'main';
      const isFirst = isMain && (kind === 'user' || kind === 'deployment');
      const rank =
        isMain && !narrows(step, before)
          ? rankOf(step)
          : RANKS.indexOf(isMain ? 'narrowing' : phase);
      const task = {
        step,
        part,
        isPartial: own.size < parts.length - 1,
        inner: isMain ? innerOf(step) : [],
      };
      const node = new Node<Task>(isFirst ? stages.users : phases[phase], rank, task);
      node.requires.push(...own.values());
      // Queues may be each other's exception destinations.
      if (isMain && part.action !== 'modify' && settings.exceptionDestination)
        node.prelude = {
          ...task,
          part: having(part, 'exceptionDestination', undefined),
          isPartial: true,
        };
      own.set(phase, node);
    }
    return own;
  }

  const nodes = new Map(saves.map((step) => [idOf(step.item), nodesFor(step)]));
  const nodeOf = (id = '', phase: Phase = 'main') => nodes.get(id)?.get(phase);
  const nodesOf = (some: Step[] = []) => some.flatMap(({ item }) => nodeOf(idOf(item)) ?? []);
  const gathered = (some: Step[]) => gathering(stages.saves, nodesOf(some));
  const policiesOver = coverage(ofKind('policy'), gathered);
  const profilesOver = coverage(
    ofKind('grant').filter(({ item }) => item.settings.profile),
    gathered,
  );
  const grantsOver = coverage(
    ofKind('grant').filter(
      ({ item }) => scopeOf(item) ?? ['sender', 'receiver'].includes(String(item.settings.role)),
    ),
    gathered,
  );

  const readiness = new Map<string, TaskNode>();
  function ready(id: string): TaskNode {
    const node = readiness.get(id) ?? new Node<Task>(stages.saves);
    readiness.set(id, node);
    return node;
  }

  function addNeeds(step: Step, node: TaskNode): void {
    const { action, item } = step;
    const { kind, bus = '', settings } = item;
    function need(id: string | undefined, isRequired = true): void {
      const other = nodeOf(id);
      if (!other || other === node) return;
      (isRequired && other.task?.step.action !== 'modify' ? node.requires : node.follows).push(
        other,
      );
    }
    const home = idOf({ kind: 'bus', bus, name: bus });
    const [first = node] = nodes.get(idOf(item))?.values() ?? [];
    const newBus = kind !== 'bus' && !before.has(home) && nodeOf(home);
    if (newBus) first.requires.push(newBus);
    const source = nodeOf(sourceIdOf(item));
    if (source) node.requires.push(source);
    // Another may be taking over what this one gives up.
    if (narrows(step, before))
      node.follows.push(ready(sourceIdOf(before.get(idOf(item)) as Item) as string));
    // Both may keep out those whom a wider grant lets in.
    if (kind === 'destination') node.follows.push(...policiesOver(item), ...profilesOver(item));
    if (kind === 'grant') {
      need(idOf({ kind: 'user', name: String(settings.user) }));
      const space = destinationId(bus, String(settings.destination));
      const isThere = before.get(space)?.settings.type === 'topicSpace';
      if ((settings.topic ?? settings.subscription) !== undefined && !isThere) need(space);
    }
    const old = action === 'modify' && !isAlias(item) ? before.get(idOf(item)) : undefined;
    const known = new Set(old && referencesOf(old, before).map(({ id }) => id));
    for (const { id, isRequired, receives } of referencesOf(item, after)) {
      if (known.has(id)) continue;
      need(id, isRequired);
      if (receives) node.follows.push(ready(id));
    }
  }

  for (const step of saves) {
    const id = idOf(step.item);
    addNeeds(step, nodeOf(id) as TaskNode);
    for (const copier of nodesOf(copierSaves.get(id))) nodeOf(id, 'opening')?.requires.push(copier);
  }
  // This also visits those that it adds.
  for (const [id, { follows }] of readiness) {
    const item = after.get(id);
    if (!item) continue;
    for (const one of [item, ...(copiers.get(id) ?? [])]) {
      const saved = nodeOf(idOf(one), 'opening') ?? nodeOf(idOf(one));
      if (saved) follows.push(saved);
      for (const next of referencesOf(one, after)) follows.push(ready(next.id));
    }
    if (item.kind === 'destination') follows.push(...policiesOver(item), ...grantsOver(item));
  }
  orderAccess(transition, saves, (item, phase) => nodeOf(idOf(item), phase));
  return [...nodes.values()].flatMap((own) => [...own.values()]);
}
