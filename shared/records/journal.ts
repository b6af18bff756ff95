import type { Broker } from '../broker.ts';
import { limits, SECOND_MS } from '../limits.ts';
import type { Key, Range, Write } from '../ports/store.ts';
import { END } from '../ports/store.ts';
import { DEFAULT_PAGE_SIZE, type Paging } from '../validation/paging.ts';
import { documentItem, toDocument } from './documents.ts';

// Audit and trace records are documents in order of time, which expire.

export function journalWrite(key: Key, record: unknown, expiresAt: number): Write {
  return { put: { ...documentItem(key, record), ttl: Math.ceil(expiresAt / SECOND_MS) } };
}

const PAGE = 250;
const MOST_READ = 10 * PAGE;

/** One page of what `show` makes of the records. It may be short, or empty, and still have a cursor. */
export async function readJournal<T, Shown>(
  { store, clock }: Broker,
  { pk, from = '', to = END }: Pick<Range, 'pk' | 'from' | 'to'>,
  { limit = DEFAULT_PAGE_SIZE, cursor }: Paging,
  show: (record: T) => Shown | undefined | Promise<Shown | undefined>,
): Promise<{ records: Shown[]; cursor?: string }> {
  const records: Shown[] = [];
  let after = cursor && cursor >= from ? cursor : undefined;
  let bytes = 0;
  if (from > to || (after && after >= to)) return { records };
  for (let read = 0; read < MOST_READ; read += PAGE) {
    const items = await store.scan({ pk, from: from || undefined, to, after, limit: PAGE });
    for (const item of items) {
      if (records.length === limit || bytes > limits.encodedBytes / 4)
        return { records, cursor: after };
      after = item.sk;
      // The store deletes an expired item only in its own time.
      const shown =
        (item.ttl as number) * SECOND_MS > clock.now()
          ? await show(toDocument<T>(item).value)
          : undefined;
      if (shown === undefined) continue;
      records.push(shown);
      bytes += Buffer.byteLength(item.json as string);
    }
    if (items.length < PAGE) return { records };
  }
  return { records, cursor: after };
}
