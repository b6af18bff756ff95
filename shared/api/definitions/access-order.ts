import { grouped } from '../../collections.ts';
import type { Grant } from '../schemas/access.ts';
import type { TopicAccess } from '../schemas/destinations.ts';
import { ALL_AUTHENTICATED } from '../values/callers.ts';
import { Node } from './graph.ts';
import type { Item } from './items.ts';
import { granteeOf, idOf } from './items.ts';
import type { Task, TaskNode, Transition } from './order.ts';
import { coverage, gathering, scopeOf, stages } from './order.ts';
import type { Step } from './plan.ts';
import type { Phase } from './split-step.ts';

/** Whether a grant would reach further into a destination while this setting was not yet in force there. */
function holdsBack(setting: string, grant: Grant, { topicRoleCuts = [] }: TopicAccess): boolean {
  const { role, destination, topic, subscription } = grant;
  if (role === 'connector' || setting === 'delegateAuthorizationCheckToTarget') return true;
  if (setting === 'secure' || role === 'admin' || subscription !== undefined) return false;
  if (setting === 'inheritDefaultRoles') return destination === undefined;
  const isCut = topicRoleCuts.some(
    (cut) => cut.role === role && cut.topic !== topic && cut.topic.startsWith(topic ?? ''),
  );
  const isOnSpace = destination !== undefined && topic === undefined;
  return isCut || (setting === 'topicAccessCheckRequired' && isOnSpace);
}

/**
 * A restriction comes after the grants that make up for it, and before those that it holds back. A profile is one, and
 * so is leaving a group. Joining a group may give any of its grants, so that waits for every restriction but leaving.
 */
export function orderAccess(
  { before, after }: Transition,
  saves: Step[],
  nodeOf: (item: Item, phase: Phase) => TaskNode | undefined,
): void {
  const nodesOf = (some: Step[], phase: Phase) =>
    some.flatMap(({ item }) => nodeOf(item, phase) ?? []);
  const ofKind = (kind: Item['kind']) => saves.filter(({ item }) => item.kind === kind);

  /** What is to come after some grants follows `end`. What is to come before them is added to `start`. */
  function span(some: Step[]) {
    const start = new Node<Task>(stages.saves);
    for (const node of nodesOf(some, 'main')) node.follows.push(start);
    return { start, end: gathering(stages.saves, nodesOf(some, 'main')) };
  }

  const grants = ofKind('grant');
  const profiles = grants.filter(({ item }) => item.settings.profile);
  const grantsOver = coverage(grants, (some) => {
    const alike = grouped(some, ({ item: { settings } }) =>
      JSON.stringify([settings.role, settings.topic, settings.subscription !== undefined]),
    );
    return [...alike.values()].map((same) => ({
      grant: same[0].item.settings as Grant,
      ...span(same),
    }));
  });
  const policiesOver = coverage(ofKind('policy'), (some) => nodesOf(some, 'restriction'));
  // A new destination has its restrictions from the start.
  for (const item of after.values()) {
    if (item.kind !== 'destination' || !before.has(idOf(item))) continue;
    for (const node of [nodeOf(item, 'restriction') ?? [], ...policiesOver(item)].flat()) {
      const { differences } = (node.task as Task).part as Step;
      for (const { grant, start, end } of grantsOver(item).flat()) {
        if (differences.some(({ setting }) => holdsBack(setting, grant, item.settings)))
          start.follows.push(node);
        else node.follows.push(end);
      }
    }
  }

  for (const some of grouped(grants, ({ item }) => granteeOf(item)).values()) {
    const narrow = some.filter(({ item }) => item.settings.profile);
    const wide = some.filter(
      ({ item }) => !item.settings.profile && /[*>]/.test(scopeOf(item) ?? ''),
    );
    if (narrow.length > 0) span(wide).start.follows.push(span(narrow).end);
  }

  const restricted = gathering(stages.saves, [
    ...nodesOf(saves, 'restriction'),
    ...nodesOf(profiles, 'main'),
  ]);
  const granteeKey = ({ user, group }: Item['settings']) => JSON.stringify([user, group]);
  const byGrantee = grouped(grants, ({ item }) => granteeKey(item.settings));
  const spans = new Map([...byGrantee].map(([grantee, some]) => [grantee, span(some)]));
  const spansOf = (grantees: Item['settings'][]) =>
    grantees.flatMap((grantee) => spans.get(granteeKey(grantee)) ?? []);
  const groupsOf = (user?: Item) => (user?.settings.groups ?? []) as string[];
  for (const { item } of ofKind('user')) {
    nodeOf(item, 'joining')?.follows.push(restricted);
    const leaving = nodeOf(item, 'leaving');
    if (!leaving) continue;
    const kept = [ALL_AUTHENTICATED, ...groupsOf(item)];
    const left = groupsOf(before.get(idOf(item))).filter((group) => !kept.includes(group));
    for (const { end } of spansOf([{ user: item.name }, ...kept.map((group) => ({ group }))]))
      leaving.follows.push(end);
    for (const { start } of spansOf(left.map((group) => ({ group })))) start.follows.push(leaving);
  }
}
