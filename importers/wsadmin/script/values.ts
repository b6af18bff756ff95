import { BrokerError } from '../../../shared/errors.ts';

export type Value = string | number | null | Value[] | Map<Value, Value>;

/** A statement that cannot be read, or that WebSphere would refuse. */
export class Refusal extends Error {}

/** What scripts provoke and catch on purpose, such as showing a queue to learn whether it exists. */
export class Raised extends Refusal {}

export const isRefusal = (error: unknown): error is Error =>
  error instanceof Refusal || error instanceof BrokerError;

// What only WebSphere could tell is a mark inside text, between two Unicode noncharacters. So it survives
// concatenation, and fails only the argument that it ends up in.
const MARK = /\uFDD0([\w.:]*)(\??)\uFDD1/;

export const unknown = (variable = '') => `\uFDD0${variable}\uFDD1`;

export const holdsUnknown = (value: Value): value is `\uFDD0${string}` =>
  typeof value === 'string' && MARK.test(value);

export const isUnknown = (value: Value): value is `\uFDD0${string}` =>
  typeof value === 'string' && MARK.exec(value)?.[0] === value;

const variableIn = (value: string) => MARK.exec(value)?.[1] ?? '';

/** What is worked out from an unknown. The variable that it is put in is a better one to ask for. */
export const derivedFrom = (value: string) => unknown(`${variableIn(value)}?`);

export function namedAs(variable: string, value: Value): Value {
  const [, name, isDerived] = (isUnknown(value) && MARK.exec(value)) || [];
  return name === '' || isDerived ? unknown(variable) : value;
}

export function howToSupply(value: string): string {
  const variable = variableIn(value);
  return variable
    ? `The script does not say what ${variable} is. Supply it with --var ${variable}=VALUE.`
    : 'This needs a live WebSphere. Put the lookup in a variable, and supply that with --var NAME=VALUE.';
}

export function known<T extends Value>(value: T): T {
  if (holdsUnknown(value)) throw new Refusal(howToSupply(value));
  return value;
}

export const readable = (text: string) =>
  text.replace(new RegExp(MARK, 'g'), (_, name) => `<${name || 'unknown'}>`);

const MAX_LENGTH = 4_000_000;

export function checkLength(length: number): void {
  if (length > MAX_LENGTH)
    throw new Refusal(
      `A value grows beyond ${MAX_LENGTH} characters or items, which is the limit.`,
    );
}

/** Stops at the limit, since a short list can hold the same long value many times. */
export function joined<T>(items: Iterable<T>, separator: string, show: (item: T) => string) {
  let text: string | undefined;
  for (const item of items) {
    text = text === undefined ? show(item) : text + separator + show(item);
    checkLength(text.length);
  }
  return text ?? '';
}

const literalOf = (value: Value) => (typeof value === 'string' ? `'${value}'` : textOf(value));

export function textOf(value: Value): string {
  if (Array.isArray(value)) return `[${joined(value, ', ', literalOf)}]`;
  if (value instanceof Map)
    return `{${joined(value, ', ', ([key, item]) => `${literalOf(key)}: ${literalOf(item)}`)}}`;
  return String(value ?? 'None');
}

export function numberOf(value: Value): number {
  const number = Number(textOf(known(value)).trim() || Number.NaN);
  if (Number.isNaN(number)) throw new Refusal(`Expected a number: ${textOf(value).slice(0, 60)}`);
  return number;
}

const ESCAPES = new Map(Object.entries({ n: '\n', t: '\t', r: '\r' }));

export const escaped = (character: string) => ESCAPES.get(character) ?? character;

/** The `%` of Jython, and the `format` of Jacl. */
export function formatted(template: string, values: Value[]): string {
  let next = 0;
  let length = template.length;
  const FIELD = /%(?:\((\w+)\))?([-0]?)(\d{0,3})([sdir%])/g;
  return template.replace(FIELD, (_, key, flag, width, kind) => {
    if (kind === '%') return '%';
    const value = key && values[0] instanceof Map ? values[0].get(key) : values[next++];
    if (value === undefined) throw new Refusal('The format has more fields than values.');
    const text = kind === 'r' ? literalOf(value) : textOf(value);
    length += text.length + Number(width);
    checkLength(length);
    return flag === '-' ? text.padEnd(Number(width)) : text.padStart(Number(width), flag || ' ');
  });
}

type Operator = (a: Value, b: Value) => number;

const order = (a: Value, b: Value) =>
  typeof a === 'number' && typeof b === 'number' ? a - b : textOf(a) < textOf(b) ? -1 : 1;
const compare = (a: Value, b: Value) =>
  typeof a === typeof b && textOf(a) === textOf(b) ? 0 : order(a, b) || 1;

function divisor(value: Value): number {
  if (numberOf(value) === 0) throw new Refusal('This divides by zero.');
  return numberOf(value);
}

/** What both languages have. Truth is 1 or 0 in both. */
export const operators = new Map(
  Object.entries<Operator>({
    '==': (a, b) => Number(compare(a, b) === 0),
    '!=': (a, b) => Number(compare(a, b) !== 0),
    '<': (a, b) => Number(compare(a, b) < 0),
    '<=': (a, b) => Number(compare(a, b) <= 0),
    '>': (a, b) => Number(compare(a, b) > 0),
    '>=': (a, b) => Number(compare(a, b) >= 0),
    '+': (a, b) => numberOf(a) + numberOf(b),
    '-': (a, b) => numberOf(a) - numberOf(b),
    '*': (a, b) => numberOf(a) * numberOf(b),
    '/': (a, b) => Math.floor(numberOf(a) / divisor(b)),
    // In both languages the result has the divisor's sign.
    '%': (a, b) => ((numberOf(a) % divisor(b)) + divisor(b)) % divisor(b),
  }),
);
