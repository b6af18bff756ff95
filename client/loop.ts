import type { ReceiveRequest } from '../shared/api/schemas/delivery.ts';
import { isTransient } from './failures.ts';
import { type Batch, Held } from './leases.ts';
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
interface Feed {
  receive(request: ReceiveRequest): Promise<Batch>;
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
  readonly held: Held;
  readonly signal: AbortSignal;
  readonly ended: Promise<void>;
  /** Resolves once its handler is closing the client. */
  readonly closing: Promise<void>;
  onClosing = ignore;
  readonly #feed: Feed;
  readonly #request: ReceiveRequest;
  #cursor: string | undefined;
  #isExclusive = false;
  #isPolling = false;
  #onEnd = ignore;

  constructor(feed: Feed, options: LoopOptions & { signal: AbortSignal }) {
    const { signal, leaseMs = 30_000, maxHoldMs = 3_600_000, ...request } = options;
    this.held = new Held(leaseMs, maxHoldMs);
    this.signal = signal;
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
    this.closing = new Promise((resolve) => {
      this.onClosing = resolve;
    });
    this.#feed = feed;
    this.#request = { ...request, leaseMs, waitMs: WAIT_MS };
    signal.addEventListener('abort', this.hurry);
  }

  /** Once the loop is to end, detaching ends its poll at once, where the broker is one process. */
  readonly hurry = (): void => {
    if (this.signal.aborted && this.#isPolling && this.held.size === 0) void this.#leave(true);
  };

  /** Empty during an outage. */
  async poll(max: number | undefined, busy?: true): Promise<Batch> {
    this.#isPolling = true;
    try {
      const batch = await this.#feed.receive({ ...this.#request, max, busy, cursor: this.#cursor });
      this.#cursor = batch.cursor;
      this.#isExclusive = batch.consumerTimeoutMs !== undefined;
      this.held.add(batch);
      return batch;
    } catch (error) {
      if (!isTransient(error)) throw error;
      await pause(1000, this.signal);
      return { messages: [], lost: [] };
    } finally {
      this.#isPolling = false;
    }
  }

  /** Gives back, uncounted, those that are still held. Any that cannot be given back will lapse. */
  async release(messages: Message[]): Promise<void> {
    await Promise.allSettled(
      messages.filter((one) => this.held.has(one)).map((one) => one.release()),
    );
  }

  /** Waits up to `drainMs` for what is held to be settled, and leaves the rest to lapse. */
  async end(drainMs = 0): Promise<void> {
    this.signal.removeEventListener('abort', this.hurry);
    const deadline = Date.now() + drainMs;
    while (this.held.size > 0 && Date.now() < deadline) await pause(10);
    this.held.stop();
    await this.#leave(this.#isExclusive && this.held.size === 0);
    this.#onEnd();
  }

  async #leave(detaches: boolean): Promise<void> {
    await this.#feed.flush();
    if (this.#feed.leave() && detaches) await this.#feed.detach().catch(ignore);
  }
}
