import type { ReceiveAnswer, ReceiveRequest } from '../shared/delivery/schemas.ts';
import { BuswayError, isTransient, pause } from './connection.ts';
import type { Message } from './message.ts';
import { settledListeners } from './session.ts';

export interface ConsumeOptions
  extends Pick<
    ReceiveRequest,
    'selector' | 'correlationId' | 'consumer' | 'queuePoint' | 'propertyMode' | 'messageHandle'
  > {
  /** How many to fetch at once. If the process dies, each of them counts a failure. Default 1. */
  max?: number;
  /** Renewed for as long as the message is unsettled, up to `maxHoldMs`. Default 30 s. */
  leaseMs?: number;
  /** After this long, a message's lease is left to lapse. Default one hour. */
  maxHoldMs?: number;
  /** Ends the loop after the message in hand. What was fetched but not begun goes back uncounted. */
  signal?: AbortSignal;
  /** How long the end of the loop waits for messages still being worked on. Default 30 s. */
  drainMs?: number;
}

export type Batch = Omit<ReceiveAnswer, 'messages'> & { messages: Message[] };

export interface Feed {
  receive(request: ReceiveRequest, signal: AbortSignal): Promise<Batch>;
  detach(consumer: string): Promise<void>;
  /** Resolves when every settlement so far has its answer. */
  flush(): Promise<void>;
}

/**
 * A poll is never abandoned: on AWS it would run on, and what it took would count as failed. So polls
 * are short enough to wait for at shutdown.
 */
const WAIT_MS = 5000;

const ignore = () => {};

/** The messages that one loop holds, with their leases kept alive. */
class Held {
  readonly #since = new Map<Message, number>();
  readonly #leaseMs: number;
  readonly #maxHoldMs: number;
  #timer: NodeJS.Timeout | undefined;
  #intervalMs = 0;
  #isRenewing = false;

  constructor(leaseMs: number, maxHoldMs: number) {
    this.#leaseMs = leaseMs;
    this.#maxHoldMs = maxHoldMs;
  }

  get size(): number {
    return this.#since.size;
  }

  has(message: Message): boolean {
    return this.#since.has(message);
  }

  /** On an exclusive queue a renewal is also the sign of life, so it must beat that timeout too. */
  add({ messages, ordered, consumerTimeoutMs = this.#leaseMs }: Batch): void {
    const now = Date.now();
    for (const message of messages) {
      this.#since.set(message, now);
      settledListeners.set(message, (verb) => {
        this.#since.delete(message);
        // Under strict order, the broker takes back all that were fetched behind this one.
        const behind = ordered && verb !== 'ack' ? messages.slice(messages.indexOf(message)) : [];
        for (const other of behind) this.#since.delete(other);
      });
    }
    const intervalMs = Math.min(this.#leaseMs, consumerTimeoutMs) / 3;
    if (intervalMs === this.#intervalMs) return;
    this.stop();
    this.#intervalMs = intervalMs;
    this.#timer = setInterval(() => void this.#renew(), intervalMs).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  async #renew(): Promise<void> {
    if (this.#isRenewing) return;
    this.#isRenewing = true;
    for (const [message, since] of this.#since) {
      if (Date.now() - since > this.#maxHoldMs) this.#since.delete(message);
    }
    const renew = (message: Message) =>
      message.extend(this.#leaseMs).catch((error) => {
        if (error instanceof BuswayError && error.code === 'LeaseLost') this.#since.delete(message);
      });
    await Promise.all([...this.#since.keys()].map(renew));
    this.#isRenewing = false;
  }
}

export async function* consume(
  source: Feed,
  options: ConsumeOptions & { consumer: string; signal: AbortSignal },
): AsyncGenerator<Message, void> {
  const { signal, leaseMs = 30_000, maxHoldMs = 3_600_000, drainMs = 30_000, ...request } = options;
  const held = new Held(leaseMs, maxHoldMs);
  let fetched: Message[] = [];
  let isExclusive = false;
  let isPolling = false;
  // Detaching ends this consumer's poll at once, where the broker is one process.
  const hurry = () => {
    if (isPolling && held.size === 0)
      source
        .flush()
        .then(() => source.detach(request.consumer))
        .catch(ignore);
  };
  signal.addEventListener('abort', hurry);

  try {
    for (let cursor: string | undefined; !signal.aborted; ) {
      isPolling = true;
      const answer = await source
        .receive({ ...request, leaseMs, cursor, waitMs: WAIT_MS }, signal)
        .catch((error) => {
          if (!isTransient(error)) throw error;
          return pause(1000, signal);
        });
      isPolling = false;
      if (!answer) continue;
      cursor = answer.cursor;
      fetched = [...answer.messages];
      isExclusive = answer.consumerTimeoutMs !== undefined;
      held.add(answer);
      while (fetched.length > 0 && !signal.aborted) {
        const message = fetched.shift() as Message;
        if (held.has(message)) yield message;
      }
    }
  } finally {
    signal.removeEventListener('abort', hurry);
    await Promise.allSettled(fetched.filter((one) => held.has(one)).map((one) => one.release()));
    // After a `break` or a throw nobody may be working on what is held, so only a shutdown waits.
    const deadline = Date.now() + (signal.aborted ? drainMs : 0);
    while (held.size > 0 && Date.now() < deadline) await pause(10);
    held.stop();
    await source.flush();
    if (isExclusive && held.size === 0) await source.detach(request.consumer).catch(ignore);
  }
}
