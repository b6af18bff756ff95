import * as z from 'zod/mini';
import { choice, described, fields, name, optional, time } from '../../validation/fields.ts';
import { journalCursor, nextPage, paging } from '../../validation/paging.ts';

const values = z.record(z.string(), z.unknown());

const auditRecord = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  user: optional('Absent if the caller was not known.', z.string()),
  keyId: z.optional(z.string()),
  sourceIp: z.optional(z.string()),
  action: described(
    "An operation's id, or `authenticate`, `checkTopic`, `checkHop`, `autoCreate` or `replaceFirstKey`.",
    z.string(),
  ),
  bus: z.optional(z.string()),
  resource: optional('The other names in the path.', z.record(z.string(), z.string())),
  outcome: described(
    '`unknown` is a request that died, or is still under way.',
    z.enum(['done', 'failed', 'refused', 'unknown']),
  ),
  code: optional('The error, if it was not done.', z.string()),
  detail: optional('What a refused caller lacked.', z.string()),
  before: optional('The settings that changed, as they were; or all, of what was deleted.', values),
  after: optional('The same as they are now; or all, of what was created.', values),
  criteria: optional('Which messages were meant, or what was to be done with them.', values),
  count: optional(
    'How many messages were purged, redriven or cleared, or were on what was deleted.',
    z.int(),
  ),
  repeats: optional('How many like it this handler has left out since its last record.', z.int()),
});

export const auditQuery = fields({
  since: optional('Only from this time.', time),
  until: optional('Only before this time.', time),
  user: optional('Only this user.', name),
  action: optional('Only this action.', name),
  destination: optional('Only about this destination.', name),
  outcome: z.optional(choice(['done', 'failed', 'refused', 'unknown'])),
  limit: paging.limit,
  cursor: journalCursor,
});

export const auditAnswer = z.object({ records: z.array(auditRecord), cursor: nextPage });

export type AuditRecord = z.output<typeof auditRecord>;
export type AuditQuery = z.output<typeof auditQuery>;
