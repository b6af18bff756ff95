import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import { batch, described, fields, integer, name, text } from '../../validation/fields.ts';
import { destinationName } from '../values/destination-name.ts';
import { storedProperties } from '../values/properties.ts';
import { reliabilities } from '../values/reliability.ts';
import { traceLevels } from '../values/trace-levels.ts';
import { contentChecks, contentFields, exceptionDetails, messageId } from './messages.ts';

// What one broker's link sends to another.

const time = integer(0);

const transmitted = fields({
  sequence: described(
    'Rises from each message of a link to the next. What follows a dot tells copies with one id apart.',
    text(64),
  ),
  destination: name,
  message: fields({
    ...contentFields,
    reverseRoutingPath: z.optional(z.array(destinationName).check(z.maxLength(3 * limits.hops))),
    properties: z.optional(storedProperties),
    header: z.optional(z.base64().check(z.maxLength(2 * limits.headerBytes))),
    id: messageId,
    retain: z.optional(z.boolean()),
    exception: z.optional(exceptionDetails),
  }).check(...contentChecks),
  isText: described('Whether `bodyBase64` stands for a text body.', z.boolean()),
  priority: integer(0, 9),
  reliability: z.enum(reliabilities),
  sentAt: time,
  expiresAt: time,
  dueAt: time,
  hops: integer(0, 1000),
  trace: z.optional(integer(0, traceLevels.length - 1)),
});

export const transmission = fields({
  stream: described("The sending link's uuid.", text(64)),
  messages: batch(transmitted, 'messages'),
});

export const transmissionAnswer = z.object({
  received: described('How many are now here, or were already.', z.int()),
});

export type Transmission = z.output<typeof transmission>;
