import * as z from 'zod/mini';
import { queueSettings } from '../destinations/schemas.ts';
import { limits } from '../limits.ts';
import { storedProperties } from '../messages/properties.ts';
import { reliabilities } from '../messages/reliability.ts';
import {
  contentChecks,
  contentFields,
  destinationName,
  exceptionDetails,
  messageId,
} from '../messages/schemas.ts';
import { traceLevels } from '../trace/levels.ts';
import {
  batch,
  choice,
  described,
  editable,
  fields,
  integer,
  name,
  optional,
  picked,
  text,
} from '../validation/fields.ts';

const linkTerms = {
  address: described(
    'The URL of a remote Busway. Left out, the bus is in this deployment.',
    text(2048),
  ),
  apiKey: described(
    'A key of the remote Busway. Never shown.',
    z.string().check(z.regex(/^[!-~]{1,1024}$/, { error: 'Expected an API key.' })),
  ),
  remoteBus: described("What the bus is called where it is. Default: the link's name.", name),
  knownAs: described(
    "What that bus calls this one: the name of its link back. Default: this bus's name.",
    name,
  ),
  paused: described('Whether messages are kept here for now.', z.boolean()),
};

/** What a link has of a queue's settings, for the messages that wait on it. */
export const linkInherits = [
  'description',
  'sendAllowed',
  'maxMessages',
  'maxBytes',
  'flowControlBytes',
  'expirationMs',
  'onExpiry',
  'exceptionDestination',
  'propertyControl',
] as const;

const linkSettings = {
  ...linkTerms,
  ...picked(queueSettings, linkInherits),
  propertyControl: described(
    'Which properties cross.',
    choice(['NONE', 'ALL', 'COMPAT', 'MQ_COMPAT']),
  ),
};

export const linkView = z.object({
  name: described('What this bus calls the other.', z.string()),
  ...linkSettings,
  ...z.partial(z.object(picked(linkTerms, ['address', 'apiKey']))).shape,
  queue: described('The destination to browse, count or purge for what waits.', z.string()),
  state: described(
    'It is down from a failed transmission until one succeeds.',
    z.enum(['up', 'down', 'paused']),
  ),
  reason: optional('Why it is down.', z.string()),
});
export const linkEdit = editable(linkSettings, linkView);

const time = integer(0);

const transmitted = fields({
  sequence: described('Rises from each message of a link to the next.', text(64)),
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

export type LinkView = z.output<typeof linkView>;
export type LinkTerms = Pick<LinkView, keyof typeof linkTerms>;
export type LinkSettings = Pick<LinkView, keyof typeof linkSettings>;
export type Transmission = z.output<typeof transmission>;
