/** A table of items in sorted partitions: DynamoDB on AWS, SQLite embedded. */
export interface Store {
  /** A strongly consistent read. */
  get(key: Key): Promise<Item | undefined>;
  /** Up to 100 items as they all were at one instant. */
  snapshot(keys: Key[]): Promise<(Item | undefined)[]>;
  /** Returns fewer than `limit` items only at the end of the range. May show half of a commit. */
  scan(range: Range): Promise<Item[]>;
  write(write: Write, options?: WriteOptions): Promise<Written>;
  /** Up to 100 writes to distinct items, all or nothing. False if a condition failed. */
  commit(writes: Write[], options?: WriteOptions): Promise<boolean>;
}

export const MAX_COMMIT_WRITES = 100;

export type Value = string | number | Uint8Array | ReadonlySet<number>;

/** A set is never empty: it goes with its last member. Undefined attributes are not stored. */
export type Attributes = Record<string, Value | undefined>;

export interface Key {
  pk: string;
  sk: string;
}

/**
 * Two attributes mean something to a store. `s`, the stamp, is random and new on every write, so a
 * write that is resent after a lost reply can recognise its own work. An item with a `ttl`, in epoch
 * seconds, may be deleted at any later time.
 */
export type Item = Key & Attributes;

export interface Range {
  pk: string;
  /** Inclusive bounds on the sort key. */
  from?: string;
  to?: string;
  /** Resumes past this sort key, which lies within the bounds. */
  after?: string;
  reverse?: boolean;
  limit: number;
  /** Allows slightly stale items, at half the price. */
  eventual?: boolean;
}

export type Condition =
  | [attribute: string, test: 'present' | 'absent']
  | [attribute: string, test: 'equals', value: string | number | ReadonlySet<number>]
  | [attribute: string, test: 'above' | 'absentOrAtMost', value: number]
  | [attribute: string, test: 'includes', members: number[]];

/** Creates the item if need be. `copy` maps a target to its source, read before the update. */
export interface Update {
  set?: Attributes;
  copy?: Record<string, string>;
  add?: Record<string, number>;
  subtract?: Record<string, ReadonlySet<number>>;
  remove?: string[];
}

export type Write = { if?: Condition[] } & (
  | { put: Item }
  | { delete: Key }
  | ({ update: Key } & Update)
);

export interface WriteOptions {
  /** The caller can bear losing this write to a power cut, so the store need not wait for a disk. */
  lazy?: boolean;
}

export interface Written {
  ok: boolean;
  /** After an update, before a delete, or as it stands when a condition failed. */
  item?: Item;
  /** The write was sent again, so what failed its condition may be its own first attempt. */
  mayBeStored?: boolean;
}

export function keyOf(write: Write): Key {
  const { pk, sk } = 'put' in write ? write.put : 'delete' in write ? write.delete : write.update;
  return { pk, sk };
}

/**
 * For attributes whose names hold a token. V8 would make a class for each such name, and slow every
 * other property read; an object without a prototype is a plain table.
 */
export const newAttributes = <T extends Value | undefined>(): Record<string, T> =>
  Object.create(null);

/** Sorts after every character that a key holds. */
export const END = '~';
