import { matchesGrant } from '../access/profiles.ts';
import type { Grant } from '../access/schemas.ts';
import { grouped } from '../collections.ts';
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
