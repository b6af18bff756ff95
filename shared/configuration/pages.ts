import type { Store } from '../ports/store.ts';
import { type Document, scanDocuments } from '../storage/documents.ts';
import { DEFAULT_PAGE_SIZE, name, type Paging } from '../validation/fields.ts';
import { parse } from '../validation/parse.ts';

/** One page of the records in a partition, by name. Its cursor, too, names only one that is shown. */
export async function readPage<T>(
  store: Store,
  pk: string,
  { limit = DEFAULT_PAGE_SIZE, cursor }: Paging,
  isShown: (record: T) => boolean | Promise<boolean> = () => true,
): Promise<{ records: T[]; cursor?: string }> {
  let after = cursor && parse(name, Buffer.from(cursor, 'base64url').toString(), 'cursor');
  const shown: Document<T>[] = [];
  for (let size = limit + 1; shown.length <= limit; size = Math.max(size, 250)) {
    const documents = await scanDocuments<T>(store, { pk, after, limit: size });
    for (const document of documents)
      if (shown.length <= limit && (await isShown(document.value))) shown.push(document);
    after = documents[size - 1]?.key.sk;
    if (!after) break;
  }
  const last = shown.length > limit ? shown[limit - 1] : undefined;
  return {
    records: shown.slice(0, limit).map(({ value }) => value),
    cursor: last && Buffer.from(last.key.sk).toString('base64url'),
  };
}
