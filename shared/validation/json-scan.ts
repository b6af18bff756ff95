import { invalid } from '../errors.ts';
import type { Steps } from '../ports/pace.ts';

// Reads JSON without building it. JSON.parse does not say how a number was written, and it takes
// a second and hundreds of megabytes for a few megabytes of small values.

/** Is told of each value as it ends. `names` says, for each level down to it, where its name starts: -1 in a list. */
type Visit = (start: number, end: number, names: readonly number[]) => void;

const DEEPEST = 10_000;
const VALUES_A_STEP = 10_000;
const FAULT = -1;

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const LIST = 0x5b;
const OBJECT = 0x7b;
/** From an opening bracket to its closing one. */
const CLOSING = 2;

const ESCAPES = new Set(Buffer.from('"\\/bfnrt'));
const UNICODE_ESCAPE = /u[\da-fA-F]{4}/y;
const LITERAL = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

function afterMatch(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : FAULT;
}

function afterSpace(text: string, from: number): number {
  for (let at = from; ; at++) {
    const code = text.charCodeAt(at);
    if (code !== 0x20 && code !== 0x0a && code !== 0x0d && code !== 0x09) return at;
  }
}

function afterString(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at + 1;
    if (code < 0x20) break;
    if (code !== BACKSLASH) continue;
    if (!ESCAPES.has(text.charCodeAt(++at)) && afterMatch(UNICODE_ESCAPE, text, at) < 0) break;
  }
  return FAULT;
}

function afterName(text: string, start: number): number {
  const end = text.charCodeAt(start) === QUOTE ? afterString(text, start) : FAULT;
  const colon = afterSpace(text, end);
  return text.charCodeAt(colon) === COLON ? afterSpace(text, colon + 1) : FAULT;
}

/** Says whether the text is JSON, and refuses what is too deep. It may have visited the values before a fault. */
export function* scanJson(text: string, visit?: Visit): Steps<boolean> {
  const starts: number[] = [];
  const names: number[] = [];
  let at = afterSpace(text, 0);
  /** The bracket that opened the list or object around this place. */
  let around = 0;
  for (let count = 1; starts.length <= DEEPEST; count++) {
    if (count % VALUES_A_STEP === 0) yield;
    if (around === OBJECT) {
      names[names.length - 1] = at;
      at = afterName(text, at);
      if (at === FAULT) return false;
    }
    let start = at;
    const code = text.charCodeAt(at);
    if (code === LIST || code === OBJECT) {
      at = afterSpace(text, at + 1);
      if (text.charCodeAt(at) !== code + CLOSING) {
        starts.push(start);
        names.push(-1);
        around = code;
        continue;
      }
      at++;
    } else at = code === QUOTE ? afterString(text, at) : afterMatch(LITERAL, text, at);
    if (at === FAULT) return false;

    for (;;) {
      visit?.(start, at, names);
      at = afterSpace(text, at);
      if (starts.length === 0) return at === text.length;
      const next = text.charCodeAt(at++);
      if (next === COMMA) break;
      if (next !== around + CLOSING) return false;
      start = starts.pop() as number;
      names.pop();
      around = text.charCodeAt(starts.at(-1) ?? start);
    }
    at = afterSpace(text, at);
  }
  throw invalid(`The JSON is nested more than ${DEEPEST} deep.`);
}

/** The name that starts at a place that `scanJson` gave. */
export function nameAt(text: string, start = -1): string | undefined {
  if (start < 0) return undefined;
  const written = text.slice(start, afterString(text, start));
  return written.includes('\\') ? JSON.parse(written) : written.slice(1, -1);
}

/** JSON without the spaces between its tokens. */
export function withoutSpaces(json: string): string {
  const bytes = Buffer.from(json);
  let length = 0;
  let isInString = false;
  for (let at = 0; at < bytes.length; at++) {
    const code = bytes[at] as number;
    if (code === QUOTE) isInString = !isInString;
    if (isInString || code > 0x20) bytes[length++] = code;
    if (code === BACKSLASH) bytes[length++] = bytes[++at] as number;
  }
  return bytes.toString('utf8', 0, length);
}
