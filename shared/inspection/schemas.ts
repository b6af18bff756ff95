import * as z from 'zod/mini';
import { filter, queuePoint } from '../delivery/schemas.ts';
import { limits } from '../limits.ts';
import { messageId, shownMessage } from '../messages/schemas.ts';
import { presentationQuery } from '../mq/schemas.ts';
import { discardReasons } from '../storage/ledger.ts';
import {
  batch,
  described,
  fields,
  nextPage,
  optional,
  paging,
  text,
} from '../validation/fields.ts';

const point = {
  queuePoint,
  mediationPoint: optional(
    'What waits on this mediation point, instead: NAME@ENGINE.',
    text(2 * limits.nameLength + 1),
  ),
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

export const bulkRequest = fields({
  ...filter,
  ...point,
  ids: optional('Only these messages.', batch(messageId, 'ids', 0)),
  dryRun: optional('Counts, and changes nothing.', z.boolean()),
  cursor: paging.cursor,
});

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
