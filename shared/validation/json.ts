import { BrokerError, invalid, quoted } from '../errors.ts';
import { atOnce, type Steps } from '../ports/pace.ts';
import { nameAt, scanJson } from './json-scan.ts';

/** The fields that hold typed properties by name. */
const PROPERTY_FIELDS = ['properties', 'contextProperties', 'context'];

/** Each is beyond any valid request, in which a list has 1,000 items and a typed property 3 values. */
const MOST_PARTS = 5000;
const MOST_VALUES = 750_000;

const DEEPEST_DENSE = 16;

/** So many values are parsed, validated or refused quickly. No message, and no settings, have as many. */
export const MOST_AT_ONCE = 25_000;

/** Whether a text may hold more values than that. It counts inside strings too, which is quicker. */
export function isDense(text: string): boolean {
  if (text.length < MOST_AT_ONCE) return false;
  let marks = 0;
  for (const mark of ',[{') {
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1))
      if (++marks > MOST_AT_ONCE) return true;
  }
  return false;
}

/**
 * A field's number that may be whole although it has a fraction or an exponent. JSON inside a body
 * does not match, since its quotes are escaped.
 */
const MAY_BE_WHOLE = /"(?<![^\\]\\")\s*:\s*-?\d(?:[\d.]{16}|[\d.]{0,15}e|\d{0,15}\.0+(?!\d))/i;

function isWhole(literal: string): boolean {
  const [, whole = '', fraction = '', exponent = 0] =
    /(\d+)\.?(\d*)(?:e(.+))?/i.exec(literal) ?? [];
  return !/[1-9]/.test((whole + fraction).slice(Math.max(0, whole.length + Number(exponent))));
}

const tooMany = (what: string) =>
  new BrokerError('TooLarge', `The JSON holds more than ${what}. Split it.`);

/** A double that JSON would show as a whole number, and so as a long. */
export const wholeDouble = (value: number) =>
  ({ type: 'double', value: Object.is(value, -0) ? '-0' : value }) as const;

/** Counts the values before any is built, and writes out the type of each property that is a whole double. */
function* checked(text: string, isProperties: boolean): Steps<{ typed: string; values: number }> {
  const pieces: string[] = [];
  const parts: number[] = [];
  let copied = 0;
  let scanned = 0;
  let values = 0;
  const mostValues = isProperties ? MOST_PARTS : MOST_VALUES;
  const holdsProperties = (names: readonly number[], depth: number) =>
    depth < 0
      ? depth === -1 && isProperties
      : PROPERTY_FIELDS.includes(nameAt(text, names[depth]) ?? '');

  const isJson = yield* scanJson(text, (start, end, names) => {
    scanned = end;
    const depth = names.length;
    parts[depth + 1] = 0;
    parts[depth] = (parts[depth] ?? 0) + 1;
    if (parts[depth] > MOST_PARTS) throw tooMany(`${MOST_PARTS} items in one list or object`);
    if (++values > mostValues) throw tooMany(`${mostValues} values`);

    if (end - start < 3 || !'-0123456789'.includes(text[start] as string)) return;
    const literal = text.slice(start, end);
    if (!/[.e]/i.test(literal) || !Number.isInteger(Number(literal))) return;
    if (!isWhole(literal))
      throw invalid(`JSON cannot carry ${quoted(literal)} exactly. Send it as a string.`);
    // A property can itself be named "properties", and its value then has a type already.
    if (!holdsProperties(names, depth - 2) || holdsProperties(names, depth - 3)) return;
    pieces.push(text.slice(copied, start), JSON.stringify(wholeDouble(Number(literal))));
    copied = end;
  });
  // JSON.parse says where the fault is, but it would first build all that comes before it.
  if (!isJson && values > MOST_AT_ONCE)
    throw invalid(`The text is not JSON after character ${scanned}.`);
  return { typed: isJson ? pieces.join('') + text.slice(copied) : text, values };
}

function* parseInPieces(text: string, depth: number): Steps<unknown> {
  yield;
  if (!/^[[{]/.test(text) || !isDense(text)) return JSON.parse(text);
  if (depth === DEEPEST_DENSE) throw invalid(`The JSON is nested more than ${depth} deep.`);
  const entries: [string | undefined, unknown][] = [];
  for (const [name, part] of (yield* partsOf(text)) ?? [])
    entries.push([name, yield* parseInPieces(part, depth + 1)]);
  return text.startsWith('[') ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/**
 * Parses a request. A property that is written with a fraction or an exponent is a double, even if it
 * is whole. A fraction that would be rounded to a whole number is refused.
 */
export function* parseJsonInSteps(
  text: string,
  dense: boolean,
  subject = 'The body',
  isProperties = false,
): Steps<unknown> {
  const { typed, values } =
    dense || MAY_BE_WHOLE.test(text)
      ? yield* checked(text, isProperties)
      : { typed: text, values: 0 };
  if (values > MOST_AT_ONCE) return yield* parseInPieces(typed.trim(), 0);
  try {
    return JSON.parse(typed);
  } catch (error) {
    throw invalid(`${subject} is not JSON: ${(error as Error).message}.`);
  }
}

export const parseJson = (text: string, subject?: string) =>
  atOnce(parseJsonInSteps(text, isDense(text), subject));

/** For a text that is the properties alone. */
export const parseProperties = (text: string, subject = 'properties: This') =>
  atOnce(parseJsonInSteps(text, isDense(text), subject, true));

type Part = [name: string | undefined, text: string];

/** The texts of a list's items or an object's fields, as they are written. Nothing if it is not JSON. */
export function* partsOf(text: string): Steps<Part[] | undefined> {
  const parts: Part[] = [];
  const isJson = yield* scanJson(text, (start, end, names) => {
    if (names.length !== 1) return;
    if (parts.push([nameAt(text, names[0]), text.slice(start, end)]) > MOST_PARTS)
      throw tooMany(`${MOST_PARTS} items in one list or object`);
  });
  return isJson ? parts : undefined;
}
