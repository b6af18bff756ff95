import { BrokerError } from '../errors.ts';

/** The caller's end of a request. Only a server, whose requests share its memory, has the methods. */
export interface Connection {
  /** Aborts when the caller has gone or the request's time is nearly up. */
  signal: AbortSignal;
  /** Says that the body has been dealt with, so that a request which waits holds no memory for it. */
  releaseBody?(): void;
  /** Reserves memory for an answer of this size, in place of any before. A promise means that it must be waited for. */
  reserveAnswer?(bytes: number): Promise<void> | undefined;
}

export const outOfTime = () =>
  new BrokerError('Unavailable', 'The request ran out of time. Try again.');

/** Ends work whose answer would reach nobody. */
export function checkConnected(connection: Connection | undefined): void {
  if (connection?.signal.aborted) throw outOfTime();
}
