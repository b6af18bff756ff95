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

/** For each UTF-16 unit, its row of masks in the pattern that is being matched, or 0. A Map would be several times slower. */
const rows = new Uint16Array(0x10000);

interface Automaton {
  size: number;
  /** A row of `size` words for any other character, and then one for each of the pattern's own. */
  advancing: Int32Array;
  staying: Int32Array;
  /** The rows of the characters that take two units. */
  wideRows: Map<number, number>;
}

/**
 * Reads the text once, with no backtracking. Bit i of the state says that the first i characters of
 * the pattern can be matched by the text so far; all of them advance together, 32 to a word.
 */
function run({ size, advancing, staying, wideRows }: Automaton, text: string, state: Int32Array) {
  // Most patterns need only the first word, which is quicker outside the array.
  let first = 1;
  const firstStaying = staying[0] as number;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    const isWide = unit >> 10 === 0xd800 >> 10 && (text.codePointAt(at) as number) > 0xffff;
    const row =
      size *
      (isWide ? (wideRows.get(text.codePointAt(at++) as number) ?? 0) : (rows[unit] as number));
    let carry = first >>> 31;
    first = ((first << 1) & (advancing[row] as number)) | (first & firstStaying);
    let alive = first;
    for (let index = 1; index < size; index++) {
      const word = state[index] as number;
      const next =
        (((word << 1) | carry) & (advancing[row + index] as number)) |
        (word & (staying[index] as number));
      carry = word >>> 31;
      state[index] = next;
      alive |= next;
    }
    if (alive === 0) break;
  }
  state[0] = first;
}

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
  const codes = steps.map((step) => (step === ANY_ONE ? undefined : step.codePointAt(0)));
  const own = [...new Set(codes.filter((code) => code !== undefined))];
  const rowOf = new Map(own.map((code, index) => [code, index + 1]));
  const advancing = new Int32Array((own.length + 1) * size);
  for (let row = 0; row <= own.length; row++) advancing.set(anyCharacter, row * size);
  for (const [index, code] of codes.entries())
    if (code !== undefined) setBit(advancing, 32 * size * (rowOf.get(code) as number) + index + 1);

  const automaton = { size, advancing, staying, wideRows: rowOf };
  const narrow = [...rowOf].filter(([code]) => code <= 0xffff);
  const state = new Int32Array(size);
  return (text) => {
    for (const [code, row] of narrow) rows[code] = row;
    run(automaton, text, state.fill(0));
    for (const [code] of narrow) rows[code] = 0;
    return ((state[matched >> 5] as number) & (1 << (matched & 31))) !== 0;
  };
}
