import { parseSelector } from '../../shared/api/selectors/parse.ts';
import { quoted } from '../../shared/errors.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../shared/limits.ts';
import { refuse, table } from '../common/outcomes.ts';

/** A bare word, or `key=value`. */
export interface Word {
  text: string;
  /** The text in lower case. */
  key: string;
  value?: string;
}

export function* linesOf(text: string): Generator<{ line: number; text: string }> {
  for (const [index, whole] of text.split('\n').entries()) {
    const content = whole.trim();
    if (content !== '' && content[0] !== '#') yield { line: index + 1, text: content };
  }
}

/** Blanks and commas separate, but not within double quotes. Blanks may surround `=`. */
export function wordsOf(line: string): Word[] {
  const words: Word[] = [];
  let awaiting: Word | undefined;
  for (const [token] of line.matchAll(/"[^"]*"|["=,]|[^\s"=,]+/g)) {
    if (token[0] === '#') break;
    if (token === '"') refuse('A quote is not closed.');
    const text = token[0] === '"' ? token.slice(1, -1) : token;
    const last = words.at(-1);
    if (token === ',') awaiting = undefined;
    else if (token === '=') {
      if (!last || last.value !== undefined) refuse('Expected a name before "=".');
      last.value = '';
      awaiting = last;
    } else if (awaiting) {
      awaiting.value = text;
      awaiting = undefined;
    } else if (last && /^(discard old|reject incoming)$/i.test(`${last.value} ${text}`))
      last.value += text;
    else words.push({ text, key: text.toLowerCase() });
  }
  return words;
}

export const valueIn = (words: Word[], key: string) =>
  words.find((word) => word.key === key)?.value;

function quantity(units: Record<string, number>, bare: number) {
  const factors = table({ '': bare, ...units });
  return (text = '') => {
    const [, digits, unit = ''] = /^(\d+)([a-z]*)$/.exec(text.toLowerCase()) ?? [];
    const factor = digits && factors.get(unit);
    if (factor) return Number(digits) * factor;
    return refuse(
      `${quoted(text)} is not a whole number, alone or with ${Object.keys(units).join(', ')}.`,
    );
  };
}

export const bytesIn = quantity({ kb: 1024, mb: 1024 ** 2, gb: 1024 ** 3 }, 1);
export const millisecondsIn = quantity(
  { msec: 1, sec: SECOND_MS, min: MINUTE_MS, hour: HOUR_MS, day: DAY_MS },
  SECOND_MS,
);

/** EMS allows parentheses around the pattern of LIKE. */
export function selectorIn(words: Word[]): string | undefined {
  const selector = valueIn(words, 'selector')?.replace(
    /'[^']*'|\b(like)\s*\(\s*((?:'[^']*')+)\s*\)/gi,
    (whole, like, pattern) => (like ? `${like} ${pattern}` : whole),
  );
  return selector && parseSelector(selector) ? selector : undefined;
}
