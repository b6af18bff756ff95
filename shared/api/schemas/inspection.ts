import * as z from 'zod/mini';
import { limits } from '../../limits.ts';
import {
  batch,
  described,
  fields,
  integer,
  optional,
  pointName,
  time,
} from '../../validation/fields.ts';
import { nextPage, paging } from '../../validation/paging.ts';
import { destinationName } from '../values/destination-name.ts';
import { discardReasons } from '../values/discard-reasons.ts';
import { presentationQuery } from '../values/mq-options.ts';
import { storedProperties } from '../values/properties.ts';
import { filter, queuePoint } from './delivery.ts';
import { contentChecks, contentFields, messageId, shownMessage } from './messages.ts';

const point = {
  queuePoint,
  mediationPoint: optional('What waits on this mediation point, instead: NAME@ENGINE.', pointName),
};

const depths = z.array(z.object({ name: z.string(), depth: z.int() }));

export const browseQuery = fields({ ...filter, ...point, ...presentationQuery, ...paging });

const browsedMessage = z.object({
  ...shownMessage.shape,
  deliveryCount: described('What the next delivery, or the one in flight, counts as.', z.int()),
  state: z.enum(['waiting', 'inFlight', 'delayed']),
  dueAt: optional('When a delayed message can be delivered.', z.iso.datetime()),
});

export const browseAnswer = z.object({ messages: z.array(browsedMessage), cursor: nextPage });

export const statsAnswer = z.object({
  depth: described('Every message held: waiting, in flight and delayed.', z.int()),
  inFlight: z.int(),
  delayed: z.int(),
  bytes: z.int(),
  oldestAgeMs: described('Since the oldest message that is due was sent; 0 if none.', z.int()),
  points: depths,
  mediationPoints: optional('What waits to be mediated. The other figures leave it out.', depths),
  mediationAgeMs: optional('Since the oldest of those was sent.', z.int()),
  discarded: described('Totals, by reason.', z.partialRecord(z.enum(discardReasons), z.int())),
  estimated: described(
    'True beyond 1,000 chunks, where the figures are from `countedAt`.',
    z.boolean(),
  ),
  countedAt: z.iso.datetime(),
  counting: optional(
    'The first count is still under way, so the figures are too low.',
    z.boolean(),
  ),
});

const bulkFields = {
  ...filter,
  // Elsewhere a blank selector matches everything. Here it would let an unset variable empty a queue.
  selector: optional(
    'A JMS selector, not blank. Only messages that match it count.',
    z.string().check(z.regex(/\S/, { error: 'It is blank. To take every message, leave it out.' })),
  ),
  ids: optional('Only these messages.', batch(messageId, 'ids', 0)),
  dryRun: optional('Counts, and changes nothing.', z.boolean()),
  cursor: paging.cursor,
};

export const bulkRequest = fields({ ...bulkFields, ...point });

export const bulkAnswer = z.object({
  count: described('How many this request dealt with.', z.int()),
  examined: described('How many it looked at, for showing progress.', z.int()),
  skipped: described(
    'Matches that stayed where they were, and why.',
    z.array(z.object({ reason: z.string(), count: z.int() })),
  ),
  cursor: optional('The work is not finished. Repeat the request with this.', z.string()),
});

export type BrowseQuery = z.output<typeof browseQuery>;
export type BrowsedMessage = z.output<typeof browsedMessage>;
export type BrowseAnswer = z.output<typeof browseAnswer>;
export type Stats = z.output<typeof statsAnswer>;
export type BulkRequest = z.output<typeof bulkRequest>;
export type BulkAnswer = z.output<typeof bulkAnswer>;

export const exceptionsQuery = fields({ ...filter, ...presentationQuery, ...paging });

export const exceptionsAnswer = z.object({
  messages: z.array(
    z.object({
      ...browsedMessage.shape,
      queue: described('The exception destination that it is on.', z.string()),
    }),
  ),
  cursor: nextPage,
});

export const exceptionsCountQuery = fields({ ...filter, cursor: paging.cursor });

export const exceptionsCount = z.object({
  count: described('How many this request found.', z.int()),
  cursor: optional('There may be more. Repeat the request with this, and add up.', z.string()),
});

export const exceptionsRequest = fields(bulkFields);

export type ExceptionsQuery = z.output<typeof exceptionsQuery>;
export type DeadLetter = z.output<typeof exceptionsAnswer>['messages'][number];
export type ExceptionsCountQuery = z.output<typeof exceptionsCountQuery>;
export type ExceptionsCount = z.output<typeof exceptionsCount>;
export type ExceptionsRequest = z.output<typeof exceptionsRequest>;

export const dumpQuery = fields({ ...filter, ...point, ...paging });

const dumpedMessage = fields({
  ...z.partial(shownMessage).shape,
  ...contentFields,
  properties: z.optional(storedProperties),
  reverseRoutingPath: z.optional(z.array(destinationName).check(z.maxLength(3 * limits.hops))),
  header: optional(
    'The MQRFH and MQRFH2 that were in front of its body, in base64.',
    z.base64().check(z.maxLength(2 * limits.headerBytes)),
  ),
  isText: optional('`bodyBase64` stands for a text body.', z.boolean()),
  deliveryCount: z.optional(integer(1, 2 ** 31)),
  dueAt: z.optional(time),
}).check(...contentChecks);

export const dumpAnswer = z.object({ messages: z.array(dumpedMessage), cursor: nextPage });

export const loadRequest = fields({
  messages: batch(dumpedMessage, 'messages'),
  after: optional("The previous answer's `position`, which these must follow.", messageId),
});

export const loadAnswer = z.object({ loaded: z.int(), discarded: z.int(), position: messageId });

export type DumpedMessage = z.output<typeof dumpedMessage>;
export type DumpQuery = z.output<typeof dumpQuery>;
export type LoadRequest = z.output<typeof loadRequest>;
export type LoadAnswer = z.output<typeof loadAnswer>;
