import type Sqlite from 'better-sqlite3';

const MIB = 1024 * 1024;

/** A file is shrunk once a quarter of it, and at least this much, has been free for some checks in a row. */
const LEAST_FREE_BYTES = 4 * MIB;
const PATIENT_CHECKS = 4;

const STEP_MS = 10;
const PAGES_AT_ONCE = 32;

/** The file is cut at a checkpoint, which takes the longer the more it cuts. */
const BYTES_BETWEEN_CHECKPOINTS = 16 * MIB;

const INCREMENTAL = 2;

/** How much may be in use in a file that is rewritten: before requests are taken, and while they are. */
const REWRITTEN_AT_START = 512 * MIB;
const REWRITTEN_IN_SERVICE = 16 * MIB;

/** Gives the pages that SQLite has freed back to the file system. It is used outside any transaction. */
export class FreeSpace {
  readonly #sqlite: Sqlite.Database;
  #checks = 0;
  #sinceCheckpoint = 0;

  constructor(sqlite: Sqlite.Database) {
    this.#sqlite = sqlite;
  }

  prepare(): void {
    if (!this.#isIncremental()) this.#rewrite(REWRITTEN_AT_START);
  }

  /** Checks the file, or does one short step of shrinking it. Returns whether another step is due. */
  shrink(): boolean {
    const free = this.#bytes('freelist_count');
    if (this.#checks < PATIENT_CHECKS) {
      const isWorthIt = free > Math.max(LEAST_FREE_BYTES, this.#bytes('page_count') / 4);
      this.#checks = isWorthIt ? this.#checks + 1 : 0;
      return false;
    }
    // After a failure, too, it waits before it tries again.
    this.#checks = 0;
    if (!this.#isIncremental()) {
      this.#rewrite(REWRITTEN_IN_SERVICE);
      return false;
    }
    let left = free;
    for (const until = performance.now() + STEP_MS; left > 0 && performance.now() < until; ) {
      this.#sqlite.exec(`PRAGMA incremental_vacuum(${PAGES_AT_ONCE})`);
      left = this.#bytes('freelist_count');
    }
    this.#sinceCheckpoint += free - left;
    if (left === 0 || this.#sinceCheckpoint > BYTES_BETWEEN_CHECKPOINTS) this.#checkpoint();
    if (left > 0) this.#checks = PATIENT_CHECKS;
    return left > 0;
  }

  /** Only a rewrite adds the page map that shrinking in steps needs. It is atomic, and cannot be interrupted. */
  #rewrite(mostBytes: number): void {
    if (this.#bytes('page_count') - this.#bytes('freelist_count') > mostBytes) return;
    this.#sqlite.exec(`PRAGMA auto_vacuum = ${INCREMENTAL}; VACUUM`);
    this.#checkpoint();
  }

  #checkpoint(): void {
    this.#sinceCheckpoint = 0;
    this.#sqlite.pragma('wal_checkpoint(TRUNCATE)');
  }

  #isIncremental(): boolean {
    return this.#number('auto_vacuum') === INCREMENTAL;
  }

  #bytes(pages: 'page_count' | 'freelist_count'): number {
    return this.#number(pages) * this.#number('page_size');
  }

  #number(name: string): number {
    return this.#sqlite.pragma(name, { simple: true }) as number;
  }
}
