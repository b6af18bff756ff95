import * as z from 'zod/mini';
import { BrokerError } from '../errors.ts';
import { limits } from '../limits.ts';
import { choice, fields, prepared, text, wellFormed } from '../validation/fields.ts';

const integerBits = { byte: 8, short: 16, int: 32, long: 64 } as const;
const types = ['boolean', 'byte', 'short', 'int', 'long', 'float', 'double', 'string'] as const;

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const NOT_FINITE = /^(NaN|-?Infinity)$/;

type Scalar = string | number | boolean;
type Typed = { type: (typeof types)[number]; value: Scalar };

/** JSON has already rounded such a number by the time that it can be looked at. */
const mayBeRounded = (value: Scalar) =>
  typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;

function integerFault(written: string, type: keyof typeof integerBits): string | undefined {
  if (!/^[+-]?\d{1,20}$/.test(written)) return `A ${type} is a whole number.`;
  const value = BigInt(written);
  const bits = integerBits[type];
  return BigInt.asIntN(bits, value) === value ? undefined : `A ${type} has only ${bits} bits.`;
}

function floatingFault(written: string, type: 'float' | 'double'): string | undefined {
  if (NOT_FINITE.test(written)) return undefined;
  if (written.length > 400 || !DECIMAL.test(written)) return `A ${type} is a decimal number.`;
  const value = Number(written);
  const held = type === 'float' ? Math.fround(value) : value;
  const digits = written.replace(/e.*|\D/gi, '').replace(/^0+/, '');
  if (!Number.isFinite(held) || (held === 0 && digits !== '')) return `Out of range for a ${type}.`;
  const precision = Math.min(100, Math.max(1, digits.replace(/0+$/, '').length));
  const kept = Number(held.toPrecision(precision)) === value;
  return kept ? undefined : 'A float cannot hold so many digits. Use a double.';
}

function faultIn(property: Scalar | Typed): string | undefined {
  const { type, value } = typeof property === 'object' ? property : { value: property };
  if (mayBeRounded(value) && type !== 'double' && type !== 'float') {
    return 'JSON cannot carry this number exactly. Write {"type": "long", "value": "…"}, or "double".';
  }
  if (type === undefined) return undefined;
  if (type === 'string') return typeof value === 'string' ? undefined : 'Expected a string.';
  const written = String(value);
  if (type === 'boolean') return /^(true|false)$/.test(written) ? undefined : 'Expected a boolean.';
  return type === 'float' || type === 'double'
    ? floatingFault(written, type)
    : integerFault(written, type);
}

const scalars = [z.string().check(wellFormed), z.number(), z.boolean()] as const;

const property = z
  .union([...scalars, fields({ type: choice(types), value: z.union(scalars) })], {
    error: `Expected a string, number or boolean, or {"type", "value"} with a type of ${types.join(', ')}.`,
  })
  .check((context) => {
    const message = faultIn(context.value);
    if (message) context.issues.push({ code: 'custom', message, input: context.value });
  });

export function refuseUnfit(input: unknown): unknown {
  if (typeof input !== 'object' || input === null) return input;
  // The validator would drop this name without a word.
  if (Object.hasOwn(input, '__proto__')) {
    throw new BrokerError('InvalidRequest', 'A property cannot be named "__proto__".');
  }
  const count = Object.keys(input).length;
  if (count > limits.properties) {
    throw new BrokerError(
      'TooLarge',
      `A message has ${count} properties; the limit is ${limits.properties}.`,
    );
  }
  return input;
}

export const properties = prepared(refuseUnfit, z.record(text(limits.nameLength), property));

/** Those in settings, which no request's own limit covers. */
export const contextProperties = properties.check(
  z.refine((all) => propertyBytes(all) <= limits.propertyBytes, {
    error: `The limit is ${limits.propertyBytes} bytes.`,
  }),
);

export type Properties = z.output<typeof properties>;
export type Property = Properties[string];

export function propertyBytes(all: Properties | undefined): number {
  let bytes = 0;
  for (const name in all) {
    const property = all[name] as Property;
    const value = typeof property === 'object' ? property.value : property;
    bytes += Buffer.byteLength(name) + Buffer.byteLength(String(value));
  }
  return bytes;
}

/** A property as Java would hold it: whole numbers are bigints, and floating ones numbers. */
export function valueOfProperty(property: Property): Scalar | bigint {
  if (typeof property !== 'object') return Number.isInteger(property) ? BigInt(property) : property;
  const { type, value } = property;
  if (type === 'string') return value;
  if (type === 'boolean') return String(value) === 'true';
  if (type === 'double') return Number(value);
  return type === 'float' ? Math.fround(Number(value)) : BigInt(value);
}
