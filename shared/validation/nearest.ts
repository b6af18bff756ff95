import { distance } from 'fastest-levenshtein';
import type { Mention } from '../errors.ts';
import { quoted } from '../errors.ts';
import { limits } from '../limits.ts';

function nearestTo(typed: string, candidates: string[]): string | undefined {
  const wanted = typed.slice(0, limits.nameLength).toLowerCase();
  let nearest: string | undefined;
  let least = Math.max(2, wanted.length / 2) + 1;
  for (const candidate of candidates) {
    const edits = distance(wanted, candidate.toLowerCase());
    if (edits < least) [nearest, least] = [candidate, edits];
  }
  return nearest;
}

const question = (name: string) => ` Did you mean ${quoted(name)}?`;

/** For words that anyone may know. A sentence, with its leading space; empty if none is near. */
export function didYouMean(typed: string, candidates: string[]): string {
  const nearest = nearestTo(typed, candidates);
  return nearest === undefined ? '' : question(nearest);
}

/** For stored names. The sentence, and then the nearest candidate or else `remedy`. */
export function suggesting(
  sentence: string,
  typed: string,
  candidates: string[],
  remedy = '',
): string | Mention {
  const name = nearestTo(typed, candidates);
  if (name === undefined) return remedy ? `${sentence} ${remedy}` : sentence;
  return { name, withName: sentence + question(name), withoutName: sentence };
}
