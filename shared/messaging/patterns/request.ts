import { noCredentials, requireRole, requireRoleAt } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { isOwner } from '../../access/roles.ts';
import type { ReceivedMessage } from '../../api/schemas/delivery.ts';
import type { ReplyAnswer, RequestBody } from '../../api/schemas/requests.ts';
import { ANONYMOUS, type Caller, identityOf } from '../../api/values/callers.ts';
import { REPLY_QUEUES } from '../../api/values/names.ts';
import { type Named, relativeTo, reversePathOf } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import { type BusRecord, openBus } from '../../catalog/buses.ts';
import {
  type Address,
  type Destination,
  type Partition,
  resolveDestination,
} from '../../catalog/destination.ts';
import { destinationKey, newDestination } from '../../catalog/destination-records.ts';
import { findOwn, openDestination, openNamed } from '../../catalog/open.ts';
import { digest } from '../../digest.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { HOUR_MS, limits } from '../../limits.ts';
import type { Connection } from '../../ports/connection.ts';
import { atOnce } from '../../ports/pace.ts';
import { replaceDocument } from '../../records/documents.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { type Wait, waitFor } from '../../storage/long-poll.ts';
import { followPointers } from '../../storage/pointers.ts';
import { stateOf, unexpiredSlots } from '../../storage/states.ts';
import { Tracer } from '../../storage/tracer.ts';
import { showPresence, watchPresence } from '../consume/presence.ts';
import { checkReceivable, pointsToRead } from '../consume/receivable.ts';
import { receiveOne } from '../consume/receive.ts';
import { compileFilter, type Filter } from '../messages/filter.ts';
import type { PresenterFor } from '../messages/presenter.ts';
import { matchingMessages, SearchBudget } from '../messages/scan-matching.ts';
import type { PlainMessage } from '../produce/decoder.ts';
import { type SendContext, send } from '../produce/send.ts';

interface RequestContext extends SendContext {
  presenterFor: PresenterFor;
  connection?: Connection;
}

/** How long a reply can be collected again. */
const KEPT_MS = HOUR_MS;

const REPLY_QUEUE = {
  temporary: true,
  consumerTimeoutMs: KEPT_MS,
  expirationMs: KEPT_MS,
  description: 'Replies to the requests of one user',
};

/** Each user has one. Its name depends on nothing else, so a requester that restarts finds it again. */
async function openReplyQueue(
  broker: Broker,
  bus: BusRecord,
  caller: Caller,
  salt = '',
): Promise<Destination> {
  const owner = identityOf(caller);
  const name = REPLY_QUEUES + digest(owner + salt, 24);
  let destination = await findOwn(broker, bus, name);
  const rights = await rightsOf(broker, caller, bus);
  // Two users of one name, neither with an incarnation, differ only in their age.
  if (destination && !salt && !isOwner(rights, destination.record))
    return openReplyQueue(broker, bus, caller, `\n${rights.since}`);
  if (!destination) {
    const now = broker.clock.now();
    const record = { ...newDestination(name, REPLY_QUEUE), owner, createdAt: now };
    await watchPresence(broker, resolveDestination(bus, record, now), now + KEPT_MS);
    // Losing to another first request is as good as winning.
    await broker.catalog.write(replaceDocument(destinationKey(bus, name), undefined, record));
    destination = await openNamed(broker, bus, name);
  }
  await showPresence(broker, destination);
  if (!destination.closed) return destination;
  throw new BrokerError(
    'Unavailable',
    'The reply queue was idle, and is being replaced. Try again.',
  );
}

