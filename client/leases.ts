import type { ReceiveAnswer } from '../shared/api/schemas/delivery.ts';
import { HOUR_MS } from '../shared/limits.ts';
import { BuswayError } from './admin/error.ts';
import type { Message } from './message.ts';
import { onSettled } from './session.ts';

export const DEFAULT_LEASE_MS = 30_000;

export type Received = Omit<ReceiveAnswer, 'messages'> & { messages: Message[] };

/** Renews the leases of received messages, until each is settled or lost. */
export class Leases {
  readonly #since = new Map<Message, number>();
  readonly #settled = new WeakSet<Message>();
  readonly #leaseMs: number;
  readonly #maxHoldMs: number;
  #timer: NodeJS.Timeout | undefined;
  #intervalMs = 0;
  #isRenewing = false;

  constructor(leaseMs = DEFAULT_LEASE_MS, maxHoldMs = HOUR_MS) {
    this.#leaseMs = leaseMs;
    this.#maxHoldMs = maxHoldMs;
  }

  get size(): number {
    return this.#since.size;
  }

  has(message: Message): boolean {
    return this.#since.has(message);
  }

  /** Whether the program has settled it, as opposed to having lost it. */
  isSettled(message: Message): boolean {
    return this.#settled.has(message);
  }

  /** On an exclusive queue a renewal also keeps the consumer active, so it must come within that timeout too. */
  add({ messages, ordered, consumerTimeoutMs = this.#leaseMs }: Received): void {
    const now = Date.now();
    for (const message of messages) {
      this.#since.set(message, now);
      onSettled(message, (verb) => {
        this.#settled.add(message);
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
