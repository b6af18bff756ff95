import { toCloudEvent } from '../../api/events/cloud-events.ts';
import type { ReceivedMessage } from '../../api/schemas/delivery.ts';
import type { Broker } from '../../broker.ts';
import { addressOf, type Destination } from '../../catalog/destination.ts';
import { limits, MINUTE_MS, SECOND_MS } from '../../limits.ts';
import { receive } from '../../messaging/consume/receive.ts';
import { settle } from '../../messaging/consume/settle.ts';
import { mqPresenter } from '../../messaging/mq/property-control.ts';
import type { Connection } from '../../ports/connection.ts';
import {
  BrokeOff,
  NotReached,
  type Outcome,
  TARGET_TIMEOUT_MS,
  type Target,
} from '../../ports/outbound.ts';
import { type StoredMessage, uniqueIdOf } from '../../storage/message.ts';
import { RetryLater } from '../../storage/retry-state.ts';

const PUSHER = { user: '_SYSTEM.push' };

type Pushed = ReceivedMessage & { eventId: string };

export interface Batch {
  messages: Pushed[];
  ordered?: boolean;
}

export interface Result {
  /** Why the next call must wait, or be smaller. */
  retry?: RetryLater;
  /** What it means for its one message, if the target broke off. */
  verdict?: 'suspect' | 'failed';
}

const receipts = (some: Pushed[]) => some.map(({ receipt = '' }) => receipt);

/** With `avoided`, it takes one message, and none of those if order allows another. */
export async function takeBatch(
  broker: Broker,
  destination: Destination,
  { avoided = [], max, waitMs }: { max: number; waitMs: number; avoided?: string[] },
  connection?: Connection,
): Promise<Batch> {
  const { show, overhead } = mqPresenter(destination, destination.record.settings.push ?? {});
  const presenter = {
    overhead,
    show: (message: StoredMessage, receipt?: string): Pushed => ({
      ...show(message, receipt),
      eventId: uniqueIdOf(message),
    }),
  };
  const receiveRequest = {
    max: max + avoided.length,
    waitMs,
    leaseMs: TARGET_TIMEOUT_MS + 20 * SECOND_MS,
    consumer: 'push',
  };
  const { messages, ordered } = await receive(
    broker,
    PUSHER,
    addressOf(destination),
    receiveRequest,
    {
      connection,
      presenterFor: () => presenter,
    },
  );
  const taken = messages as Pushed[];
  if (taken.length <= max) return { messages: taken, ordered };
  const chosen = (!ordered && taken.find(({ eventId }) => !avoided.includes(eventId))) || taken[0];
  await settle(broker, destination, receipts(taken.filter((one) => one !== chosen)), {
    kind: 'release',
  });
  return { messages: [chosen as Pushed], ordered };
}

/** A call that failed as a whole counts against a message only if the target saw it, and saw it alone. */
function outcomeOfFailure(error: Error, messages: Pushed[], blamed: string[]): Outcome & Result {
  const reason = ((error.cause ?? error) as Error).message;
  const ids = messages.map(({ eventId }) => eventId);
  const untried = { failed: new Map(), untried: ids };
  const brokeOff = error instanceof BrokeOff;
  if (error instanceof NotReached && !brokeOff) return { ...untried, outage: reason };
  if (ids.length > 1) return { ...untried, retry: new RetryLater(reason, 'shrink') };
  const failed = new Map(ids.map((id) => [id, reason]));
  if (!brokeOff) return { failed };
  return ids.some((id) => blamed.includes(id))
    ? { failed, outage: reason, verdict: 'failed' }
    : { ...untried, outage: reason, verdict: 'suspect' };
}

/** Calls the target, and settles the batch. If the target breaks off on one of the `blamed`, that has failed. */
export async function pushBatch(
  broker: Broker,
  destination: Destination,
  target: Target,
  { messages, ordered }: Batch,
  blamed: string[] = [],
): Promise<Result> {
  const events = messages.map((one) => toCloudEvent(one, one.eventId, addressOf(destination)));
  const asBatch = (destination.record.settings.push?.batchSize ?? 1) > 1;
  const {
    failed,
    untried = [],
    outage,
    retry,
    verdict,
  }: Outcome & Result = await broker.outbound
    .deliver(target, events, { asBatch })
    .catch((error) => outcomeOfFailure(error, messages, blamed));
  const isUntried = ({ eventId }: Pushed) => untried.includes(eventId);
  const isDone = (one: Pushed) => !failed.has(one.eventId) && !isUntried(one);
  // Under strict order, whatever lies behind a failure comes again after it.
  const end = ordered ? messages.findIndex((message) => !isDone(message)) : -1;
  const settled = end < 0 ? messages : messages.slice(0, end + 1);
  await settle(broker, destination, receipts(settled.filter(isDone)), { kind: 'ack', ...PUSHER });
  for (const message of settled.filter(({ eventId }) => failed.has(eventId))) {
    const reason = failed.get(message.eventId)?.slice(0, limits.headerLength).toWellFormed();
    // With no delay at all, a brief fault of the target would use up every attempt.
    const delayMs = destination.settings.redeliveryDelayMs
      ? undefined
      : Math.min(MINUTE_MS, SECOND_MS * 2 ** (message.deliveryCount - 1));
    await settle(broker, destination, receipts([message]), {
      kind: 'nack',
      ...PUSHER,
      reason,
      delayMs,
    });
  }
  await settle(broker, destination, receipts(settled.filter(isUntried)), { kind: 'release' });
  return { retry: outage === undefined ? retry : new RetryLater(outage), verdict };
}
