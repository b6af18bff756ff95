import type {
  DeadLetter,
  ExceptionsCount,
  ExceptionsCountQuery,
  ExceptionsQuery,
} from '../../shared/api/schemas/inspection.ts';
import { answersTo } from '../../shared/api/values/cursors.ts';
import { type BulkOptions, type BulkResult, postInBulk } from './bulk.ts';
import type { Connection } from './connection.ts';
import { listing } from './listing.ts';

type Options = Omit<BulkOptions, 'queuePoint' | 'mediationPoint'>;

/** The dead letters of one queue or subscription, on whichever exception destinations they are. */
export class Exceptions {
  readonly #connection: Connection;
  readonly #path: string;

  constructor(connection: Connection, sourcePath: string) {
    this.#connection = connection;
    this.#path = `${sourcePath}/exceptions`;
  }

  /** Yields them without taking them. `limit` is the size of a page. */
  browse(options: Omit<ExceptionsQuery, 'cursor'> = {}) {
    return listing<DeadLetter>(this.#connection, this.#path, 'messages', options);
  }

  async count(options: Omit<ExceptionsCountQuery, 'cursor'> = {}): Promise<number> {
    const path = `${this.#path}/count`;
    let total = 0;
    for await (const { count } of answersTo<ExceptionsCount>((cursor) =>
      this.#connection.call({ method: 'GET', path, query: { ...options, cursor } }),
    ))
      total += count;
    return total;
  }

  purge(options: Options = {}): Promise<BulkResult> {
    return postInBulk(this.#connection, this.#path, 'purge', options);
  }

  redrive(options: Options = {}): Promise<BulkResult> {
    return postInBulk(this.#connection, this.#path, 'redrive', options);
  }
}
