// How a caller follows the API's cursors. The console reads this too, so it imports nothing.

/** Makes one request. The first has no cursor. */
type Ask<Answer> = (cursor: string | undefined) => Promise<Answer>;

type ListPage = Record<string, unknown> & { cursor?: string };

/** Asks until an answer has no cursor, or the caller stops reading. */
export async function* answersTo<Answer extends { cursor?: string }>(
  ask: Ask<Answer>,
): AsyncGenerator<Answer, void> {
  let cursor: string | undefined;
  do {
    const answer = await ask(cursor);
    yield answer;
    cursor = answer.cursor;
  } while (cursor);
}

/** The items of a list, which each page has under `field`. */
export async function* listed<Item>(field: string, ask: Ask<ListPage>): AsyncGenerator<Item, void> {
  for await (const page of answersTo(ask)) yield* page[field] as Item[];
}

export async function wholeList<Item>(field: string, ask: Ask<ListPage>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of listed<Item>(field, ask)) items.push(item);
  return items;
}
