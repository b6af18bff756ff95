import { noCredentials, requireRoleAt } from '../../access/require-role.ts';
import type { ReceivedMessage } from '../../api/schemas/delivery.ts';
import type { ReplyAnswer, RequestBody } from '../../api/schemas/requests.ts';
import { ANONYMOUS, type Caller } from '../../api/values/callers.ts';
import { type Named, relativeTo, reversePathOf } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import { openBus } from '../../catalog/buses.ts';
import type { Address } from '../../catalog/destination.ts';
import { openDestination } from '../../catalog/open.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import type { Connection } from '../../ports/connection.ts';
import { atOnce } from '../../ports/pace.ts';
import { checkReceivable, pointsToRead } from '../consume/receivable.ts';
import { receiveOne } from '../consume/receive.ts';
import type { PresenterFor } from '../messages/presenter.ts';
import type { PlainMessage } from '../produce/decoder.ts';
import { type SendContext, send } from '../produce/send.ts';
import { awaitReply, openReplyQueue } from './reply-queue.ts';

interface RequestContext extends SendContext {
  presenterFor: PresenterFor;
  connection?: Connection;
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
  const replyQueue = own ?? (await openDestination(broker, replies));
  checkReceivable(replyQueue, undefined);
  pointsToRead(replyQueue, {});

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
export async function requestReply(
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
      return awaitReply(broker, caller, own, correlationId, { waitMs, connection }, presenterFor);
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
