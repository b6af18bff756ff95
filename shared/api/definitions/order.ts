import { grouped } from '../../collections.ts';
import type { Grant } from '../schemas/access.ts';
import { matchesGrant } from '../values/profiles.ts';
import { Node } from './graph.ts';
import type { Item } from './items.ts';
import type { Step } from './plan.ts';

// What the order of saves and the order of deletions share.

export interface Task {
  step: Step;
  /** What is requested now, where a step takes more than one phase. A check only makes sure that it holds no messages. */
  part: Step | 'check';
  /** Whether more of the step is to come. */
  isPartial?: boolean;
  /** The deletions of a topic space's subscriptions, which succeed or fail with its own. */
  inner?: Step[];
}

export type TaskNode = Node<Task>;

/** The steps, and the items before and after them, by id. */
export interface Transition {
  steps: Step[];
  before: Map<string, Item>;
  after: Map<string, Item>;
  /** The deletions that are part of a step. */
  innerOf(step: Step): Step[];
  /** Whether a user is the caller, or a grant is one that the caller holds. */
  isCallers(item: Item): boolean;
}

/** A stage orders the whole plan, whereas a phase is one part of one step. `phases` explains the less plain names. */
export const stages = {
  users: 0,
  keeping: 1,
  subscriptionLimits: 2,
  destinationLimits: 3,
  saves: 4,
  clearing: 5,
  deletions: 6,
  destinationDefaults: 7,
  subscriptionDefaults: 8,
  discarding: 9,
  grantDeletions: 10,
  busDeletions: 11,
  userDeletions: 12,
  callerDeletions: 13,
};

export const gathering = (stage: number, nodes: TaskNode[]): TaskNode => {
  const node = new Node<Task>(stage);
  for (const one of nodes) node.follows.push(one);
  return node;
};

/** A policy's pattern, or the name or pattern that a grant is on. */
export const scopeOf = ({ kind, name, settings }: Item) =>
  kind === 'policy' ? name : (settings.destination as string | undefined);

/** The elements before the first that may have a wildcard. Every name that it matches starts with them. */
const stemOf = (scope: string) => scope.replace(/(^|\.)[^.*?>]*[*?>].*/s, '');

/** Groups the steps of policies or grants by their scope, and gives the groups that cover a destination. */
export function coverage<Group>(steps: Step[], groupOf: (steps: Step[]) => Group) {
  const alike = grouped(steps, ({ item }) =>
    JSON.stringify([item.bus, scopeOf(item), item.settings.profile]),
  );
  const scopes = [...alike.values()].map((some) => {
    const { item } = some[0];
    const { profile } = item.settings;
    const scope = { destination: scopeOf(item) ?? '>', profile } as Grant & { destination: string };
    return { bus: item.bus, scope, group: groupOf(some) };
  });
  const byStem = grouped(scopes, ({ bus, scope }) => `${bus}\n${stemOf(scope.destination)}`);
  return ({ bus, name }: Pick<Item, 'bus' | 'name'>): Group[] => {
    const elements = name.split('.');
    const stems = new Set([
      '',
      ...elements.map((_, index) => elements.slice(0, index + 1).join('.')),
    ]);
    return [...stems]
      .flatMap((stem) => byStem.get(`${bus}\n${stem}`) ?? [])
      .filter(({ scope }) => matchesGrant(scope, name))
      .map(({ group }) => group);
  };
}
