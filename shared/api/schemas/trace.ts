import * as z from 'zod/mini';
import { described, fields, optional } from '../../validation/fields.ts';
import { journalCursor, nextPage, paging } from '../../validation/paging.ts';
import { destinationName } from '../values/destination-name.ts';
import { correlationId, messageId } from './messages.ts';

const traceRecord = z.object({
  at: z.iso.datetime(),
  event: z.enum([
    'sent',
    'routed',
    'arrived',
    'mediated',
    'delivered',
    'failed',
    'moved',
    'expired',
    'discarded',
    'acknowledged',
  ]),
  id: described("The message's.", z.string()),
  correlationId: z.optional(z.string()),
  destination: described('Where it happened.', z.string()),
  subscription: z.optional(z.string()),
  topic: z.optional(z.string()),
  user: optional('The caller, unless the broker acted by itself.', z.string()),
  to: optional('Where it went, if the reader may browse that.', destinationName),
  detail: optional('The reason, or the outcome.', z.string()),
  traceparent: z.optional(z.string()),
  body: optional('Under `trace: body`, its first 8,192 characters.', z.string()),
  bodyBase64: z.optional(z.string()),
});

export const traceQuery = fields({
  id: optional('A message id.', messageId),
  correlationId: z.optional(correlationId),
  limit: paging.limit,
  cursor: journalCursor,
}).check(
  z.refine(({ id, correlationId }) => (id === undefined) !== (correlationId === undefined), {
    error: 'Give either "id" or "correlationId".',
  }),
);

export const traceAnswer = z.object({ records: z.array(traceRecord), cursor: nextPage });

export type TraceRecord = z.output<typeof traceRecord>;
export type TraceQuery = z.output<typeof traceQuery>;
