import { en } from 'zod/locales';
import * as z from 'zod/mini';
import { toDotPath } from 'zod/v4/core';
import { BrokerError } from '../errors.ts';

z.config(en());

const ISSUES_SHOWN = 3;

/**
 * Validates a caller's input. `subject` names it where the fault is not in one of its fields.
 * `locate` corrects a fault's path, if the input has been cut out of a larger one.
 */
export function parse<T extends z.ZodMiniType>(
  schema: T,
  input: unknown,
  subject: string,
  locate = (path: PropertyKey[]) => path,
): z.output<T> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  // A misspelt field also shows up as a missing one, so it goes first.
  const isUnknown = (issue: z.core.$ZodIssue) => Number(issue.code === 'unrecognized_keys');
  const issues = result.error.issues.toSorted((a, b) => isUnknown(b) - isUnknown(a));
  const sentences = issues.slice(0, ISSUES_SHOWN).map(({ path, message }) => {
    const place = toDotPath(locate(path)).slice(0, 400) || subject;
    return `${place}: ${message}${/[.?]$/.test(message) ? '' : '.'}`;
  });
  throw new BrokerError('InvalidRequest', [...new Set(sentences)].join(' '));
}
