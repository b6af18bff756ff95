import { table } from '../../common/outcomes.ts';
import type { Value } from '../script/values.ts';
import {
  checkLength,
  derivedFrom,
  formatted,
  holdsUnknown,
  isUnknown,
  joined,
  known,
  numberOf,
  operators,
  Raised,
  Refusal,
  textOf,
} from '../script/values.ts';
import { unfollowed } from './syntax.ts';

/** Only `%` tells a tuple from a list. */
const tuples = new WeakSet<Value[]>();

export function tupleOf(items: Value[]): Value[] {
  tuples.add(items);
  return items;
}

export function membersOf(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  if (value instanceof Map) return [...value.keys()];
  if (typeof value === 'string') return [...known(value)];
  throw new Refusal(`${textOf(value)} is not a list.`);
}

export function isTrue(value: Value): boolean {
  return typeof value === 'object' && value ? membersOf(value).length > 0 : Boolean(known(value));
}

function range(...bounds: Value[]): Value[] {
  const [from = 0, to = 0, step = 1] = (bounds.length === 1 ? [0, ...bounds] : bounds).map(
    numberOf,
  );
  const length = Math.max(0, Math.ceil((to - from) / step));
  checkLength(length);
  return Array.from({ length }, (_, index) => from + index * step);
}

const sorted = (items: Value[]) => items.sort((a, b) => (operators.get('<')?.(a, b) ? -1 : 1));

export const functions = table<(...values: Value[]) => Value>({
  str: (value = '') => textOf(value),
  int: (value = 0) => Math.trunc(numberOf(value)),
  len: (value = null) => (Array.isArray(value) ? value : membersOf(value)).length,
  list: (value = []) => [...membersOf(value)],
  tuple: (value = []) => tupleOf([...membersOf(value)]),
  sorted: (value = null) => sorted([...membersOf(value)]),
  enumerate: (value = null) => membersOf(value).map((item, index) => tupleOf([index, item])),
  zip: (a = null, b = null) => {
    const others = membersOf(b);
    return membersOf(a)
      .slice(0, others.length)
      .map((item, index) => tupleOf([item, others[index] ?? null]));
  },
  range,
  xrange: range,
});

function stripped(text: string, characters: Value, left: boolean, right: boolean): string {
  const drops = new Set(characters === null ? ' \t\r\n' : textOf(characters));
  let [from, to] = [0, text.length];
  while (left && from < to && drops.has(text.charAt(from))) from++;
  while (right && from < to && drops.has(text.charAt(to - 1))) to--;
  return text.slice(from, to);
}

function split(text: string, separator: Value, most: Value): string[] {
  const parts = separator === null ? (text.match(/\S+/g) ?? []) : text.split(textOf(separator));
  if (most === null || numberOf(most) < 0 || parts.length <= numberOf(most)) return parts;
  const rest = parts.splice(numberOf(most));
  return [...parts, rest.join(textOf(separator ?? ' '))];
}

const choicesIn = (value: Value) => [value].flat().map((one) => textOf(known(one)));

type Method<T> = (self: T, a: Value, b: Value) => Value;

const ofText = table<Method<string>>({
  upper: (text) => text.toUpperCase(),
  lower: (text) => text.toLowerCase(),
  strip: (text, characters) => stripped(text, characters, true, true),
  lstrip: (text, characters) => stripped(text, characters, true, false),
  rstrip: (text, characters) => stripped(text, characters, false, true),
  split,
  splitlines: (text) => (text ? text.replace(/\n$/, '').split('\n') : []),
  join: (text, items) => joined(membersOf(items), text, textOf),
  replace: (text, from, to) => joined(text.split(textOf(from)), textOf(to), String),
  startswith: (text, start) => Number(choicesIn(start).some((one) => text.startsWith(one))),
  endswith: (text, end) => Number(choicesIn(end).some((one) => text.endsWith(one))),
  find: (text, part) => text.indexOf(textOf(part)),
  zfill: (text, width) => text.padStart(Math.min(numberOf(width), 1000), '0'),
});

