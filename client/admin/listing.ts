import { answersTo, listed, wholeList } from '../../shared/api/values/cursors.ts';
import type { Call, Connection } from './connection.ts';

export interface Page<Item> {
  items: Item[];
  /** Where the next page starts. Absent at the end of the list. */
  cursor?: string;
}

/** A list on the broker. Iterating follows its cursor to the end. */
export interface Listing<Item> extends AsyncGenerator<Item, void> {
  all(): Promise<Item[]>;
}

export interface PagedListing<Item> extends Listing<Item> {
  /** Up to `size` items, from the start or from an earlier page's cursor. A short page need not be the last. */
  page(size: number, cursor?: string): Promise<Page<Item>>;
}

/** The most items that the broker gives in one answer. */
export const MOST_ITEMS = 1000;

/** Bounds what one page costs, where a selector matches little of a deep queue. */
const MOST_CALLS = 20;

/** Each answer has its items under `field`. A list that comes in one answer takes no `limit`, and has no pages. */
export function listing<Item>(
  connection: Connection,
  path: string,
  field: string,
  query: Call['query'] = { limit: MOST_ITEMS },
): PagedListing<Item> {
  const ask = (cursor?: string, limit = query.limit) =>
    connection.call<Record<string, unknown> & { cursor?: string }>({
      method: 'GET',
      path,
      query: { ...query, limit, cursor },
    });

  async function page(size: number, from?: string): Promise<Page<Item>> {
    const found: Page<Item> = { items: [] };
    const next = (cursor = from) => ask(cursor, Math.min(MOST_ITEMS, size - found.items.length));
    let calls = 0;
    for await (const answer of answersTo(next)) {
      found.items.push(...(answer[field] as Item[]));
      found.cursor = answer.cursor;
      if (found.items.length >= size || ++calls === MOST_CALLS) break;
    }
    return found;
  }

  return Object.assign(listed<Item>(field, ask), { all: () => wholeList<Item>(field, ask), page });
}
