import { grouped } from '../../collections.ts';
import { orderOfDeletions } from './deletion-order.ts';
import { schedule } from './graph.ts';
import type { Item } from './items.ts';
import { idOf } from './items.ts';
import { gathering, stages, type TaskNode, type Transition } from './order.ts';
import { itemsAfter, type Step } from './plan.ts';
import { sourceIdOf } from './references.ts';
import { orderOfSaves } from './save-order.ts';

/** Who is applying. */
export interface Applier {
  user?: string;
  groups: string[];
}

function transitionOf(steps: Step[], stored: Item[], { user, groups }: Applier): Transition {
  const deleted = grouped(
    steps.filter(({ action, item }) => action === 'delete' && item.kind === 'subscription'),
    ({ item }) => sourceIdOf(item),
  );
  return {
    steps,
    before: new Map(stored.map((item) => [idOf(item), item])),
    after: itemsAfter(stored, steps),
    innerOf: ({ action, item }) =>
      ((action === 'delete' || action === 'replace') && deleted.get(idOf(item))) || [],
    isCallers: ({ kind, name, settings }) =>
      kind === 'user'
        ? name === user
        : kind === 'grant' &&
          (settings.user ? settings.user === user : groups.includes(String(settings.group))),
  };
}

/** The waves that some steps are taken in, and what a refusal stops. */
export function scheduleOf(steps: Step[], stored: Item[], applier: Applier = { groups: [] }) {
  const transition = transitionOf(steps, stored, applier);
  const saves = orderOfSaves(transition);
  const byStage = grouped(saves, ({ stage }) => stage);
  const isPolicy = ({ task }: TaskNode) => task?.step.item.kind === 'policy';

  /** Each of these stages depends on all that is before it. Gives their end. */
  const chained = (earlier: TaskNode[], ...order: number[]) =>
    order.reduce(
      (gate, stage) => {
        const nodes = byStage.get(stage) ?? [];
        for (const node of nodes) node.follows.push(gate);
        return gathering(stage, [gate, ...nodes]);
      },
      gathering(order[0] as number, earlier),
    );

  const exempted = chained([], stages.keeping, stages.subscriptionLimits, stages.destinationLimits);
  for (const node of saves)
    if (node.stage === stages.saves && isPolicy(node)) node.follows.push(exempted);
  const saved = chained(
    saves.filter(({ stage }) => stage < stages.clearing),
    stages.clearing,
  );
  const deletions = orderOfDeletions(transition, saved);
  const end = chained(
    [saved, ...deletions.filter(isPolicy)],
    stages.destinationDefaults,
    stages.subscriptionDefaults,
    stages.discarding,
  );
  // Without its rights, the caller could not apply again.
  const resignations = grouped(
    [...saves, ...deletions],
    ({ stage }) => stage >= stages.callerDeletions,
  );
  const rest = gathering(stages.userDeletions, [end, ...(resignations.get(false) ?? [])]);
  for (const node of resignations.get(true) ?? []) node.follows.push(rest);
  const { waves, dependents } = schedule([rest, ...(resignations.get(true) ?? [])]);

  const stopped = new Set<TaskNode>();
  /** Stops a node and all that depends on it, and gives those. In a loop, some may be `done` already. */
  function stop(failed: TaskNode, done?: Set<TaskNode>): Set<TaskNode> {
    // This also visits those that it adds.
    const reached = new Set([failed]);
    for (const node of reached) {
      stopped.add(node);
      for (const next of dependents.get(node) ?? [])
        if (!stopped.has(next) && !done?.has(next)) reached.add(next);
    }
    return reached;
  }
  return { waves, stopped, stop };
}