const ofList = table<Method<Value[]>>({
  append: (list, item) => list.push(item) && null,
  extend(list, items) {
    checkLength(list.length + membersOf(items).length);
    for (const item of [...membersOf(items)]) list.push(item);
    return null;
  },
  sort: (list) => sorted(list) && null,
});

const ofDictionary = table<Method<Map<Value, Value>>>({
  keys: (map) => [...map.keys()],
  values: (map) => [...map.values()],
  items: (map) => [...map].map(tupleOf),
  get: (map, key, fallback) => (map.has(key) ? (map.get(key) ?? null) : fallback),
  has_key: (map, key) => Number(map.has(key)),
});

function withFields(template: string, values: Value[], named: Map<string, Value>): string {
  let next = 0;
  return joined(template.split(/(\{\w*\})/).entries(), '', ([index, part]) => {
    if (index % 2 === 0) return part;
    const key = part.slice(1, -1);
    const value = named.get(key) ?? values[key ? Number(key) : next++];
    if (value === undefined) throw new Refusal(`The format has no value for ${part}.`);
    return textOf(value);
  });
}

export function callMethod(self: Value, name: string, values: Value[], named: Map<string, Value>) {
  if (name === 'format' && typeof self === 'string') return withFields(self, values, named);
  const [a = null, b = null] = values;
  const missing = name === 'append' ? undefined : [self, a, b].find(holdsUnknown);
  if (missing && !Array.isArray(self)) return derivedFrom(missing);
  let result: Value | undefined;
  if (typeof self === 'string') {
    const method = ofText.get(name);
    // A count or a start that is passed over would give another name than WebSphere got.
    if (method && values.length >= method.length) throw unfollowed(`this form of ${name}`);
    result = method?.(self, a, b);
  } else if (Array.isArray(self)) result = ofList.get(name)?.(self, a, b);
  else if (self instanceof Map) result = ofDictionary.get(name)?.(self, a, b);
  if (result === undefined) throw unfollowed(`the method ${name}`);
  return result;
}

export function itemOf(from: Value, key: Value): Value {
  const missing = [from, key].find(holdsUnknown);
  if (missing) return derivedFrom(missing);
  const item = from instanceof Map ? from.get(key) : membersOf(from).at(numberOf(key));
  if (item === undefined) throw new Raised(`There is no item ${textOf(key).slice(0, 60)}.`);
  return item;
}

export function sliceOf(from: Value, bounds: Value[]): Value {
  const missing = [from, ...bounds].find(holdsUnknown);
  if (missing) return derivedFrom(missing);
  const [start, end] = bounds.map((bound) => (bound === null ? undefined : numberOf(bound)));
  return (typeof from === 'string' ? from : membersOf(from)).slice(start, end);
}

const SYNONYMS = new Map(Object.entries({ '<>': '!=', is: '==', 'is not': '!=', '//': '/' }));

export function operate(operator: string, a: Value, b: Value): Value {
  if (operator === '+' && typeof a === 'string' && typeof b === 'string') return a + b;
  if (operator === '+' && Array.isArray(a) && Array.isArray(b)) return a.concat(b);
  if (operator === '%' && typeof a === 'string' && !isUnknown(a))
    return formatted(a, Array.isArray(b) && tuples.has(b) ? b : [b]);
  const missing = [a, b].find(holdsUnknown);
  if (missing) return derivedFrom(missing);
  if (operator === '*' && typeof a === 'string') {
    checkLength(a.length * numberOf(b));
    return a.repeat(Math.max(0, numberOf(b)));
  }
  if (operator === 'in' || operator === 'not in') {
    const isIn = typeof b === 'string' ? b.includes(textOf(a)) : membersOf(b).includes(a);
    return Number(isIn === (operator === 'in'));
  }
  const result = operators.get(SYNONYMS.get(operator) ?? operator)?.(a, b);
  if (result === undefined) throw unfollowed(`the operator ${operator}`);
  return result;
}
