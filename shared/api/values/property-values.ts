const integerBits = { byte: 8, short: 16, int: 32, long: 64 } as const;
export const propertyTypes = [
  'boolean',
  'byte',
  'short',
  'int',
  'long',
  'float',
  'double',
  'string',
  'bytes',
] as const;

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const NOT_FINITE = /^(NaN|-?Infinity)$/;

type Scalar = string | number | boolean;
/** Bytes are in hex. Only a string can be null. */
type Typed = { type: (typeof propertyTypes)[number]; value: Scalar | null };

export type Property = Scalar | Typed;
export type Properties = Record<string, Property>;

/** JSON has already rounded such a number by the time that it can be looked at. */
const mayBeRounded = (value: Scalar | null) =>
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

export function faultIn(property: Property): string | undefined {
  const { type, value } = typeof property === 'object' ? property : { value: property };
  if (mayBeRounded(value) && type !== 'double' && type !== 'float') {
    return 'JSON cannot carry this number exactly. Write {"type": "long", "value": "…"}, or "double".';
  }
  if (type === undefined) return undefined;
  if (type === 'string')
    return typeof value === 'string' || value === null ? undefined : 'Expected a string.';
  if (type === 'bytes')
    return typeof value === 'string' && value.length % 2 === 0 && /^[\da-f]*$/i.test(value)
      ? undefined
      : 'Expected two hex digits for each byte.';
  const written = String(value);
  if (type === 'boolean') return /^(true|false)$/.test(written) ? undefined : 'Expected a boolean.';
  return type === 'float' || type === 'double'
    ? floatingFault(written, type)
    : integerFault(written, type);
}

export function propertyBytes(all: Properties | undefined): number {
  let bytes = 0;
  for (const name in all) {
    const property = all[name] as Property;
    const value = typeof property === 'object' ? property.value : property;
    bytes += Buffer.byteLength(name) + Buffer.byteLength(String(value));
  }
  return bytes;
}

/** A property as Java would hold it: whole numbers are bigints, and floating ones numbers. A selector cannot compare bytes. */
export function valueOfProperty(property: Property): Scalar | bigint | undefined {
  if (typeof property !== 'object') return Number.isInteger(property) ? BigInt(property) : property;
  const { type, value } = property;
  if (value === null || type === 'bytes') return undefined;
  if (type === 'string') return value;
  if (type === 'boolean') return String(value) === 'true';
  if (type === 'double') return Number(value);
  return type === 'float' ? Math.fround(Number(value)) : BigInt(value);
}

export function typedProperty(property: Property): Typed {
  if (typeof property === 'object') return property;
  if (typeof property === 'number')
    return { type: Number.isInteger(property) ? 'long' : 'double', value: property };
  return { type: typeof property === 'string' ? 'string' : 'boolean', value: property };
}

/** As a plain JSON value, where that says the same. */
export function plainProperty({ type, value }: Typed): Property {
  if (type === 'boolean') return String(value) === 'true';
  if (type === 'string' || type === 'bytes' || type === 'float')
    return type === 'string' && value !== null ? value : { type, value };
  const number = Number(value);
  if (type === 'double')
    return Number.isFinite(number) && !Number.isInteger(number) ? number : { type, value };
  if (!Number.isSafeInteger(number)) return { type, value };
  return type === 'long' ? number || 0 : { type, value: number || 0 };
}
