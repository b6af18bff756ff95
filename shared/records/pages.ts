import type { Store } from '../ports/store.ts';
import { name } from '../validation/fields.ts';
import { DEFAULT_PAGE_SIZE, type Paging } from '../validation/paging.ts';
import { parse } from '../validation/parse.ts';
import { scanDocuments } from './documents.ts';

/** Settings can be large, so a page may end before its limit. */
const PAGE_BYTES = 2 * 1024 * 1024;
const FIRST_READ = 101;

/** One page of the records in a partition, by name. Its cursor, too, names only one that is shown. */
export async function readPage<T>(
  store: Store,
  pk: string,
  { limit = DEFAULT_PAGE_SIZE, cursor }: Paging,
  isShown: (record: T) => boolean | Promise<boolean> = () => true,
): Promise<{ records: T[]; cursor?: string }> {
  let after = cursor && parse(name, Buffer.from(cursor, 'base64url').toString(), 'cursor');
  const records: T[] = [];
  let last = '';
  let bytes = 0;
  for (let size = Math.min(limit + 1, FIRST_READ); ; size = 250) {
    const documents = await scanDocuments<T>(store, { pk, after, limit: size });
    for (const { key, value } of documents) {
      if (!(await isShown(value))) continue;
      if (records.length === limit || bytes > PAGE_BYTES)
        return { records, cursor: Buffer.from(last).toString('base64url') };
      records.push(value);
      bytes += JSON.stringify(value).length;
      last = key.sk;
    }
    after = documents[size - 1]?.key.sk;
    if (!after) return { records };
  }
}
