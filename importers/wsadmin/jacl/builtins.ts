import { table } from '../../common/outcomes.ts';
import {
  derivedFrom,
  formatted,
  holdsUnknown,
  isUnknown,
  joined,
  numberOf,
  Refusal,
} from '../script/values.ts';
import { elementsOf, listOf } from './words.ts';

type Builtin = (...words: string[]) => string | number;

const indexIn = ({ length }: { length: number }, index: string) =>
  index.startsWith('end') ? length - 1 + numberOf(index.slice(3) || 0) : numberOf(index);

const rangeOf = <T extends string | string[]>(whole: T, from = '0', to = 'end') =>
  whole.slice(Math.max(0, indexIn(whole, from)), Math.max(0, indexIn(whole, to) + 1)) as T;

const ofText = table<Builtin>({
  toupper: (text = '') => text.toUpperCase(),
  tolower: (text = '') => text.toLowerCase(),
  trim: (text = '') => text.trim(),
  length: (text = '') => text.length,
  equal: (a, b) => Number(a === b),
  compare: (a = '', b = '') => Number(a > b) - Number(a < b),
  first: (part = '', text = '') => text.indexOf(part),
  range: (text = '', from, to) => rangeOf(text, from, to),
});

/** These take an unknown along with the rest. */
const carriers = table<Builtin>({
  list: (...elements) => listOf(elements),
  concat: (...lists) => joined(lists.filter(Boolean), ' ', (list) => list.trim()),
  format: (template = '', ...values) => formatted(template, values),
});

const readers = table<Builtin>({
  lindex: (list = '', ...indexes) =>
    indexes.reduce((inner, index) => {
      const elements = elementsOf(inner);
      return elements[indexIn(elements, index)] ?? '';
    }, list),
  llength: (list = '') => elementsOf(list).length,
  lrange: (list = '', from, to) => listOf(rangeOf(elementsOf(list), from, to)),
  lsearch: (...words) => elementsOf(words.at(-2) ?? '').indexOf(words.at(-1) ?? ''),
  join: (list = '', separator = ' ') => joined(elementsOf(list), separator, String),
  split(text = '', separators = ' \t\n') {
    const cuts = new Set(separators);
    const marked = Array.from(text, (character) => (cuts.has(character) ? '\0' : character));
    return text && listOf(marked.join('').split('\0'));
  },
  string(name = '', ...words) {
    const missing = words.find(holdsUnknown);
    const result = missing ? derivedFrom(missing) : ofText.get(name)?.(...words);
    if (
      result === undefined ||
      (name === 'trim' && words.length > 1) ||
      /^-nocase$/.test(words[0] ?? '')
    )
      throw new Refusal(`The importer does not follow this form of string ${name.slice(0, 60)}.`);
    return result;
  },
});

/** The result of a command that depends only on its words, if it is one of those. */
export function builtin(name: string, words: string[]): string | undefined {
  const missing = readers.has(name) && words.find(isUnknown);
  if (missing) return derivedFrom(missing);
  return (carriers.get(name) ?? readers.get(name))?.(...words).toString();
}
