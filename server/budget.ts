const KIB = 1024;
const MIB = 1024 * KIB;

/** Up to this size, a body is no more than a socket buffers anyway. So it needs no budget, and never waits. */
export const SMALL_BYTES = 64 * KIB;
const LARGE_BYTES = MIB;

/** Bytes that are handed out in the order in which they were asked for. */
class Pool {
  readonly waiting = new Set<{ bytes: number; admit(): void }>();
  #taken = 0;
  readonly #size: number;

  constructor(size: number) {
    this.#size = size;
  }

  take(bytes: number): boolean {
    const fits = this.#taken === 0 || this.#taken + bytes <= this.#size;
    if (fits) this.#taken += bytes;
    return fits;
  }

  give(bytes: number): void {
    this.#taken -= bytes;
    for (const waiter of this.waiting) {
      if (!this.take(waiter.bytes)) return;
      this.waiting.delete(waiter);
      waiter.admit();
    }
  }
}

/** Memory that bodies share. The largest have a pool to themselves, so that ordinary batches do not wait behind them. */
export class Budget {
  readonly #pools: [medium: Pool, large: Pool];

  constructor(mediumMib: number, largeMib: number) {
    this.#pools = [new Pool(mediumMib * MIB), new Pool(largeMib * MIB)];
  }

  poolFor(bytes: number): Pool | undefined {
    return bytes > SMALL_BYTES ? this.#pools[bytes > LARGE_BYTES ? 1 : 0] : undefined;
  }
}

/** What one request holds of a budget. */
export class Share {
  #pool?: Pool;
  #bytes = 0;
  #stopWaiting?: () => void;
  readonly #budget: Budget;
  readonly #signal: AbortSignal;

  constructor(budget: Budget, signal: AbortSignal) {
    this.#budget = budget;
    this.#signal = signal;
  }

  /** Whether another request waits for what this one holds. */
  get isWanted(): boolean {
    return Boolean(this.#pool?.waiting.size);
  }

  /** Holds this much in place of what it held. If that needs a wait, it returns a promise, which the signal cuts short. */
  hold(bytes: number): Promise<void> | undefined {
    const pool = this.#budget.poolFor(bytes);
    if (pool && this.#pool && bytes <= this.#bytes) return undefined;
    this.release();
    if (!pool) return undefined;
    const keep = () => {
      this.#pool = pool;
      this.#bytes = bytes;
    };
    if (pool.waiting.size === 0 && pool.take(bytes)) return void keep();
    if (this.#signal.aborted) return Promise.resolve();

    return new Promise((resolve) => {
      const end = () => {
        this.#stopWaiting = undefined;
        this.#signal.removeEventListener('abort', leave);
        resolve();
      };
      const leave = () => {
        pool.waiting.delete(waiter);
        end();
        pool.give(0);
      };
      const admit = () => {
        keep();
        end();
      };
      const waiter = { bytes, admit };
      pool.waiting.add(waiter);
      this.#stopWaiting = leave;
      this.#signal.addEventListener('abort', leave);
    });
  }

  release(): void {
    this.#stopWaiting?.();
    const pool = this.#pool;
    this.#pool = undefined;
    pool?.give(this.#bytes);
  }
}
