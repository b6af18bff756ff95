import { matchesPattern } from './name-patterns.ts';

// Profiles, as IBM MQ has them. Of one user's or group's, only the most specific that matches a name
// counts there.

type Grant = { user?: string; group?: string; destination?: string; profile?: true };

export const isGeneric = (profile: string) => /[*?]/.test(profile);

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

export const matchesProfile = (profile: string, name: string) =>
  fits(profile.split('.'), name.split('.'), '**', (qualifier, part) =>
    fits(qualifier, part, '*', (wanted, letter) => wanted === '?' || wanted === letter),
  );

export const matchesGrant = ({ destination = '', profile }: Grant, name: string) =>
  (profile ? matchesProfile : matchesPattern)(destination, name);

const RANKS: Record<string, string> = { '?': '1', '*': '3', '**': '4' };
const END_RANK = '2';

/** Sorts the most specific first. From the left, a character beats `?`, which beats `*`, which beats `**`. */
export function rankOf(profile: string): string {
  if (!isGeneric(profile)) return '';
  return profile.replace(/\*\*|./gs, (part) => RANKS[part] ?? '0') + END_RANK + profile;
}

/** The name or the pattern of a grant, written as a profile. */
export const profileOf = ({ destination = '', profile }: Grant) =>
  profile ? destination : destination.replace(/(^|\.)>$/, '$1**');

/** Of the grants that match one name, those that no profile of their user or group overrides. */
export function prevailing<T extends Grant>(matching: T[]): T[] {
  const profiles = matching.filter(({ profile }) => profile);
  const overrides = (one: Grant, other: Grant) =>
    one.user === other.user &&
    one.group === other.group &&
    rankOf(profileOf(one)) < rankOf(profileOf(other));
  return matching.filter((grant) => !profiles.some((one) => overrides(one, grant)));
}
