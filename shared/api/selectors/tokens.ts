import { BrokerError, quoted } from '../../errors.ts';

export type Token = { at: number; text: string } & (
  | { kind: 'symbol' | 'identifier' | 'end' }
  | { kind: 'literal'; value: string | bigint | number | boolean }
);

const KEYWORDS = new Set(['NOT', 'AND', 'OR', 'BETWEEN', 'LIKE', 'IN', 'IS', 'NULL', 'ESCAPE']);

const SPACE = /[ \t\f\r\n]+/y;
const STRING = /'(?:[^']|'')*'(?!')/y;
const FLOATING = /(?:(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?[fd]?|\d+(?:e[+-]?\d+[fd]?|[fd]))/iy;
const INTEGER = /(?:0x[\da-f]+|\d+)l?/iy;
const WORD = /[\p{L}\p{Nl}\p{Sc}\p{Pc}][\p{L}\p{Nl}\p{Sc}\p{Pc}\p{Nd}\p{Mn}\p{Mc}]*/uy;
const SYMBOL = /<>|<=|>=|[=<>+\-*/(),]/y;

const HINTS: Record<string, string> = {
  '"': ' Strings take single quotes.',
  '!': ' Write <> or NOT.',
  '&': ' Write AND.',
  '|': ' Write OR.',
  '.': ' A name cannot hold a dot.',
};

/** `at` is an index into the source. The position that a user sees counts characters, from 1. */
export function selectorError(source: string, at: number, message: string): BrokerError {
  const position = [...source.slice(0, at)].length + 1;
  return new BrokerError('InvalidSelector', `At position ${position} of the selector: ${message}`, {
    position,
  });
}

/** As in Java: a leading zero is octal, and hex or octal may set the sign bit. */
function integerValue(text: string): bigint | undefined {
  const digits = text.replace(/l$/i, '');
  if (!/^0./.test(digits)) return BigInt(digits) <= 2n ** 63n ? BigInt(digits) : undefined;
  if (/^0\d*[89]/.test(digits)) return undefined;
  const value = BigInt(/^0x/i.test(digits) ? digits : `0o${digits}`);
  return value < 2n ** 64n ? BigInt.asIntN(64, value) : undefined;
}

function floatingValue(text: string): number | undefined {
  const exact = Number(text.replace(/[fd]$/i, ''));
  const value = /f$/i.test(text) ? Math.fround(exact) : exact;
  const underflows = value === 0 && /^[^e]*[1-9]/i.test(text);
  return Number.isFinite(value) && !underflows ? value : undefined;
}

function wordToken(text: string, at: number): Token {
  // Only ASCII is folded: "ın" would otherwise be IN.
  const upper = /^[a-z]+$/i.test(text) ? text.toUpperCase() : text;
  if (upper === 'TRUE' || upper === 'FALSE') {
    return { kind: 'literal', at, text, value: upper === 'TRUE' };
  }
  return KEYWORDS.has(upper)
    ? { kind: 'symbol', at, text: upper }
    : { kind: 'identifier', at, text };
}

function tokenAt(source: string, at: number): Token {
  const match = (pattern: RegExp) => {
    pattern.lastIndex = at;
    return pattern.exec(source)?.[0];
  };
  const string = match(STRING);
  if (string) {
    return { kind: 'literal', at, text: string, value: string.slice(1, -1).replaceAll("''", "'") };
  }
  const floating = match(FLOATING);
  const number = floating ?? match(INTEGER);
  if (number) {
    const value = floating ? floatingValue(number) : integerValue(number);
    if (value !== undefined) return { kind: 'literal', at, text: number, value };
    throw selectorError(source, at, `${quoted(number)} is out of range, or is not octal.`);
  }
  const word = match(WORD);
  if (word) return wordToken(word, at);
  const symbol = match(SYMBOL);
  if (symbol) return { kind: 'symbol', at, text: symbol };

  const [character = ''] = source.slice(at, at + 2);
  if (character === "'") throw selectorError(source, at, 'This string is never closed.');
  throw selectorError(source, at, `Unexpected ${quoted(character)}.${HINTS[character] ?? ''}`);
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; ; ) {
    SPACE.lastIndex = at;
    if (SPACE.test(source)) at = SPACE.lastIndex;
    if (at === source.length) return [...tokens, { kind: 'end', at, text: '' }];
    const token = tokenAt(source, at);
    tokens.push(token);
    at += token.text.length;
  }
}
