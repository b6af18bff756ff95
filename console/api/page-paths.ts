import type { Call } from '../../client/admin/connection.ts';
/** Where a page is in the console, such as `buses`, `default`, `engines`. It is the URL's fragment. */
export type PagePath = readonly string[];

export const busOf = (path: PagePath) => path.slice(0, 2);

/** A destination on the bus that `path` is on. */
export const destinationAt = (path: PagePath, name: string, subscription?: string): PagePath => [
  ...busOf(path),
  'destinations',
  name,
  ...(subscription ? ['subscriptions', subscription] : []),
];

export type Query = Record<string, string | undefined>;

/** An empty value, as from an input left blank, is left out. */
export function searchOf(query: Call['query'] = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}
