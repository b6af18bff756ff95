import type { Item, Store } from '../ports/store.ts';

const PAGE = 250;

/** Every item of a partition, or those past a sort key. */
export async function* scanAll(store: Store, pk: string, start?: string): AsyncGenerator<Item> {
  let after = start;
  do {
    const page = await store.scan({ pk, after, limit: PAGE });
    yield* page;
    after = page[PAGE - 1]?.sk;
  } while (after);
}
