import type { Condition, Item, Key, Range, Store, Write } from '../ports/store.ts';
import { randomToken } from './ids.ts';

export const FORMAT = 1;

export function checkFormat(format: unknown): void {
  if (format !== FORMAT) {
    throw new Error(`A record has format ${format}, but this release reads ${FORMAT}. Upgrade it.`);
  }
}

/** A JSON value in an item of its own, changed by compare-and-swap on its stamp. */
export interface Document<T> {
  key: Key;
  stamp: string;
  value: T;
}

export function toDocument<T>(item: Item): Document<T> {
  checkFormat(item.v);
  return {
    key: { pk: item.pk, sk: item.sk },
    stamp: item.s as string,
    value: JSON.parse(item.json as string),
  };
}

export function documentItem(key: Key, value: unknown): Item {
  return { ...key, v: FORMAT, s: randomToken(), json: JSON.stringify(value) };
}

export async function readDocument<T>(store: Store, key: Key): Promise<Document<T> | undefined> {
  const item = await store.get(key);
  return item && toDocument(item);
}

export async function scanDocuments<T>(store: Store, range: Range): Promise<Document<T>[]> {
  return (await store.scan(range)).map((item) => toDocument(item));
}

/** Holds if the item is still as it was read, or still absent. */
export function unchanged(read: { stamp: string } | undefined): Condition[] {
  return [read ? ['s', 'equals', read.stamp] : ['s', 'absent']];
}

export function replaceDocument<T>(key: Key, read: Document<T> | undefined, value: T): Write {
  return { put: documentItem(key, value), if: unchanged(read) };
}

export function deleteDocument(read: Document<unknown>): Write {
  return { delete: read.key, if: unchanged(read) };
}
