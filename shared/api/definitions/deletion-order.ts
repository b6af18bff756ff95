import { grouped } from '../../collections.ts';
import { Node } from './graph.ts';
import type { Item, Kind } from './items.ts';
import { granteeOf, holdsMessages, idOf } from './items.ts';
import type { Task, TaskNode, Transition } from './order.ts';
import { coverage, gathering, scopeOf, stages } from './order.ts';
import type { Step } from './plan.ts';
import { referencesOf, sourceIdOf } from './references.ts';

const STAGES: Partial<Record<Kind, number>> = {
  grant: stages.grantDeletions,
  bus: stages.busDeletions,
  user: stages.userDeletions,
};

/**
 * The steps that delete, once all is saved. Each waits until nothing names its item. A destination may turn out to
 * stay, so it also goes before its bridges, its policies and its grants.
 */
export function orderOfDeletions(
  { steps, before, innerOf, isCallers }: Transition,
  saved: TaskNode,
): TaskNode[] {
  const inner = new Set(steps.flatMap(innerOf));
  const deletions = steps.filter((step) => step.action === 'delete' && !inner.has(step));
  const ofKind = (kind: Kind) => deletions.filter(({ item }) => item.kind === kind);
  const deleted = new Set(deletions.map(({ item }) => idOf(item)));

  /** The caller's rights go last, except on a bus that goes. */
  function stageOf(item: Item): number {
    const { kind, bus = '', settings } = item;
    const isNeeded =
      kind === 'user' ||
      (['admin', 'connector'].includes(String(settings.role)) &&
        scopeOf(item) === undefined &&
        !deleted.has(idOf({ kind: 'bus', bus, name: bus })));
    return isNeeded && isCallers(item)
      ? stages.callerDeletions
      : (STAGES[kind] ?? stages.deletions);
  }

  const nodes = new Map<string, TaskNode>();
  for (const step of deletions) {
    const { item } = step;
    const task = { step, part: step, inner: innerOf(step) };
    const node = new Node<Task>(stageOf(item), 0, task);
    // Of queues that are each other's exception destinations, none goes unless all can.
    if (holdsMessages(item)) node.prelude = { step, part: 'check', isPartial: true };
    node.follows.push(saved);
    nodes.set(idOf(item), node);
  }
  const nodeOf = ({ item }: Step) => nodes.get(idOf(item)) as TaskNode;

  // A grant that is kept is of no use without connector, and would reach further without its grantee's profiles.
  const companions = new Map(
    [...grouped(ofKind('grant'), ({ item }) => granteeOf(item))].map(([grantee, some]) => {
      const unneeded = gathering(stages.deletions, []);
      for (const step of some) {
        const { role, profile } = step.item.settings;
        if (role === 'connector' || profile) nodeOf(step).follows.push(unneeded);
      }
      return [grantee, unneeded];
    }),
  );
  const policiesOver = coverage(ofKind('policy'), (some) => some.map(nodeOf));
  // The bus's default roles are not kept, since they would stay in force on every other destination too.
  const grantsOver = coverage(
    ofKind('grant').filter(({ item }) => scopeOf(item) !== undefined),
    (some) => {
      const gone = gathering(stages.deletions, []);
      for (const step of some) {
        nodeOf(step).follows.push(gone);
        companions.get(granteeOf(step.item))?.follows.push(gone);
      }
      return gone;
    },
  );

  for (const step of deletions) {
    const { item } = step;
    const { kind, bus = '', settings } = item;
    const node = nodeOf(step);
    const references = [step, ...innerOf(step)].flatMap((one) => referencesOf(one.item, before));
    for (const named of references.flatMap(({ id }) => nodes.get(id) ?? [])) {
      if (named === node || named.stage < node.stage) continue;
      (kind === 'destination' || kind === 'link' ? named.requires : named.follows).push(node);
    }
    if (kind === 'destination') {
      for (const policy of policiesOver(item).flat()) policy.requires.push(node);
      for (const gone of grantsOver(item)) gone.follows.push(node);
    }
    const source = nodes.get(sourceIdOf(item) ?? '');
    if (source) node.requires.push(source);
    if (kind === 'grant')
      nodes.get(idOf({ kind: 'user', name: String(settings.user) }))?.follows.push(node);
    if (kind !== 'bus') nodes.get(idOf({ kind: 'bus', bus, name: bus }))?.follows.push(node);
  }
  return [...nodes.values()];
}
