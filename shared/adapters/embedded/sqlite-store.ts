import { setImmediate } from 'node:timers/promises';
import { Decoder, Encoder } from '@msgpack/msgpack';
import type { Statement } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import {
  type Attributes,
  type Item,
  type Key,
  keyOf,
  newAttributes,
  type Range,
  type Store,
  type Write,
  type WriteOptions,
  type Written,
} from '../../ports/store.ts';
import type { Database } from './database.ts';
import { applied, isAllowed } from './item-writes.ts';

const encoder = new Encoder();
const decoder = new Decoder();

/** Reading is synchronous, so a long walk must let other requests in between its pages. */
const ITEMS_BETWEEN_PAUSES = 2000;

/** A message's item is read several times between its send and its acknowledgement, and decoding costs more than SQLite. */
const RECENT_BYTES = 4 * 1024 * 1024;

const nameOf = ({ pk, sk }: Key) => `${pk}\n${sk}`;

function encodeItem(item: Item): Uint8Array {
  const attributes: Record<string, unknown> = newAttributes();
  for (const name in item) {
    const value = item[name];
    if (name === 'pk' || name === 'sk') continue;
    attributes[name] = value instanceof Set ? [...value] : value;
  }
  return encoder.encodeSharedRef(attributes);
}

function decodeItem({ pk, sk }: Key, bytes: Uint8Array): Item {
  const item = decoder.decode(bytes) as Attributes;
  for (const name in item) {
    const value = item[name];
    if (Array.isArray(value)) item[name] = new Set(value);
  }
  item.pk = pk;
  item.sk = sk;
  return item as Item;
}

export class SqliteStore implements Store {
  readonly #database: Database;
  readonly #table: string;
  readonly #select: Statement<[string, string], Uint8Array>;
  readonly #replace: Statement;
  readonly #delete: Statement;
  readonly #scans = new Map<string, Statement<unknown[], string>>();
  readonly #recent = new LRUCache<string, Item>({ maxSize: RECENT_BYTES });
  #itemsSincePause = 0;

  constructor(database: Database, table: 'destinations' | 'messages') {
    const { sqlite } = database;
    this.#database = database;
    this.#table = table;
    database.onRollback(() => this.#recent.clear());
    this.#select = sqlite
      .prepare<[string, string], Uint8Array>(
        `SELECT attributes FROM ${table} WHERE pk = ? AND sk = ?`,
      )
      .pluck();
    this.#replace = sqlite.prepare(`REPLACE INTO ${table} VALUES (?, ?, ?, ?)`);
    this.#delete = sqlite.prepare(`DELETE FROM ${table} WHERE pk = ? AND sk = ?`);
  }

  async get(key: Key): Promise<Item | undefined> {
    return this.#read(key);
  }

  async snapshot(keys: Key[]): Promise<(Item | undefined)[]> {
    return keys.map((key) => this.#read(key));
  }

  async scan({ pk, from, to, after, reverse, limit }: Range): Promise<Item[]> {
    if (this.#itemsSincePause > ITEMS_BETWEEN_PAUSES) {
      this.#itemsSincePause = 0;
      await setImmediate();
    }
    const lower = after && !reverse ? ['>', after] : from ? ['>=', from] : [];
    const upper = after && reverse ? ['<', after] : to ? ['<=', to] : [];
    const bounds = [lower, upper].filter((bound) => bound.length > 0);
    const where = bounds.map(([operator]) => `AND sk ${operator} ?`).join(' ');
    const clauses = `${where} ORDER BY sk ${reverse ? 'DESC' : 'ASC'}`;
    const statement = this.#scans.get(clauses) ?? this.#prepareScan(clauses);
    const keys = statement.all(pk, ...bounds.map(([, value]) => value), limit);
    this.#itemsSincePause += keys.length + 1;
    return keys.map((sk) => this.#read({ pk, sk }) as Item);
  }

  write(write: Write, options?: WriteOptions): Promise<Written> {
    return this.#database.write(() => {
      const before = this.#read(keyOf(write));
      if (!isAllowed(write, before)) return { ok: false, item: before };
      const after = this.#apply(write, before);
      return { ok: true, item: 'put' in write ? undefined : (after ?? before) };
    }, options);
  }

  commit(writes: Write[], options?: WriteOptions): Promise<boolean> {
    return this.#database.write(() => {
      const before = writes.map((write) => this.#read(keyOf(write)));
      if (!writes.every((write, index) => isAllowed(write, before[index]))) return false;
      for (const [index, write] of writes.entries()) this.#apply(write, before[index]);
      return true;
    }, options);
  }

  /** Does what DynamoDB's time to live does. */
  async deleteExpired(now: number): Promise<void> {
    const expired = this.#database.sqlite.prepare<[number], Key>(
      `SELECT pk, sk FROM ${this.#table} WHERE ttl < ? LIMIT 1000`,
    );
    const deleteSome = () =>
      expired.all(Math.floor(now / 1000)).map((key) => this.#apply({ delete: key }, undefined));
    while ((await this.#database.write(deleteSome, { lazy: true })).length > 0);
  }

  #prepareScan(clauses: string) {
    // SQLite plans a statement anew whenever a bare parameter in LIMIT is bound.
    const sql = `SELECT sk FROM ${this.#table} WHERE pk = ? ${clauses} LIMIT ? + 0`;
    const statement = this.#database.sqlite.prepare<unknown[], string>(sql).pluck();
    this.#scans.set(clauses, statement);
    return statement;
  }

  #read(key: Key): Item | undefined {
    const known = this.#recent.get(nameOf(key));
    if (known) return known;
    const bytes = this.#select.get(key.pk, key.sk);
    return bytes && this.#remember(decodeItem(key, bytes), bytes);
  }

  #remember(item: Item, { length }: Uint8Array): Item {
    this.#recent.set(nameOf(item), item, { size: 500 + length });
    return item;
  }

  #apply(write: Write, before: Item | undefined): Item | undefined {
    const key = keyOf(write);
    const after = applied(write, before);
    if (!after) {
      this.#delete.run(key.pk, key.sk);
      this.#recent.delete(nameOf(key));
      return undefined;
    }
    const bytes = encodeItem(after);
    this.#replace.run(key.pk, key.sk, after.ttl ?? null, bytes);
    return this.#remember(after, bytes);
  }
}
