import type { Value } from './values.ts';
import { joined, Refusal, textOf } from './values.ts';

interface Item {
  text: string;
  /** The quote or bracket that was around it. */
  opener?: string;
}

const CLOSERS = new Map(Object.entries({ '[': ']', '{': '}', '"': '"', "'": "'" }));

/** Where the quote or bracket at `start` closes, or -1. */
export function closerOf(text: string, start: number): number {
  const opener = text.charAt(start);
  const closer = CLOSERS.get(opener);
  for (let at = start + 1, depth = 1; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === closer && --depth === 0) return at;
    else if (text[at] === opener) depth++;
  }
  return -1;
}

export function requireCloser(text: string, start: number): number {
  const end = closerOf(text, start);
  if (end < 0) throw new Refusal(`A ${text.charAt(start)} is never closed.`);
  return end;
}

export function itemsOf(text: string, word = /\S+/g, openers = '[{"\''): Item[] {
  const items: Item[] = [];
  word.lastIndex = 0;
  for (let found = word.exec(text); found; found = word.exec(text)) {
    const opener = text.charAt(found.index);
    if (!openers.includes(opener)) {
      items.push({ text: found[0] });
      continue;
    }
    const end = requireCloser(text, found.index);
    items.push({ text: text.slice(found.index + 1, end), opener });
    word.lastIndex = end + 1;
  }
  return items;
}

const BETWEEN_COMMAS = /[[{"']|[^\s,]+/g;
/** A flag ends at its `=`, so that a quote or bracket can follow. */
const WORD = /[[{"']|-[a-z]\w*=|\S+/gi;
const FLAG = /^-[a-z]\w*=?$/i;

const isGroup = (item?: Item) => item?.opener === '[' || item?.opener === '{';

/** The rows of `[[a b] [c d]]`, however many brackets are around them. */
export function rowsOf(text: string): string[][] {
  const items = itemsOf(text, new RegExp(BETWEEN_COMMAS));
  if (isGroup(items[0]))
    return items.flatMap((item) => (isGroup(item) ? rowsOf(item.text) : [[item.text]]));
  return items.length > 0 ? [items.map((item) => item.text)] : [];
}

export function bracketed(value: Value): string {
  if (Array.isArray(value)) return `[${joined(value, ' ', bracketed)}]`;
  const text = textOf(value);
  return /\s|^$/.test(text) && !text.startsWith('[') ? `"${text}"` : text;
}

function itemsIn(value: Value): Item[] {
  if (!Array.isArray(value)) {
    const text = textOf(value).trim();
    const inner = /^(\[.*\]|\{.*\})$/s.test(text) ? text.slice(1, -1) : text;
    return itemsOf(inner, /^\s*-\w+\s*,/.test(inner) ? BETWEEN_COMMAS : WORD);
  }
  return value.flatMap((element) => {
    if (Array.isArray(element)) return { text: bracketed(element), opener: '[' };
    const text = textOf(element).trim();
    if (/^\[?\s*-[a-z]/i.test(text)) return itemsIn(text);
    return { text: text.replace(/^"([^"]*)"$/, '$1'), opener: '"' };
  });
}

/** A command's parameters, in any of wsadmin's forms. A flag without a value has the empty one. */
export function parametersOf(value: Value): [name: string, value: string][] {
  const parameters: [string, string[]][] = [];
  for (const { text, opener } of itemsIn(value)) {
    const last = parameters.at(-1);
    if (!opener && FLAG.test(text)) parameters.push([text.replace(/^-|=$/g, ''), []]);
    else if (last) last[1].push(text);
    else if (text)
      throw new Refusal(`Expected a parameter such as -bus before ${text.slice(0, 60)}.`);
  }
  return parameters.map(([name, words]) => [name, words.join(' ').trim()]);
}
