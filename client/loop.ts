import type { ReceiveRequest } from '../shared/api/schemas/delivery.ts';
import { isTransient } from './failures.ts';
import { DEFAULT_LEASE_MS, Leases, type Received } from './leases.ts';
import type { Message } from './message.ts';
import { pause } from './pause.ts';

export interface LoopOptions
  extends Pick<
    ReceiveRequest,
    'selector' | 'correlationId' | 'consumer' | 'queuePoint' | 'propertyMode' | 'messageHandle'
  > {
  /** Renewed for as long as the message is unsettled, up to `maxHoldMs`. Default 30 s. */
  leaseMs?: number;
  /** After this long, a message's lease is left to lapse. Default one hour. */
  maxHoldMs?: number;
  /** Ends the loop after the messages in hand. What was fetched but not begun goes back uncounted. */
  signal?: AbortSignal;
}

/** One consumer's calls to one queue or subscription. */
interface ConsumerCalls {
  receive(request: ReceiveRequest): Promise<Received>;
  /** Resolves when every settlement so far has its answer. */
  flush(): Promise<void>;
  /** Gives up the loop's need of the consumer, and tells whether nothing else has one. */
  leave(): boolean;
  detach(): Promise<void>;
}

/**
 * A poll is never abandoned: on AWS it would run on, and what it took would count as failed. So polls
 * are short enough to wait for at shutdown.
 */
const WAIT_MS = 5000;

const ignore = () => {};

/** What `process` and `consume` share: the polls, the leases, and an orderly end. */
export class Loop {
  readonly leases: Leases;
  readonly signal: AbortSignal;
  readonly ended: Promise<void>;
  /** Resolves once its handler is closing the client. */
  readonly closing: Promise<void>;
  onClosing = ignore;
  readonly #calls: ConsumerCalls;
  readonly #request: ReceiveRequest;
  #cursor: string | undefined;
  #isExclusive = false;
  #isPolling = false;
  #onEnd = ignore;

  constructor(calls: ConsumerCalls, options: LoopOptions & { signal: AbortSignal }) {
    const { signal, leaseMs = DEFAULT_LEASE_MS, maxHoldMs, ...request } = options;
    this.leases = new Leases(leaseMs, maxHoldMs);
    this.signal = signal;
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
    this.closing = new Promise((resolve) => {
      this.onClosing = resolve;
    });
    this.#calls = calls;
    this.#request = { ...request, leaseMs, waitMs: WAIT_MS };
    signal.addEventListener('abort', this.interruptPoll);
  }

  /** Once the loop is to end, detaching ends its poll at once, where the broker is one process. */
  readonly interruptPoll = (): void => {
    if (this.signal.aborted && this.#isPolling && this.leases.size === 0) void this.#leave(true);
  };

  /** Empty during an outage. */
  async poll(max: number | undefined, busy?: true): Promise<Received> {
    this.#isPolling = true;
    try {
      const received = await this.#calls.receive({
        ...this.#request,
        max,
        busy,
        cursor: this.#cursor,
      });
      this.#cursor = received.cursor;
      this.#isExclusive = received.consumerTimeoutMs !== undefined;
      this.leases.add(received);
      return received;
    } catch (error) {
      if (!isTransient(error)) throw error;
      await pause(1000, this.signal);
      return { messages: [], lost: [] };
    } finally {
      this.#isPolling = false;
    }
  }

  /** Gives back, uncounted, those that are still leased. Any that cannot be given back will lapse. */
  async release(messages: Message[]): Promise<void> {
    await Promise.allSettled(
      messages.filter((one) => this.leases.has(one)).map((one) => one.release()),
    );
  }

  /** Waits up to `drainMs` for what is leased to be settled, and leaves the rest to lapse. */
  async end(drainMs = 0): Promise<void> {
    this.signal.removeEventListener('abort', this.interruptPoll);
    const deadline = Date.now() + drainMs;
    while (this.leases.size > 0 && Date.now() < deadline) await pause(10);
    this.leases.stop();
    await this.#leave(this.#isExclusive && this.leases.size === 0);
    this.#onEnd();
  }

  async #leave(detaches: boolean): Promise<void> {
    await this.#calls.flush();
    if (this.#calls.leave() && detaches) await this.#calls.detach().catch(ignore);
  }
}
