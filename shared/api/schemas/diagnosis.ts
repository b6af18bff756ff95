import * as z from 'zod/mini';
import { described, fields, optional } from '../../validation/fields.ts';
import { messageId } from './messages.ts';

/** `stopped`: messages do not move until somebody acts. */
export const severityOf = {
  receiveClosed: 'stopped',
  sendClosed: 'stopped',
  engineStopped: 'stopped',
  mediationStopped: 'stopped',
  mediationFailing: 'stopped',
  linkPaused: 'stopped',
  linkDown: 'stopped',
  pushUnreachable: 'stopped',
  pushTargetDown: 'stopped',
  blocked: 'stopped',
  full: 'stopped',
  subscriberFull: 'stopped',
  pathBroken: 'stopped',
  pointClosed: 'warning',
  nearlyFull: 'warning',
  failing: 'warning',
  silentConsumer: 'warning',
  discarding: 'warning',
  copiesWithheld: 'warning',
  noConsumer: 'warning',
  fanOutLate: 'warning',
  exceptions: 'warning',
  noSubscriptions: 'warning',
  selectorFails: 'warning',
  notFound: 'warning',
  selectorMatches: 'note',
  delayed: 'note',
  inFlight: 'note',
} as const;

export const severities = ['stopped', 'warning', 'note'] as const;

export const diagnosisQuery = fields({
  selector: optional('Also says whether any message matches, or why `id` does not.', z.string()),
  id: optional('A message to hold against the selector.', messageId),
});

const finding = z.object({
  code: z.enum(Object.keys(severityOf) as [keyof typeof severityOf]),
  severity: z.enum(severities),
  summary: z.string(),
  remedy: z.string(),
});

export const diagnosis = z.object({
  findings: described('Worst first.', z.array(finding)),
  consumers: described(
    'Only an exclusive consumer is known by name.',
    z.array(
      z.object({
        name: z.string(),
        role: z.literal('exclusive'),
        inFlight: z.int(),
        until: z.iso.datetime(),
      }),
    ),
  ),
});

export type Finding = z.output<typeof finding>;
export type Diagnosis = z.output<typeof diagnosis>;
export type DiagnosisQuery = z.output<typeof diagnosisQuery>;

export const found = (code: Finding['code'], summary: string, remedy: string): Finding => ({
  code,
  severity: severityOf[code],
  summary,
  remedy,
});
