import * as z from 'zod/mini';
import { BrokerError, quoted } from '../errors.ts';
import { limits } from '../limits.ts';
import { didYouMean } from './nearest.ts';

/** Not `z.describe`: that is a check, which zod's compiler does not know. */
function describe<T extends z.ZodMiniType>(about: string, own: T): T {
  z.globalRegistry.add(own, { description: about });
  return own;
}

export const described = <T extends z.ZodMiniType>(about: string, schema: T) =>
  describe(about, schema.clone());

export const optional = <T extends z.ZodMiniType>(about: string, schema: T) =>
  describe(about, z.optional(schema));

/** Says why a field that is known elsewhere does not belong here. */
type Misplaced = (field: string) => string | undefined;

/** An object that refuses an unknown field, and suggests the nearest known one. */
export function fields<Shape extends z.core.$ZodShape>(shape: Shape, misplaced?: Misplaced) {
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const [key = ''] = issue.keys;
      return (
        misplaced?.(key) ?? `Unknown field ${quoted(key)}.${didYouMean(key, Object.keys(shape))}`
      );
    },
  });
}

export function integer(min: number, max = Number.MAX_SAFE_INTEGER) {
  const error = `Expected a whole number from ${min} to ${max}.`;
  return z.int({ error }).check(z.gte(min, { error }), z.lte(max, { error }));
}

/** UTF-8 cannot carry half of a surrogate pair, so storing one would change the text. */
export const wellFormed = z.refine<string>((value) => value.isWellFormed(), {
  error: 'The text holds an unpaired surrogate, which UTF-8 cannot carry.',
});

export function text(maxLength: number, minLength = 1) {
  const error = `Expected ${minLength} to ${maxLength} characters.`;
  return z
    .string()
    .check(z.minLength(minLength, { error }), z.maxLength(maxLength, { error }), wellFormed);
}

export const time = z.iso.datetime({
  offset: true,
  error: 'Expected a time such as 2027-01-31T12:00:00Z.',
});

export const name = text(limits.nameLength).check(
  z.refine((value) => !/\p{Cc}|^\s|\s$|^\.\.?$/u.test(value), {
    error: 'A name has no control characters, no space at either end, and is not "." or "..".',
  }),
);

/** A topic, or a pattern of topics. The empty one is the root. */
export const topicText = text(limits.topicLength, 0);

/** NAME@ENGINE. */
export const pointName = text(2 * limits.nameLength + 1);

export const description = described(
  'Free text, for administrators.',
  text(limits.headerLength, 0),
);

/** Lets `prepare` see a value first, while callers' types still show what the schema takes. */
export function prepared<T extends z.ZodMiniType>(prepare: (input: unknown) => unknown, schema: T) {
  return z.pipe(z.transform(prepare), schema) as z.ZodMiniType<z.output<T>, z.input<T>>;
}

/** An enumeration, accepted in any letter case. */
export function choice<const Option extends string>(options: readonly [Option, ...Option[]]) {
  const canonical = new Map(options.map((option) => [option.toLowerCase(), option]));
  return prepared(
    (input) => (typeof input === 'string' ? (canonical.get(input.toLowerCase()) ?? input) : input),
    z.enum(options),
  );
}

/** A list whose length is checked before its items, so that an overlong one is refused quickly. */
export function batch<T extends z.ZodMiniType>(item: T, noun: string, minLength = 1) {
  const max = limits.batchMessages;
  return prepared(
    (input) => {
      if (Array.isArray(input) && input.length > max) {
        throw new BrokerError(
          'TooLarge',
          `The request holds ${input.length} ${noun}; the limit is ${max}. Split it.`,
        );
      }
      return input;
    },
    z.array(item).check(z.minLength(minLength), z.maxLength(max)),
  );
}

/** A value in a query string: read as JSON, and otherwise left for the schema to refuse. */
export function fromQuery<T extends z.ZodMiniType>(schema: T) {
  return prepared((input) => {
    try {
      return JSON.parse(String(input));
    } catch {
      return input;
    }
  }, schema);
}

type Clearable<Shape extends Record<string, z.ZodMiniType>> = {
  [Name in keyof Shape]: z.ZodMiniOptional<z.ZodMiniNullable<Shape[Name]>>;
};

/**
 * The body of a `PUT` or `PATCH`: any of the settings, where null clears one. The other fields of
 * the view are accepted too, so that what was shown can be sent back.
 */
export function editable<
  Settings extends Record<string, z.ZodMiniType>,
  View extends Record<string, z.ZodMiniType>,
>(settings: Settings, view: { shape: View }, misplaced?: Misplaced) {
  const entries = Object.entries({ ...view.shape, ...settings });
  const shape = entries.map(([name, schema]) => [name, z.optional(z.nullable(schema))]);
  return fields(
    Object.fromEntries(shape) as Clearable<Omit<View, keyof Settings> & Settings>,
    misplaced,
  );
}
