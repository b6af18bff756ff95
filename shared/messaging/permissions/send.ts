import { auditSparingly } from '../../access/audit-trail.ts';
import { checkStillKnown } from '../../access/keys.ts';
import { admitsReply, replyRightOf } from '../../access/reply-right.ts';
import {
  deniedTopics,
  requireRole,
  requireRoleAt,
  requireTopicRole,
} from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { may } from '../../access/roles.ts';
import { type Caller, callerFrom } from '../../api/values/callers.ts';
import { type Named, reversePathOf } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { grouped } from '../../collections.ts';
import { BrokerError } from '../../errors.ts';
import { limits } from '../../limits.ts';
import type { Message, StoredMessage } from '../../storage/message.ts';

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
export async function requireToSend(
  broker: Broker,
  caller: Caller,
  destination: Destination,
  messages: Message[],
): Promise<void> {
  const { bus, record } = destination;
  const rights = await rightsOf(broker, caller, bus);
  if (rights.onBus('admin')) return;
  if (messages.every(isReply)) await checkStillKnown(broker, caller);
  else await requireRole(broker, caller, 'sender', destination);
  if (record.type === 'topicSpace') {
    await requireTopicRole(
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
  for (const [hop] of hops.values()) await requireRoleAt(broker, caller, 'sender', bus, hop);
}

/** Why each message may not enter a later hop, as whoever answers for it. */
export async function denialsAt(broker: Broker, target: Destination, messages: StoredMessage[]) {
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
