import { useEffect, useState } from 'preact/hooks';
import type { PagePath, Query } from '../api/page-paths.ts';
import { searchOf } from '../api/page-paths.ts';

// The page's path is in the fragment, so the server has only one page to serve.

export const href = (path: PagePath, query?: Query) =>
  `#/${path.map(encodeURIComponent).join('/')}${searchOf(query)}`;

export function go(path: PagePath, query?: Query): void {
  location.hash = href(path, query);
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function currentRoute() {
  const [names = '', search] = location.hash.slice(1).split('?');
  const query: Record<string, string | undefined> = Object.fromEntries(new URLSearchParams(search));
  return { path: names.split('/').filter(Boolean).map(decoded), query };
}

export function useRoute() {
  const [, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return currentRoute();
}
