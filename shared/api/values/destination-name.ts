import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import { fields, name } from '../../validation/fields.ts';

export const destinationName = z.union([name, fields({ bus: name, destination: name })], {
  error: 'Expected the name of a destination, or {"bus", "destination"}.',
});

export const routingPath = z
  .array(destinationName)
  .check(z.maxLength(limits.hops, { error: `A path has at most ${limits.hops} hops.` }));
