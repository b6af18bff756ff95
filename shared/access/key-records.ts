import { digest } from '../digest.ts';
import type { Key, Write } from '../ports/store.ts';
import { documentItem } from '../records/documents.ts';

export interface KeyRecord {
  user: string;
  id?: string;
  expiresAt?: string;
}

// Keys are long and random, so a fast hash protects them as well as a slow one would.
export const recordOf = (key: string) => `key#${digest(key, 64)}`;

/** Where an API key's record is. */
export const keyAt = (record: string): Key => ({ pk: record, sk: '-' });

export const endedKeyAt = (record: string): Key => ({ pk: record, sk: 'ended' });

/** A key that has ended leaves a mark, so that it is never installed as the administrator's. */
export const endKey = (record: string): Write[] => [
  { delete: keyAt(record) },
  { put: documentItem(endedKeyAt(record), {}) },
];