/** Finds a reply, and leaves it there for a repeat of the request. */
function peek(
  broker: Broker,
  caller: Caller,
  destination: Destination,
  correlationId: string,
  wait: Pick<Wait, 'waitMs' | 'connection'>,
  presenterFor: PresenterFor,
) {
  const filter = compileFilter({ correlationId }) as Filter;
  return waitFor(broker, destination, { ...wait, line: correlationId }, async () => {
    await requireRole(broker, caller, 'receiver', destination);
    const [partition] = destination.point.partitions as [Partition];
    const { chunks } = await followPointers(broker, partition, {
      correlationId,
      after: '',
      limit: 8,
    });
    const now = broker.clock.now();
    const due = (chunk: Chunk) =>
      unexpiredSlots(chunk, now).filter((slot) => stateOf(chunk, slot, now) !== 'delayed');
    for await (const [, [match]] of matchingMessages(
      broker,
      chunks,
      filter,
      new SearchBudget(broker),
      due,
    )) {
      if (!match) continue;
      const tracer = new Tracer(broker);
      tracer.note(destination, [match[1]], { event: 'delivered', user: caller.user });
      await tracer.write();
      return presenterFor(destination, {}).show(match[1]);
    }
    return undefined;
  });
}

/** Returns where the reply will come, and how it is known. */
async function sendRequest(
  broker: Broker,
  caller: Caller,
  address: Address,
  { message, waitMs, ...options }: RequestBody,
  context: SendContext,
) {
  const bus = await openBus(broker, address.bus);
  const [sending] = atOnce(
    context.decoder.decode({ messages: [message] }, bus.name, broker.clock.now()),
  ) as [PlainMessage];
  const [named] = reversePathOf(sending) ?? [];
  // Callers without credentials are all one user, and would share their replies.
  if (named === undefined && caller.user === ANONYMOUS) throw noCredentials();
  const own = named === undefined ? await openReplyQueue(broker, bus, caller) : undefined;
  const destination = own?.name ?? relativeTo(bus.name, named as Named);
  if (typeof destination !== 'string') {
    throw new BrokerError(
      'InvalidRequest',
      'replyTo: The reply must come back to a queue on this bus.',
    );
  }
  const replies = { bus: bus.name, destination };

  // Nothing is sent whose reply could not be collected.
  if (!own) await requireRoleAt(broker, caller, 'receiver', bus, destination);
  const queue = own ?? (await openDestination(broker, replies));
  checkReceivable(queue, undefined);
  pointsToRead(queue, {});

  const outgoing = own
    ? { ...message, reverseRoutingPath: undefined, replyTo: destination }
    : message;
  const sent = await send(broker, caller, address, { ...options, messages: [outgoing] }, context, {
    isRequest: true,
  });
  const correlationId = sending.correlationId ?? (sent.messages[0]?.id as string);
  // The caller still refers to the message, which must take no memory while the reply is awaited.
  Object.assign(message, { body: '', bodyBase64: undefined, properties: undefined });
  return { replies, own, correlationId, isOwnId: sending.correlationId !== undefined };
}

/** Sends a message, which it empties, and waits for the one that carries its correlation id back. */
export async function request(
  broker: Broker,
  caller: Caller,
  address: Address,
  body: RequestBody,
  context: RequestContext,
): Promise<ReplyAnswer> {
  const { waitMs = limits.waitMs, engine } = body;
  const { key, connection, presenterFor } = context;
  const { replies, own, correlationId, isOwnId } = await sendRequest(
    broker,
    caller,
    address,
    body,
    context,
  );
  const { destination } = replies;

  async function collect(): Promise<ReceivedMessage | undefined> {
    // A caller's own correlation id may come again, and must then not meet the old reply.
    if (own && key !== undefined && !isOwnId) {
      return peek(broker, caller, own, correlationId, { waitMs, connection }, presenterFor);
    }
    const terms = { correlationId, waitMs, engine, autoAck: key === undefined };
    return (await receiveOne(broker, caller, replies, terms, { connection, presenterFor }))
      .messages[0];
  }
  const reply = await collect().catch((error) => {
    if (!(error instanceof BrokerError)) throw error;
    throw error.prefixed('The request was sent, but its reply cannot be collected. ');
  });
  if (reply) return { ...reply, queue: destination };
  const remedy =
    key === undefined ? '' : ' Repeat the call with the same Idempotency-Key to wait on.';
  throw new BrokerError(
    'ReplyTimedOut',
    `The request was sent, but no reply with the correlation id ${quoted(correlationId)} reached ${quoted(destination)} in ${waitMs} ms.${remedy}`,
  );
}
