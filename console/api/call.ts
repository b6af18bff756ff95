import { answersTo, wholeList } from '../../shared/api/values/cursors.ts';
import { nameToPath } from '../../shared/validation/path-names.ts';
import { credential } from './credential.ts';

export type Query = Record<string, string | number | undefined>;

interface Options {
  query?: Query;
  body?: object;
  headers?: Record<string, string>;
}

/** What the broker refused, or `Unreachable` if no answer came. */
class Refusal extends Error {
  readonly code: string;

  constructor({ code, detail }: { code: string; detail: string }) {
    super(detail);
    this.code = code;
  }
}

export const isRefusal = (error: unknown, code: string) =>
  error instanceof Refusal && error.code === code;

export function searchOf(query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

/** A place is a list of names, such as `buses`, `default`. Its page and its route share it. */
export type Place = readonly string[];

export async function call<Answer>(method: string, place: Place, options: Options = {}) {
  const { query, body, headers } = options;
  const response = await fetch(`/v1/${place.map(nameToPath).join('/')}${searchOf(query)}`, {
    method,
    headers: {
      authorization: `Bearer ${credential()}`,
      ...(body && { 'content-type': 'application/json' }),
      ...headers,
    },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Refusal({ code: 'Unreachable', detail: 'The broker does not answer.' });
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer as Answer;
  const refusal = new Refusal(
    answer?.detail ? answer : { code: 'Unavailable', detail: `The answer was ${response.status}.` },
  );
  if (response.status === 401) dispatchEvent(new CustomEvent('signed-out', { detail: refusal }));
  throw refusal;
}

export const get = <Answer>(place: Place, query?: Query) => call<Answer>('GET', place, { query });

export interface Page<Item> {
  items: Item[];
  cursor?: string;
}

/** Bounds what one click costs, where a selector matches little of a deep queue. */
const MOST_CALLS = 20;

/** Follows the cursor, also past empty pages, until it has `wanted` items. */
export async function getPage<Item>(place: Place, query: Query, wanted: number) {
  const page: Page<Item> = { items: [] };
  const ask = (cursor = query.cursor) =>
    get<{ cursor?: string }>(place, {
      ...query,
      limit: Math.min(1000, wanted - page.items.length),
      cursor,
    });
  let calls = 0;
  for await (const { cursor, ...lists } of answersTo(ask)) {
    page.items.push(...(Object.values(lists).find(Array.isArray) as Item[]));
    page.cursor = cursor;
    if (page.items.length >= wanted || ++calls === MOST_CALLS) break;
  }
  return page;
}

/** The whole of a list. Those that are part of a bus come at once, and take no `limit`. */
export function getAll<Item>(place: Place): Promise<Item[]> {
  const field = place.at(-1) as string;
  const isPaged = /^(buses|destinations|subscriptions|users|grants)$/.test(field);
  return wholeList(field, (cursor) => get(place, isPaged ? { limit: 1000, cursor } : {}));
}
