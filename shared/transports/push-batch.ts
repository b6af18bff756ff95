import type { Broker } from '../broker.ts';
import { receive } from '../delivery/receive.ts';
import type { ReceivedMessage } from '../delivery/schemas.ts';
import { settle } from '../delivery/settle.ts';
import { addressOf, type Queue } from '../destinations/queue.ts';
import { limits, MINUTE_MS, SECOND_MS } from '../limits.ts';
import { type StoredMessage, uniqueIdOf } from '../messages/message.ts';
import { presenterFor } from '../mq/present.ts';
import { NotReached, type Outcome, TARGET_TIMEOUT_MS, type Target } from '../ports/outbound.ts';
import { Setback } from '../relay/setbacks.ts';
import { toCloudEvent } from './cloud-events.ts';

const PUSHER = { user: '_SYSTEM.push' };

type Pushed = ReceivedMessage & { eventId: string };

export interface Batch {
  messages: Pushed[];
  ordered?: boolean;
}

export async function takeBatch(
  broker: Broker,
  queue: Queue,
  terms: { max: number; waitMs: number },
): Promise<Batch> {
  const { show, swell } = presenterFor(queue, queue.record.settings.push ?? {});
  const presenter = {
    swell,
    show: (message: StoredMessage, receipt?: string): Pushed => ({
      ...show(message, receipt),
      eventId: uniqueIdOf(message),
    }),
  };
  const request = { ...terms, leaseMs: TARGET_TIMEOUT_MS + 20 * SECOND_MS, consumer: 'push' };
  const { messages, ordered } = await receive(broker, PUSHER, addressOf(queue), request, {
    presenter,
  });
  return { messages: messages as Pushed[], ordered };
}

/** A call that failed as a whole is held against a message only if the target saw it, and saw it alone. */
function outcomeOfFailure(error: Error, messages: Pushed[]): Outcome & { setback?: Setback } {
  const reason = ((error.cause ?? error) as Error).message;
  const ids = messages.map(({ eventId }) => eventId);
  if (error instanceof NotReached) return { failed: new Map(), untried: ids, outage: reason };
  if (ids.length > 1)
    return { failed: new Map(), untried: ids, setback: new Setback(reason, 'shrink') };
  return { failed: new Map(ids.map((id) => [id, reason])) };
}

/** Calls the target, and settles the batch. Returns why the next call must wait, or be smaller. */
export async function pushBatch(
  broker: Broker,
  queue: Queue,
  target: Target,
  { messages, ordered }: Batch,
): Promise<Setback | undefined> {
  const events = messages.map((one) => toCloudEvent(one, one.eventId, addressOf(queue)));
  const asBatch = (queue.record.settings.push?.batchSize ?? 1) > 1;
  const {
    failed,
    untried = [],
    outage,
    setback,
  }: ReturnType<typeof outcomeOfFailure> = await broker.outbound
    .deliver(target, events, { asBatch })
    .catch((error) => outcomeOfFailure(error, messages));
  const isUntried = ({ eventId }: Pushed) => untried.includes(eventId);
  const isDone = (one: Pushed) => !failed.has(one.eventId) && !isUntried(one);
  // Under strict order, whatever lies behind a failure comes again after it.
  const end = ordered ? messages.findIndex((message) => !isDone(message)) : -1;
  const settled = end < 0 ? messages : messages.slice(0, end + 1);
  const receipts = (some: Pushed[]) => some.map(({ receipt = '' }) => receipt);
  await settle(broker, queue, receipts(settled.filter(isDone)), { kind: 'ack', ...PUSHER });
  for (const message of settled.filter(({ eventId }) => failed.has(eventId))) {
    const reason = failed.get(message.eventId)?.slice(0, limits.headerLength).toWellFormed();
    // With no delay at all, a brief fault of the target would use up every attempt.
    const delayMs = queue.settings.redeliveryDelayMs
      ? undefined
      : Math.min(MINUTE_MS, SECOND_MS * 2 ** (message.deliveryCount - 1));
    await settle(broker, queue, receipts([message]), { kind: 'nack', ...PUSHER, reason, delayMs });
  }
  await settle(broker, queue, receipts(settled.filter(isUntried)), { kind: 'release' });
  return outage === undefined ? setback : new Setback(outage);
}
