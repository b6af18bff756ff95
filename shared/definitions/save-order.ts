import { grouped } from '../collections.ts';
import { Node } from './graph.ts';
import type { Item } from './items.ts';
import { idOf, isExporter } from './items.ts';
import { coverage, gathering, scopeOf, stages, type Task, type TaskNode } from './order.ts';
import type { Step } from './plan.ts';
import { itemsAfter } from './plan.ts';
import { destinationId, isAlias, referencesOf, sourceIdOf } from './references.ts';

/** In a loop, what only holds messages comes first, and what sends them on comes last. */
const RANKS = [
  'destination',
  'link',
  'grant',
  'policy',
  'subscription',
  'bridge',
  'opening',
  'pointer',
];

const rankOf = ({ action, item }: Step) =>
  RANKS.indexOf(
    isAlias(item) || (action === 'modify' && item.kind !== 'policy') ? 'pointer' : item.kind,
  );

/** The same step with one setting changed. A spread leaves the secret behind, since that is not enumerable. */
function having(step: Step, setting: string, to: unknown): Step {
  const { item, differences } = step;
  const { [setting]: from, ...others } = item.settings;
  const settings = to === undefined ? others : { ...others, [setting]: to };
  return {
    ...step,
    item: { ...item, secret: item.secret, settings },
    differences: [...differences.filter((one) => one.setting !== setting), { setting, to }],
  };
}

/** A step in two: what can be done at once, and what has to wait. */
type Halves = [first: Step, rest?: Step];

/** A destination accepts nothing until all that is to get copies is there. */
function closedAtFirst(step: Step): Halves {
  const differences = [{ setting: 'sendAllowed', to: step.item.settings.sendAllowed }];
  return [having(step, 'sendAllowed', false), { ...step, action: 'modify', differences }];
}

/** What a policy gives up may be moving to its destinations. The reliabilities are checked as a pair. */
function clearedAtLast(step: Step): Halves {
  const groups = grouped(
    step.differences,
    ({ setting, to }) => to === undefined && !/reliability/i.test(setting),
  );
  const cleared = groups.get(true);
  return [
    { ...step, differences: groups.get(false) ?? [] },
    cleared && { ...step, differences: cleared },
  ];
}

/**
 * The steps that create and change. Each waits for what it names. One that sends messages somewhere new also waits
 * until that is ready: with its subscriptions, bridges, policies and grants, and with all that it passes messages to.
 */
export function orderOfSaves(steps: Step[], stored: Item[], innerOf: (step: Step) => Step[]) {
  const saves = steps.filter(({ action }) => action !== 'delete');
  const before = new Map(stored.map((item) => [idOf(item), item]));
  const after = itemsAfter(stored, steps);
  const copiers = grouped(after.values(), sourceIdOf);
  const copierSaves = grouped(saves, ({ item }) => sourceIdOf(item));
  const ofKind = (kind: Item['kind']) => saves.filter(({ item }) => item.kind === kind);

  function halvesOf(step: Step): Halves {
    const { action, item } = step;
    if (item.kind === 'policy' && action === 'modify') return clearedAtLast(step);
    const copies = copierSaves.get(idOf(item));
    const opens = action !== 'modify' || before.get(idOf(item))?.settings.sendAllowed === false;
    // An export begins with the change that names it, so its selector would come too late.
    const exports = copies?.some(({ item }) => isExporter(item) && !before.has(idOf(item)));
    const waits = copies && (opens || exports) && item.settings.sendAllowed !== false;
    return waits ? closedAtFirst(step) : [step];
  }

  const firsts = new Map<string, TaskNode>();
  const rests = new Map<string, TaskNode>();
  for (const step of saves) {
    const { kind, settings } = step.item;
    const [part, rest] = halvesOf(step);
    const stage = kind === 'user' || kind === 'deployment' ? stages.users : stages.saves;
    const task = { step, part, isPartial: Boolean(rest), inner: innerOf(step) };
    const first = new Node<Task>(stage, rankOf(step), task);
    // Queues may be each other's exception destinations.
    if (step.action === 'create' && settings.exceptionDestination)
      first.prelude = {
        step,
        part: having(part, 'exceptionDestination', undefined),
        isPartial: true,
      };
    firsts.set(idOf(step.item), first);
    if (!rest) continue;
    const last = new Node<Task>(
      kind === 'policy' ? stages.clearing : stage,
      RANKS.indexOf('opening'),
      { step, part: rest },
    );
    last.requires.push(first);
    rests.set(idOf(step.item), last);
  }
  const nodesOf = (some: Step[] = []) => some.flatMap(({ item }) => firsts.get(idOf(item)) ?? []);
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

  function addNeeds({ action, item }: Step, node: TaskNode): void {
    const { kind, bus = '', settings } = item;
    function need(id: string | undefined, isRequired = true): void {
      const other = id && firsts.get(id);
      if (!other || other === node) return;
      (isRequired && other.task?.step.action !== 'modify' ? node.requires : node.follows).push(
        other,
      );
    }
    const home = idOf({ kind: 'bus', bus, name: bus });
    if (!before.has(home)) need(home);
    const source = firsts.get(sourceIdOf(item) ?? '');
    if (source) node.requires.push(source);
    // Both may keep out those whom a wider grant lets in.
    if (kind === 'destination') node.follows.push(...policiesOver(item), ...profilesOver(item));
    if (kind === 'grant') {
      need(idOf({ kind: 'user', name: String(settings.user) }));
      if ((settings.topic ?? settings.subscription) !== undefined)
        need(destinationId(bus, String(settings.destination)));
    }
    const old = action === 'modify' && !isAlias(item) ? before.get(idOf(item)) : undefined;
    const known = new Set(old && referencesOf(old, before).map(({ id }) => id));
    for (const { id, isRequired, receives } of referencesOf(item, after)) {
      if (known.has(id)) continue;
      need(id, isRequired);
      if (receives) node.follows.push(ready(id));
    }
  }

  for (const step of saves) addNeeds(step, firsts.get(idOf(step.item)) as TaskNode);
  for (const [id, rest] of rests)
    for (const copier of nodesOf(copierSaves.get(id))) rest.requires.push(copier);
  // This also visits those that it adds.
  for (const [id, { follows }] of readiness) {
    const item = after.get(id);
    if (!item) continue;
    for (const one of [item, ...(copiers.get(id) ?? [])]) {
      const saved = rests.get(idOf(one)) ?? firsts.get(idOf(one));
      if (saved) follows.push(saved);
      for (const next of referencesOf(one, after)) follows.push(ready(next.id));
    }
    if (item.kind === 'destination') follows.push(...policiesOver(item), ...grantsOver(item));
  }

  const groups = grouped(
    [...firsts.values(), ...rests.values()],
    ({ stage }) => stage === stages.clearing,
  );
  const clearings = groups.get(true) ?? [];
  const saved = gathering(stages.saves, groups.get(false) ?? []);
  for (const clearing of clearings) clearing.follows.push(saved);
  return gathering(stages.clearing, [saved, ...clearings]);
}
