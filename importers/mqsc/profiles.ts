import { isGeneric, matchesProfile } from '../../shared/api/values/profiles.ts';
import type { Role } from '../../shared/api/values/role-names.ts';

/** What a command does to an authority record. `open` makes one that is missing, with no role. */
export interface RecordEdit {
  verb: 'open' | 'add' | 'remove' | 'delete';
  roles: Role[];
}

/** The same profile as one of Busway's patterns, if there is one. */
export function asPattern(profile: string): string | undefined {
  const qualifiers = profile.split('.');
  if (qualifiers.at(-1) === '**') qualifiers.splice(-1, 1, '>');
  return qualifiers.every((one) => one === '*' || !isGeneric(one))
    ? qualifiers.join('.')
    : undefined;
}

/** What all the names that a profile covers start with. `A.**` covers `A` itself. */
export const prefixOf = (profile: string) => profile.split(/\.\*\*|[*?]/, 1)[0] as string;

/** Returns the search for the names that a generic profile covers. It reads only those with its prefix. */
export function profileSearch(all: Iterable<string>): (profile: string) => string[] {
  const names = [...all].sort();
  const known = new Map<string, string[]>();
  function search(profile: string): string[] {
    const prefix = prefixOf(profile);
    let [low, high] = [0, names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((names[middle] as string) < prefix) low = middle + 1;
      else high = middle;
    }
    while (names[high]?.startsWith(prefix)) high++;
    return names.slice(low, high).filter((name) => matchesProfile(profile, name));
  }
  return (profile) => {
    if (!known.has(profile)) known.set(profile, search(profile));
    return known.get(profile) as string[];
  };
}
