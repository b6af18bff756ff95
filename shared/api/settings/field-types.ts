import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import {
  choice,
  described,
  fields,
  integer,
  name,
  optional,
  pointName,
  text,
  topicText,
} from '../../validation/fields.ts';
import { destinationName, routingPath } from '../values/destination-name.ts';
import { presentation, propertyControls, publishProperties } from '../values/mq-options.ts';
import { contextProperties } from '../values/properties.ts';
import { topicSyntaxes } from '../values/topic-syntax.ts';

const list = <T extends z.ZodMiniType>(item: T, maxLength: number) =>
  z.array(item).check(z.maxLength(maxLength));

const engineNames = z.array(name).check(z.minLength(1), z.maxLength(limits.engines));

/** What a descriptor makes its schema from. */
export const fieldTypes = {
  boolean: z.boolean(),
  integer,
  number: (min: number, max: number) => z.number().check(z.gte(min), z.lte(max)),
  string: z.string(),
  text,
  choice,
  list,
  fields,
  described,
  optional,
  allOptional: <Shape extends z.core.$ZodShape>(shape: Shape) => z.partial(z.object(shape)).shape,

  name,
  nameOrNone: z.union([z.literal(''), name], { error: 'Expected a name, or "" for none.' }),
  queueOrNone: z.union([z.literal(''), destinationName], {
    error: 'Expected the name of a queue, or "" for none.',
  }),
  engineNames,
  oneEngineName: engineNames.check(z.maxLength(1)),
  pointNames: list(pointName, limits.engines),
  transportNames: list(name, 8),
  routingPath,
  topic: topicText,
  topicSyntax: choice(topicSyntaxes),
  contextProperties,
  propertyControl: choice(propertyControls),
  publishProperties: choice(publishProperties),
  presentation,
  apiKey: z.string().check(z.regex(/^[!-~]{1,1024}$/, { error: 'Expected an API key.' })),
};

export type FieldTypes = typeof fieldTypes;
