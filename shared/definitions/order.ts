import { grouped } from '../collections.ts';
import { isWildcard, matchesPattern } from '../destinations/policies.ts';
import { Node } from './graph.ts';
import type { Item } from './items.ts';
import type { Step } from './plan.ts';

// What the order of saves and the order of deletions share.

export interface Task {
  step: Step;
  /** What is sent now, where a step takes more than one turn. A check only makes sure that it holds no messages. */
  part: Step | 'check';
  /** Whether more of the step is to come. */
  isPartial?: boolean;
  /** The deletions of a topic space's subscriptions, which succeed or fail with its own. */
  inner?: Step[];
}

export type TaskNode = Node<Task>;

/** A caller may be giving up its own rights, so grants and users go last. */
export const stages = {
  users: 0,
  saves: 1,
  clearing: 2,
  deletions: 3,
  grantDeletions: 4,
  busDeletions: 5,
  userDeletions: 6,
};

export const gathering = (stage: number, nodes: TaskNode[]): TaskNode => {
  const node = new Node<Task>(stage);
  for (const one of nodes) node.follows.push(one);
  return node;
};

/** A policy's pattern, or the name or pattern that a grant is on. */
export const scopeOf = ({ kind, name, settings }: Item) =>
  kind === 'policy' ? name : (settings.destination as string | undefined);

/** Groups the steps of policies or grants by their scope, and gives the groups that cover a destination. */
export function coverage<Group>(steps: Step[], groupOf: (steps: Step[]) => Group) {
  const byBus = [...grouped(steps, ({ item }) => item.bus)].map(([bus, some]) => {
    const scopes = [...grouped(some, ({ item }) => scopeOf(item) ?? '>')];
    const groups = new Map(scopes.map(([scope, alike]) => [scope, groupOf(alike)]));
    const patterns = [...groups.keys()].filter((scope) => scope.split('.').some(isWildcard));
    return [bus, { groups, patterns }] as const;
  });
  const buses = new Map(byBus);
  return ({ bus, name }: Pick<Item, 'bus' | 'name'>): Group[] => {
    const { groups, patterns = [] } = buses.get(bus) ?? {};
    return [name, ...patterns.filter((pattern) => matchesPattern(pattern, name))]
      .map((scope) => groups?.get(scope))
      .filter((group) => group !== undefined);
  };
}
