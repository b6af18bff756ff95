import { closeSync, fdatasync, openSync } from 'node:fs';
import { promisify } from 'node:util';
import Sqlite from 'better-sqlite3';
import { BrokerError } from '../../errors.ts';
import { warn } from '../../log.ts';
import { checkFormat, FORMAT } from '../../records/documents.ts';
import { FreeSpace } from './free-space.ts';

const syncFile = promisify(fdatasync);

const itemTable = (name: string) => `
  CREATE TABLE ${name} (
    pk TEXT NOT NULL, sk TEXT NOT NULL, ttl INTEGER, attributes BLOB NOT NULL, PRIMARY KEY (pk, sk)
  ) WITHOUT ROWID;
  CREATE INDEX ${name}_ttl ON ${name} (ttl) WHERE ttl IS NOT NULL;`;

const SCHEMA = `
  BEGIN;
  ${itemTable('destinations')}
  ${itemTable('messages')}
  CREATE TABLE blobs (id TEXT PRIMARY KEY, bytes BLOB NOT NULL);
  PRAGMA user_version = ${FORMAT};
  COMMIT;`;

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
  durable: boolean;
}

const diskError = (cause: unknown) =>
  new BrokerError('Unavailable', 'The broker cannot write to its data folder. Is the disk full?', {
    cause,
  });

/**
 * SQLite with group commit. Writes are applied at once inside an open transaction, which commits at
 * the end of the event loop's turn; none is confirmed before that. SQLite itself does not wait for the
 * disk. The log is synced here, off the main thread, for the writers who need it.
 */
export class Database {
  readonly sqlite: Sqlite.Database;
  readonly #log: number;
  readonly #freeSpace: FreeSpace;
  readonly #begin: Sqlite.Statement;
  readonly #commit: Sqlite.Statement;
  readonly #rollbackListeners: (() => void)[] = [];
  #uncommitted: Waiter[] = [];
  #unsynced: Waiter[] = [];
  #syncing: Promise<void> | undefined;
  #failedSync: unknown;

  constructor(file: string) {
    this.sqlite = new Sqlite(file, { timeout: 0 });
    try {
      // The lock is held until the process ends, however it ends.
      this.sqlite.pragma('locking_mode = EXCLUSIVE');
      this.sqlite.pragma('journal_mode = WAL');
      this.sqlite.pragma('synchronous = NORMAL');
      this.sqlite.pragma('wal_autocheckpoint = 4000');
      const format = this.sqlite.pragma('user_version', { simple: true });
      if (format === 0) this.sqlite.exec(SCHEMA);
      else checkFormat(format);
      this.#log = openSync(`${file}-wal`, 'r+');
    } catch (error) {
      this.sqlite.close();
      const isLocked = (error as { code?: string }).code === 'SQLITE_BUSY';
      throw isLocked
        ? new Error(
            `Another Busway server is using ${file}. Stop it, or choose another --data folder.`,
          )
        : error;
    }
    this.#begin = this.sqlite.prepare('BEGIN');
    this.#commit = this.sqlite.prepare('COMMIT');
    this.#freeSpace = new FreeSpace(this.sqlite);
    try {
      this.#freeSpace.prepare();
    } catch (error) {
      // A full disk must not keep consumers from emptying it.
      warn('Could not prepare the data file for giving space back', error);
    }
  }

  /** Even a failed condition waits, since what made it fail may not be committed yet. */
  write<T>(apply: () => T, { lazy = false } = {}): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#failedSync) throw diskError(this.#failedSync);
      if (!this.#isInTransaction()) {
        this.#begin.run();
        setImmediate(() => this.#endTurn());
      }
      try {
        const result = apply();
        this.#uncommitted.push({ resolve: () => resolve(result), reject, durable: !lazy });
      } catch (error) {
        // Part of the write may have been applied, and only the whole group can be undone.
        this.#uncommitted.push({ resolve() {}, reject, durable: false });
        this.#abort(error);
      }
    });
  }

  /** Gives back some free space. Returns whether it should be called again at once. */
  shrink(): boolean {
    this.#endTurn();
    return this.#freeSpace.shrink();
  }

  onRollback(listener: () => void): void {
    this.#rollbackListeners.push(listener);
  }

  async close(): Promise<void> {
    this.#endTurn();
    await this.#syncing;
    closeSync(this.#log);
    this.sqlite.close();
  }

  /** SQLite rolls back by itself if a read has to spill pages to a full disk. Those writers must hear of it. */
  #isInTransaction(): boolean {
    const { inTransaction } = this.sqlite;
    if (!inTransaction && this.#uncommitted.length > 0) this.#abort(diskError(undefined));
    return inTransaction;
  }

  #abort(error: unknown): void {
    if (this.sqlite.inTransaction) this.sqlite.exec('ROLLBACK');
    for (const listener of this.#rollbackListeners) listener();
    const reason = error instanceof Sqlite.SqliteError ? diskError(error) : error;
    for (const { reject } of this.#uncommitted.splice(0)) reject(reason);
  }

  #endTurn(): void {
    if (!this.#isInTransaction()) return;
    try {
      this.#commit.run();
    } catch (error) {
      this.#abort(error);
    }
    for (const waiter of this.#uncommitted.splice(0)) {
      if (waiter.durable) this.#unsynced.push(waiter);
      else waiter.resolve();
    }
    if (this.#unsynced.length > 0) this.#syncing ??= this.#sync();
  }

  async #sync(): Promise<void> {
    while (this.#unsynced.length > 0) {
      const waiters = this.#unsynced.splice(0);
      // After a failed sync the system may have dropped those pages, so a later success proves nothing.
      await syncFile(this.#log).catch((error) => {
        this.#failedSync = error;
      });
      for (const { resolve, reject } of waiters) {
        if (this.#failedSync) reject(diskError(this.#failedSync));
        else resolve();
      }
    }
    this.#syncing = undefined;
  }
}
