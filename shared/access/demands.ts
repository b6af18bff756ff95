import { auditSparingly } from '../audit/trail.ts';
import type { Broker } from '../broker.ts';
import type { BusRecord } from '../buses/catalog.ts';
import { grouped } from '../collections.ts';
import { type Address, addressOf, type Queue } from '../destinations/queue.ts';
import { BrokerError, quoted } from '../errors.ts';
import { limits } from '../limits.ts';
import type { Message, StoredMessage } from '../messages/message.ts';
import { type Named, qualified, reversePathOf } from '../routing/paths.ts';
import { ANONYMOUS, type Caller, callerFrom } from './callers.ts';
import { checkStillKnown } from './keys.ts';
import { admitsReply, replyRightOf } from './reply-right.ts';
import { type Rights, rightsOf } from './rights.ts';
import type { Role } from './role-names.ts';
import { may, mayAt, topicTest } from './roles.ts';

// The checks on the way of a message. A refusal names only what the caller itself has named.

export function forbidden({ user }: Rights, need: string): BrokerError {
  if (user === ANONYMOUS) return noCredentials();
  return new BrokerError(
    'Forbidden',
    `${quoted(user)} needs ${need}. An administrator can grant that.`,
  );
}

export const noCredentials = () =>
  new BrokerError('Unauthenticated', 'Send an API key, as "Authorization: Bearer KEY".');

export function lacksRole(
  rights: Rights,
  role: Role,
  { destination, subscription }: Omit<Address, 'bus'>,
) {
  const what = subscription === undefined ? '' : `the subscription ${quoted(subscription)} of `;
  const also = rights.onBus('connector') ? '' : ', and the role connector on the bus';
  return forbidden(rights, `the role ${role} for ${what}${quoted(destination)}${also}`);
}

/** Refuses a caller who lacks the role on a destination or a subscription, or whose key has gone meanwhile. */
export async function demand(
  broker: Broker,
  caller: Caller,
  role: Role,
  queue: Queue,
): Promise<void> {
  await checkStillKnown(broker, caller);
  const rights = await rightsOf(broker, caller, queue.bus);
  if (may(rights, role, queue)) return;
  const [alias] = queue.aliases ?? [];
  const { destination, subscription } = addressOf(queue);
  throw lacksRole(rights, role, { destination: alias?.name ?? destination, subscription });
}

export async function demandAt(
  broker: Broker,
  caller: Caller,
  role: Role,
  bus: BusRecord,
  named: Named,
  subscription?: string,
) {
  const rights = await rightsOf(broker, caller, bus);
  if (await mayAt(broker, rights, role, bus, named, subscription)) return;
  throw lacksRole(rights, role, {
    destination: qualified(named, bus.name).destination,
    subscription,
  });
}

/** Those of the topics that the caller may not use. The checks are audited, where the topic space allows that. */
export async function deniedTopics(
  broker: Broker,
  rights: Rights,
  role: 'sender' | 'receiver',
  queue: Queue,
  topics: (string | undefined)[],
): Promise<Set<string | undefined>> {
  const test = topicTest(rights, role, queue);
  if (!test) return new Set();
  const byGrant = grouped(new Set(topics), test);
  const { bus, record } = queue.space ?? queue;
  for (const [grant, [topic = '']] of record.settings.auditAllowed === false ? [] : byGrant) {
    const resource = { destination: record.name, topic, role };
    const entry = { user: rights.user, action: 'checkTopic', bus: bus.name, resource };
    await auditSparingly(broker, { ...entry, outcome: grant === undefined ? 'refused' : 'done' }, [
      record.uuid,
      role,
      grant,
    ]);
  }
  return new Set(byGrant.get(undefined));
}

export async function demandTopics(
  broker: Broker,
  rights: Rights,
  role: 'sender' | 'receiver',
  queue: Queue,
  topics: (string | undefined)[],
) {
  for (const topic of await deniedTopics(broker, rights, role, queue, topics)) {
    throw forbidden(rights, `the role ${role} for the topic ${quoted(topic ?? '')}`);
  }
}

/** The way there of a reply was its request's to name. */
const isReply = ({ authority }: Message) => authority && replyRightOf(callerFrom(authority));

/** A reply address is a way to have another caller send there, so it takes the same role. */
function hopsOf(message: Message): Named[] {
  const { content } = message;
  if (!(content.forwardRoutingPath || content.replyTo || content.reverseRoutingPath)) return [];
  const there = isReply(message) ? undefined : content.forwardRoutingPath;
  return [...(there ?? []), ...(reversePathOf(content) ?? [])];
}

/** Checks all that a producer names: the destination, its topics, and every hop there and back. */
export async function demandToSend(
  broker: Broker,
  caller: Caller,
  destination: Queue,
  messages: Message[],
): Promise<void> {
  const { bus, record } = destination;
  const rights = await rightsOf(broker, caller, bus);
  if (rights.onBus('admin')) return;
  if (messages.every(isReply)) await checkStillKnown(broker, caller);
  else await demand(broker, caller, 'sender', destination);
  if (record.type === 'topicSpace') {
    await demandTopics(
      broker,
      rights,
      'sender',
      destination,
      messages.map(({ content }) => content.topic),
    );
  }
  const hops = grouped(messages.flatMap(hopsOf), (hop) => JSON.stringify(hop));
  if (hops.size > limits.batchMessages) {
    throw new BrokerError(
      'TooLarge',
      `The paths of one request name at most ${limits.batchMessages} destinations.`,
    );
  }
  for (const [hop] of hops.values()) await demandAt(broker, caller, 'sender', bus, hop);
}

/** Why each message may not enter a later hop, as whoever answers for it. */
export async function denialsAt(broker: Broker, target: Queue, messages: StoredMessage[]) {
  const denials = new Map<StoredMessage, 'Forbidden' | 'TopicForbidden'>();
  for (const [principal, some] of grouped(messages, (one) => one.authority ?? one.sender)) {
    const caller = callerFrom(principal);
    const rights = await rightsOf(broker, caller, target.bus);
    if (rights.onBus('admin') || (await admitsReply(broker, replyRightOf(caller), target)))
      continue;
    const isAllowed = may(rights, 'sender', target);
    if (!isAllowed) {
      const entry = {
        user: rights.user,
        action: 'checkHop',
        bus: target.bus.name,
        resource: { destination: target.name },
      };
      await auditSparingly(broker, { ...entry, outcome: 'refused' }, target.name);
    }
    const isSpace = isAllowed && target.record.type === 'topicSpace';
    const topics = isSpace
      ? await deniedTopics(
          broker,
          rights,
          'sender',
          target,
          some.map(({ content }) => content.topic),
        )
      : undefined;
    for (const one of some) {
      if (!isAllowed) denials.set(one, 'Forbidden');
      else if (topics?.has(one.content.topic)) denials.set(one, 'TopicForbidden');
    }
  }
  return denials;
}

/** For the settings of a bus or the deployment: those of the audit trail are an audit administrator's alone. */
export function demandToAdminister(rights: Rights, changed: string[]): void {
  for (const name of changed) {
    const role = name.startsWith('audit') ? 'auditAdmin' : 'admin';
    if (!rights.onBus(role)) throw forbidden(rights, `the role ${role} to set ${name}`);
  }
}
