import { type Broker, tolerate } from '../broker.ts';
import { receive } from '../delivery/receive.ts';
import type { ReceivedMessage } from '../delivery/schemas.ts';
import { settle } from '../delivery/settle.ts';
import { findReferenced } from '../destinations/open.ts';
import { addressOf, type Queue, type QueueReference } from '../destinations/queue.ts';
import { hasCode } from '../errors.ts';
import { limits, MINUTE_MS, SECOND_MS } from '../limits.ts';
import { atMost } from '../ports/clock.ts';
import { type Outcome, TARGET_TIMEOUT_MS, type Target } from '../ports/outbound.ts';
import { underLease } from '../storage/drain-lease.ts';
import { queueKey } from '../storage/layout.ts';
import { toCloudEvent } from './cloud-events.ts';
import { nextWorkAt } from './next-work.ts';
import { reachableTarget } from './transports.ts';

// The broker is the consumer of a queue that has `push`. One drain at a time holds the queue, which
// is what bounds the concurrency, and it stays alive for work that is due within a minute or so.

const LINGER_MS = 70 * SECOND_MS;
const POLL_MS = 500;
const PUSHER = { user: '_SYSTEM.push' };

async function pushBatch(
  broker: Broker,
  queue: Queue,
  target: Target,
  messages: ReceivedMessage[],
  ordered = false,
) {
  const events = messages.map((message) => toCloudEvent(message, addressOf(queue)));
  const asBatch = (queue.record.settings.push?.batchSize ?? 1) > 1;
  const { failed, untried = [] }: Outcome = await broker.outbound
    .deliver(target, events, { asBatch })
    .catch((error) => {
      const reason = (error.cause ?? error).message;
      return { failed: new Map(messages.map(({ id }) => [id, reason])) };
    });
  const isDone = ({ id }: ReceivedMessage) => !failed.has(id) && !untried.includes(id);
  // Under strict order, whatever lies behind a failure comes again after it.
  const end = ordered ? messages.findIndex((message) => !isDone(message)) : -1;
  const settled = end < 0 ? messages : messages.slice(0, end + 1);
  const receipts = (some: ReceivedMessage[]) => some.map(({ receipt = '' }) => receipt);
  await settle(broker, queue, receipts(settled.filter(isDone)), { kind: 'ack', ...PUSHER });
  for (const message of settled.filter((one) => !isDone(one))) {
    const reason = failed.get(message.id)?.slice(0, limits.headerLength).toWellFormed();
    // With no delay at all, a blink of the target would use up every attempt.
    const delayMs = queue.settings.redeliveryDelayMs
      ? undefined
      : Math.min(MINUTE_MS, SECOND_MS * 2 ** (message.deliveryCount - 1));
    await settle(
      broker,
      queue,
      receipts([message]),
      reason === undefined ? { kind: 'release' } : { kind: 'nack', ...PUSHER, reason, delayMs },
    );
  }
}

class Drain {
  readonly #broker: Broker;
  readonly #reference: QueueReference;
  readonly #hasTime: () => boolean;
  readonly #calls = new Set<Promise<unknown>>();
  #isIdle = false;
  /** Set when the queue cannot be pushed from now, whatever it holds. */
  isStopped = false;

  constructor(broker: Broker, reference: QueueReference, hasTime: () => boolean) {
    this.#broker = broker;
    this.#reference = reference;
    this.#hasTime = hasTime;
  }

  /** Starts one call, or waits a moment. Returns whether to go on. */
  async step(): Promise<boolean> {
    const broker = this.#broker;
    const queue = await findReferenced(broker, this.#reference);
    const target =
      queue && reachableTarget(broker, queue.bus, queue.record.settings.push?.transport);
    const {
      batchSize: max = 1,
      concurrency = 1,
      propertyMode,
      messageHandle,
    } = queue?.record.settings.push ?? {};
    this.isStopped ||= !target;
    if (
      !queue ||
      !target ||
      this.isStopped ||
      !this.#hasTime() ||
      this.#calls.size >= concurrency
    ) {
      if (this.#calls.size === 0) return false;
      await atMost(broker.clock, POLL_MS, Promise.race(this.#calls));
      return true;
    }
    const request = {
      max,
      leaseMs: TARGET_TIMEOUT_MS + 20 * SECOND_MS,
      consumer: 'push',
      propertyMode,
      messageHandle,
      waitMs: this.#isIdle ? POLL_MS : 0,
    };
    const answer = await receive(broker, PUSHER, addressOf(queue), request).catch((error) => {
      if (!hasCode(error, 'ReceiveNotAllowed', 'ExclusiveConsumerAttached', 'EngineStopped'))
        throw error;
      this.isStopped = true;
    });
    const messages = answer?.messages ?? [];
    this.#isIdle = messages.length === 0;
    if (this.#isIdle)
      return (
        this.#calls.size > 0 || (await nextWorkAt(broker, queue)) <= broker.clock.now() + LINGER_MS
      );
    const call = tolerate(
      broker,
      'settle a push',
      pushBatch(broker, queue, target, messages, answer?.ordered),
    );
    this.#calls.add(call);
    void call.then(() => this.#calls.delete(call));
    return true;
  }

  /** Nothing may run on after the handler has answered. */
  async finish(): Promise<void> {
    await Promise.all(this.#calls);
  }
}

/** Pushes what a queue holds. Returns whether time ran out first, so that another drain is needed. */
export async function drainByPush(
  broker: Broker,
  reference: QueueReference,
  hasTime: () => boolean,
): Promise<boolean> {
  for (let isFirst = true; hasTime(); isFirst = false) {
    const queue = await findReferenced(broker, reference);
    // This look also comes after a lease is given up, for what arrived while its event was turned away.
    if (!queue || (!isFirst && (await nextWorkAt(broker, queue)) > broker.clock.now() + LINGER_MS))
      return false;
    const drain = new Drain(broker, reference, hasTime);
    const held = await underLease(broker, queueKey(queue, 'drain'), () => drain.step()).finally(
      () => drain.finish(),
    );
    if (!held || drain.isStopped) return false;
  }
  return true;
}
