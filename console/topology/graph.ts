import type { GrantView } from '../../shared/api/schemas/access.ts';
import type { BridgeView } from '../../shared/api/schemas/bridges.ts';
import type { SubscriptionView } from '../../shared/api/schemas/destinations.ts';
import type { MediationView } from '../../shared/api/schemas/mediations.ts';
import { matchesGrant, prevailing } from '../../shared/api/values/profiles.ts';
import {
  type Destination,
  type DestinationName,
  isAlias,
  isBrokersOwn,
  nameText,
} from '../api/destinations.ts';

export interface Node {
  id: string;
  kind: string;
  name: string;
  /** Its page, within the bus. */
  path?: string[];
}

/** Messages go this way. */
interface Edge {
  from: Node;
  to: Node;
  how: string;
}

export interface Configured {
  destinations: Destination[];
  subscriptions: (SubscriptionView & { topicSpace: string })[];
  bridges: BridgeView[];
  mediations: MediationView[];
  grants: GrantView[];
  consumers: { name: string; path: string[] }[];
}

export const idOf = (path: readonly string[]) => JSON.stringify(path);

const node = (kind: string, name: string, path?: string[]): Node => ({
  id: idOf(path ?? [kind, name]),
  kind,
  name,
  path,
});
const part = (kind: string, name: string) => node(kind, name, [`${kind}s`, name]);
const subscriptionNode = (space: string, name: string) =>
  node('subscription', name, ['destinations', space, 'subscriptions', name]);

export function graphOf(configured: Configured) {
  const { destinations, subscriptions, bridges, mediations, grants, consumers } = configured;
  const nodes = new Map<string, Node>();
  const edges: Edge[] = [];
  const join = (from: Node, to: Node, how: string) =>
    from.id !== to.id && edges.push({ from, to, how });
  for (const one of [
    ...destinations.map(({ type, name }) => node(type, name, ['destinations', name])),
    ...subscriptions.map(({ topicSpace, name }) => subscriptionNode(topicSpace, name)),
  ])
    nodes.set(one.id, one);

  const named = (name: DestinationName): Node =>
    typeof name === 'string'
      ? (nodes.get(idOf(['destinations', name])) ?? node('missing', name))
      : { ...node('overALink', nameText(name)), path: ['links', name.bus] };

  function joinPath(from: Node, steps: DestinationName[] = [], how: string): void {
    for (const [index, step] of steps.entries())
      join(from, named(step), steps.length > 1 ? `${how}, step ${index + 1}` : how);
  }

  function joinDelivery(
    from: Node,
    { push, exceptionDestination }: Pick<SubscriptionView, 'push' | 'exceptionDestination'>,
  ): void {
    if (push) join(from, part('transport', push.transport), 'push');
    if (exceptionDestination) join(from, named(exceptionDestination), 'failures');
  }

  for (const one of destinations) {
    const self = named(one.name);
    joinPath(self, one.defaultForwardRoutingPath, 'routing path');
    const { replyDestination: reply, replyDestinationBus: replyBus } = one;
    if (reply)
      join(self, named(replyBus ? { bus: replyBus, destination: reply } : reply), 'replies');
    if (isAlias(one)) {
      const destination = one.target ?? one.name;
      join(
        self,
        named(one.targetBus ? { bus: one.targetBus, destination } : destination),
        'resolves',
      );
      continue;
    }
    for (const name of one.import ?? []) join(part('transport', name), self, 'import');
    for (const exits of [one, ...(one.topicPolicies ?? [])]) {
      for (const name of exits.export ?? []) join(self, part('transport', name), 'export');
      if (exits.channel) join(self, part('channel', exits.channel), 'broadcast');
    }
    if (one.mediation) join(self, part('mediation', one.mediation), 'passes through');
    joinDelivery(self, one);
  }
  for (const { name, handlers } of mediations) {
    for (const handler of handlers) {
      if (handler.type === 'reroute') joinPath(part('mediation', name), handler.to, 'reroute');
      if (handler.type === 'transport')
        join(part('mediation', name), part('transport', handler.transport), 'handler');
    }
  }
  for (const one of subscriptions) {
    const self = subscriptionNode(one.topicSpace, one.name);
    join(named(one.topicSpace), self, one.topic || 'every topic');
    if (one.deliverTo) join(self, named(one.deliverTo), 'delivers');
    joinDelivery(self, one);
  }
  for (const { name, source, target } of bridges)
    join(named(source), named(target), `bridge ${name}`);
  for (const { name, path } of consumers) {
    const source = nodes.get(idOf(path));
    if (source) join(source, node('consumer', name), 'attached');
  }

  /** A grant may cover every destination, so applications are found only for what is looked at. */
  function applications({ path = [] }: Node, role: 'sender' | 'receiver'): Node[] {
    const [kind, name = '', , subscription] = path;
    if (kind !== 'destinations' || (subscription && role === 'sender')) return [];
    const own = destinations.find((one) => one.name === name);
    const { owner } =
      subscriptions.find((one) => one.topicSpace === name && one.name === subscription) ?? {};
    function covers(grant: GrantView): boolean {
      const { destination } = grant;
      if (own && isBrokersOwn(own)) return destination === name;
      return destination ? matchesGrant(grant, name) : own?.inheritDefaultRoles !== false;
    }
    // A role on the topic space lets only its owner read a subscription.
    const reaches = (grant: GrantView) =>
      grant.subscription === subscription ||
      (!grant.subscription && owner !== undefined && grant.user === owner);
    const granted = prevailing(grants.filter(covers)).filter(
      (grant) => grant.role === role && grant.topic === undefined && reaches(grant),
    );
    const all = granted.map(({ user, group = '' }) =>
      user ? node('application', user) : node('group', group),
    );
    return [...new Map(all.map((one) => [one.id, one])).values()];
  }

  function neighbours(of: Node, side: 'from' | 'to') {
    const isSending = side === 'from';
    const direct = edges.filter((edge) => edge[isSending ? 'to' : 'from'].id === of.id);
    return [
      ...applications(of, isSending ? 'sender' : 'receiver').map((one) => ({
        node: one,
        how: isSending ? 'may send' : 'may receive',
      })),
      ...direct.map((edge) => ({ node: edge[side], how: edge.how })),
    ].sort((a, b) => Number(a.how === 'failures') - Number(b.how === 'failures'));
  }

  return { nodes, neighbours };
}

export type Graph = ReturnType<typeof graphOf>;
