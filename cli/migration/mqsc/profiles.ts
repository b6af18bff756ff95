export const isGeneric = (profile: string) => /[*?]/.test(profile);

/** The same profile as one of Busway's patterns, if there is one. */
export function asPattern(profile: string): string | undefined {
  const qualifiers = profile.split('.');
  if (qualifiers.at(-1) === '**') qualifiers.splice(-1, 1, '>');
  return qualifiers.every((one) => one === '*' || !isGeneric(one))
    ? qualifiers.join('.')
    : undefined;
}

/** Goes back only to the last `any`, so no profile takes exponential time. */
function fits(
  pattern: ArrayLike<string>,
  items: ArrayLike<string>,
  any: string,
  fitsOne: (wanted: string, item: string) => boolean,
): boolean {
  let [at, index, star, resume] = [0, 0, -1, 0];
  while (index < items.length) {
    if (pattern[at] === any) [star, resume] = [at++, index];
    else if (at < pattern.length && fitsOne(pattern[at] as string, items[index] as string)) {
      at++;
      index++;
    } else if (star < 0) return false;
    else [at, index] = [star + 1, ++resume];
  }
  while (pattern[at] === any) at++;
  return at === pattern.length;
}

const matches = (profile: string, name: string) =>
  fits(profile.split('.'), name.split('.'), '**', (qualifier, part) =>
    fits(qualifier, part, '*', (wanted, letter) => wanted === '?' || wanted === letter),
  );

/** Returns the search for the names that a generic profile covers. It reads only those with its prefix. */
export function profileSearch(all: Iterable<string>): (profile: string) => string[] {
  const names = [...all].sort();
  const known = new Map<string, string[]>();
  function search(profile: string): string[] {
    // `A.**` covers `A` itself.
    const prefix = profile.slice(0, profile.search(/\.\*\*|[*?]/));
    let [low, high] = [0, names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((names[middle] as string) < prefix) low = middle + 1;
      else high = middle;
    }
    while (names[high]?.startsWith(prefix)) high++;
    return names.slice(low, high).filter((name) => matches(profile, name));
  }
  return (profile) => {
    if (!known.has(profile)) known.set(profile, search(profile));
    return known.get(profile) as string[];
  };
}
