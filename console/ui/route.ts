import { useEffect, useState } from 'preact/hooks';
import { type Place, type Query, searchOf } from '../api/call.ts';

// The page's place is in the fragment, so the server has only one page to serve.

export const href = (place: Place, query?: Query) =>
  `#/${place.map(encodeURIComponent).join('/')}${searchOf(query)}`;

export function go(place: Place, query?: Query): void {
  location.hash = href(place, query);
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function currentRoute() {
  const [path = '', search] = location.hash.slice(1).split('?');
  const query: Record<string, string | undefined> = Object.fromEntries(new URLSearchParams(search));
  return { place: path.split('/').filter(Boolean).map(decoded), query };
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
