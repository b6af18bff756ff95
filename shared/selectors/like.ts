const ANY_ONE = 1;
const ANY_RUN = 2;

/** Characters, and the two wildcards. */
export type LikePattern = (string | typeof ANY_ONE | typeof ANY_RUN)[];

/** Undefined if the escape character comes before anything but a wildcard or itself. */
export function parsePattern(text: string, escaper?: string): LikePattern | undefined {
  const pattern: LikePattern = [];
  const characters = text[Symbol.iterator]();
  for (const character of characters) {
    if (character === escaper) {
      const { value: escaped } = characters.next();
      if (escaped !== '%' && escaped !== '_' && escaped !== escaper) return undefined;
      pattern.push(escaped);
    } else {
      pattern.push(character === '%' ? ANY_RUN : character === '_' ? ANY_ONE : character);
    }
  }
  return pattern;
}

function setBit(words: Int32Array, bit: number): void {
  words[bit >> 5] = (words[bit >> 5] as number) | (1 << (bit & 31));
}

const BUCKETS = 128;
/** Odd, and not known in advance, so that no choice of characters always crowds one bucket. */
const SCATTER = (Math.random() * 2 ** 32) | 1;

/** The same with numbers for arrays, and a table for the Map. A selector can run 500 short patterns over 64 KiB. */
function oneWordMatcher(
  advancing: Map<number, Int32Array>,
  [anyCharacter = 0]: Int32Array,
  [staying = 0]: Int32Array,
  matched: number,
): (text: string) => boolean {
  const codes = new Int32Array(BUCKETS).fill(-1);
  const masks = new Int32Array(BUCKETS).fill(anyCharacter);
  function bucketOf(code: number): number {
    let bucket = Math.imul(code, SCATTER) >>> 25;
    while (codes[bucket] !== code && codes[bucket] !== -1) bucket = (bucket + 1) & (BUCKETS - 1);
    return bucket;
  }
  for (const [code, [mask = 0]] of advancing) {
    masks[bucketOf(code)] = mask;
    codes[bucketOf(code)] = code;
  }
  return (text) => {
    let state = 1;
    for (let at = 0; at < text.length && state !== 0; at++) {
      const code = text.codePointAt(at) as number;
      if (code > 0xffff) at++;
      state = ((state << 1) & (masks[bucketOf(code)] as number)) | (state & staying);
    }
    return (state & (1 << matched)) !== 0;
  };
}

/**
 * Reads the text once, with no backtracking. Bit i of the state says that the first i characters of
 * the pattern can be matched by the text so far; all of them advance together, 32 to a word.
 */
export function likeMatcher(pattern: LikePattern): (text: string) => boolean {
  const steps = pattern.filter((part) => part !== ANY_RUN);
  const size = (steps.length >> 5) + 1;
  const staying = new Int32Array(size);
  const anyCharacter = new Int32Array(size);
  let matched = 0;
  for (const part of pattern) {
    if (part === ANY_RUN) setBit(staying, matched);
    else matched++;
    if (part === ANY_ONE) setBit(anyCharacter, matched);
  }
  const advancing = new Map<number, Int32Array>();
  for (const [index, step] of steps.entries()) {
    if (step === ANY_ONE) continue;
    const code = step.codePointAt(0) as number;
    const mask = advancing.get(code) ?? anyCharacter.slice();
    setBit(mask, index + 1);
    advancing.set(code, mask);
  }

  if (size === 1) return oneWordMatcher(advancing, anyCharacter, staying, matched);

  const state = new Int32Array(size);
  return (text) => {
    state.fill(0)[0] = 1;
    for (let at = 0; at < text.length; at++) {
      const code = text.codePointAt(at) as number;
      if (code > 0xffff) at++;
      const mask = advancing.get(code) ?? anyCharacter;
      let carry = 0;
      let alive = 0;
      for (let index = 0; index < size; index++) {
        const word = state[index] as number;
        const next =
          (((word << 1) | carry) & (mask[index] as number)) | (word & (staying[index] as number));
        carry = word >>> 31;
        state[index] = next;
        alive |= next;
      }
      if (alive === 0) return false;
    }
    return ((state[matched >> 5] as number) & (1 << (matched & 31))) !== 0;
  };
}
