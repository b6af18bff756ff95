import { BuswayError } from './admin/error.ts';

export const isTransient = (error: unknown): error is BuswayError =>
  error instanceof BuswayError &&
  [0, 429, 502, 503, 504].includes(error.status) &&
  error.code !== 'ReplyTimedOut';

/** Whether a connection failed before anything was sent. A name with several addresses fails once for each. */
function isUnsent(cause: unknown): boolean {
  if (cause instanceof AggregateError) return cause.errors.every(isUnsent);
  return ['connect', 'getaddrinfo'].includes((cause as NodeJS.ErrnoException)?.syscall ?? '');
}

/** Whether a failed call may have taken effect all the same. */
export const isInDoubt = (error: unknown): boolean =>
  error instanceof BuswayError &&
  (error.isRepeat ||
    (error.status === 0
      ? !isUnsent(error.cause)
      : error.status >= 500 && error.code !== 'EngineStopped'));
