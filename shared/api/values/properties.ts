import * as z from 'zod/mini';
import { BrokerError } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { choice, fields, prepared, text, wellFormed } from '../../validation/fields.ts';
import { faultIn, propertyBytes, propertyTypes } from './property-values.ts';

const scalars = [z.string().check(wellFormed), z.number(), z.boolean()] as const;

const property = z
  .union(
    [...scalars, fields({ type: choice(propertyTypes), value: z.nullable(z.union(scalars)) })],
    {
      error: `Expected a string, number or boolean, or {"type", "value"} with a type of ${propertyTypes.join(', ')}.`,
    },
  )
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

/** The broker adds a few of its own, so what it passes on may have more than a producer's. */
export const storedProperties = z.record(text(limits.nameLength), property);

export const properties = prepared(refuseUnfit, storedProperties);

/** Those in settings, which no request's own limit covers. */
export const contextProperties = properties.check(
  z.refine((all) => propertyBytes(all) <= limits.propertyBytes, {
    error: `The limit is ${limits.propertyBytes} bytes.`,
  }),
);
