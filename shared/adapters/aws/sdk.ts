import pLimit from 'p-limit';
import { BrokerError, Throttled } from '../../errors.ts';

/**
 * The SDK sets no timeout, and its own only warns unless told to throw. Three attempts of this
 * length, with their backoff, fit inside API Gateway's 30 seconds.
 */
export const clientConfig = (requestTimeout: number) => ({
  maxAttempts: 3,
  requestHandler: { connectionTimeout: 2000, requestTimeout, throwOnRequestTimeout: true },
});

/**
 * A client has 50 sockets, and its timeouts run while a call waits for one. So the thousand calls of
 * a large receive wait here instead.
 */
export function withinSocketPool<Client extends { send: unknown }>(
  client: Client,
): Pick<Client, 'send'> {
  const limit = pLimit(40);
  const send = (client.send as (command: unknown) => Promise<unknown>).bind(client);
  return { send: (command: unknown) => limit(send, command) } as Pick<Client, 'send'>;
}

interface SdkError extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number };
}

const THROTTLING = /Throttl|ProvisionedThroughputExceeded|RequestLimitExceeded|SlowDown|OverLimit/;
const BROKEN_LINE = /^(ECONN|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|ENOTFOUND|EAI_AGAIN)/;

export const isThrottling = (name = '') => THROTTLING.test(name);

export const isNamed = (error: unknown, ...names: string[]) =>
  error instanceof Error && names.includes(error.name);

export const unavailable = (cause: unknown) =>
  new BrokerError('Unavailable', 'An AWS service did not answer in time. Try again.', { cause });

/** Turns the failures that are worth trying again into a 503. The rest are faults of ours. */
export function rethrow(error: unknown): never {
  const { name, code = '', $metadata } = error as SdkError;
  if (isThrottling(name)) throw new Throttled(error);
  const isPassing = name === 'TimeoutError' || BROKEN_LINE.test(code);
  throw isPassing || ($metadata?.httpStatusCode ?? 0) >= 500 ? unavailable(error) : error;
}

/** Loads a client at its first use, so that a request which needs none does not pay to start it. */
export function lazily<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}
