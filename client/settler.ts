import { limits } from '../shared/limits.ts';
import type { Connection } from './admin/connection.ts';
import type { BuswayError } from './admin/error.ts';

export type Verb = 'ack' | 'nack' | 'release' | 'extend';

interface PendingSettlement {
  verb: Verb;
  /** The other fields of the request, as JSON. */
  options: string;
  receipt: string;
  resolve(): void;
  reject(error: unknown): void;
}

/** A reason is often an error's text, of any length. The broker's limit on it must not fail the nack. */
const fitted = (field: string, value: unknown) =>
  field === 'reason' && typeof value === 'string'
    ? value.slice(0, limits.headerLength).toWellFormed()
    : value;

/** Settles receipts of one destination, in the order asked, as strict order needs. Like calls share a request. */
export class Settler {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #waiting: PendingSettlement[] = [];
  #posting: Promise<void> | undefined;

  constructor(connection: Connection, path: string) {
    this.#connection = connection;
    this.#path = path;
  }

  settle(verb: Verb, receipt: string, options?: object): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({
        verb,
        options: options ? JSON.stringify(options, fitted) : '{}',
        receipt,
        resolve,
        reject,
      });
      this.#posting ??= this.#postAll();
    });
  }

  async flush(): Promise<void> {
    await this.#posting;
  }

  async #postAll(): Promise<void> {
    // A loop over a batch that is already here gets through all of it first.
    await new Promise(setImmediate);
    for (let first = this.#waiting[0]; first; first = this.#waiting[0]) {
      const { verb, options } = first;
      const isUnlike = (other: PendingSettlement, index: number) =>
        index === limits.batchMessages || other.verb !== verb || other.options !== options;
      const end = this.#waiting.findIndex(isUnlike);
      await this.#post(first, this.#waiting.splice(0, end < 0 ? this.#waiting.length : end));
    }
    this.#posting = undefined;
  }

  async #post(like: PendingSettlement, batch: PendingSettlement[]): Promise<void> {
    const { verb, options } = like;
    const body = { ...JSON.parse(options), receipts: batch.map(({ receipt }) => receipt) };
    const error = await this.#connection
      .call({ method: 'POST', path: `${this.#path}/${verb}`, body })
      .then(
        () => undefined,
        (reason: BuswayError) => reason,
      );
    if (error?.code === 'InvalidRequest' && batch.length > 1) {
      // One bad receipt must not fail those of other callers.
      const half = Math.ceil(batch.length / 2);
      await this.#post(like, batch.slice(0, half));
      return this.#post(like, batch.slice(half));
    }
    // A repeat finds the lease ended by its own first attempt. If not, the message just comes again.
    const lost = new Set(error?.isRepeat && verb !== 'extend' ? [] : error?.lost);
    for (const { receipt, resolve, reject } of batch) {
      if (error && (error.code !== 'LeaseLost' || lost.has(receipt))) reject(error);
      else resolve();
    }
  }
}
