import type { Broker } from '../broker.ts';
import type { Destination, Point } from '../catalog/destination.ts';
import { digest } from '../digest.ts';
import { limits, SECOND_MS } from '../limits.ts';
import type { Target } from '../ports/outbound.ts';
import { readDocument, replaceDocument } from '../records/documents.ts';
import { untilWon } from '../records/until-won.ts';
import { pointStateKey } from './layout.ts';

// How the broker waits for what it delivers to: a mediation's handler, another broker, or a push target.

export const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 15 * SECOND_MS;

/** A drain stays for a retry that is this near. A later one is the sweep's to wake, since waiting is billed. */
export const LINGER_MS = 2500;

/** What a point's drain remembers. Every batch replaces it, so two drains cannot both commit. */
export interface RetryState {
  /** The id under which messages last left. The next sort after them, whatever the clocks say. */
  lastId?: string;
  /** Halved when a handler fails a whole batch, to find the cause, and doubled by every batch that succeeds. */
  batchLimit?: number;
  /** For push: a digest of the address that all this is about. */
  target?: string;
  /** For push: the events on which the target broke off, and that have not been tried since it took another. */
  suspects?: string[];
  /** The failures since the last success. Without `retryAt`, the point has stopped on error. */
  setback?: { reason: string; since: number; count: number; timeouts: number; retryAt?: number };
}

/** Nothing can be delivered for now. */
export class RetryLater extends Error {
  /** `stop` lasts until an administrator starts the point. `shrink` is tried again at once, with fewer messages. */
  readonly kind: 'wait' | 'timeout' | 'shrink' | 'stop';

  constructor(reason: string, kind: RetryLater['kind'] = 'wait') {
    super(reason);
    this.kind = kind;
  }
}

export const readRetryState = ({ store }: Broker, point: Point) =>
  readDocument<RetryState>(store, pointStateKey(point, 'retryState'));

export const isStoppedOnError = ({ setback }: RetryState = {}) =>
  setback !== undefined && setback.retryAt === undefined;

/** Lets the drain of a point try again at once; after a stop on error, only if told to. */
export async function retryNow(
  broker: Broker,
  point: Point,
  { starts = false } = {},
): Promise<void> {
  await untilWon(broker, async () => {
    const state = await readRetryState(broker, point);
    if (!state?.value.setback || (isStoppedOnError(state.value) && !starts)) return true;
    const cleared = replaceDocument(state.key, state, { ...state.value, setback: undefined });
    return (await broker.store.write(cleared)).ok || undefined;
  });
}

/** The batch limit after a success. */
export function widened({ batchLimit }: RetryState = {}, batchSize: number): number | undefined {
  return batchLimit !== undefined && 2 * batchLimit < batchSize ? 2 * batchLimit : undefined;
}

/** Returns the state as it is then. `size` is that of the batch. `known` takes the place of what is stored. */
export async function scheduleRetry(
  broker: Broker,
  point: Point,
  { message, kind }: RetryLater,
  size: number,
  known?: RetryState,
) {
  const now = broker.clock.now();
  const read = await readRetryState(broker, point);
  const before = known ?? read?.value;
  const { since = now, count = 0, timeouts = 0 } = before?.setback ?? {};
  const failures = {
    reason: message.slice(0, limits.headerLength).toWellFormed(),
    since,
    count: count + 1,
    timeouts: timeouts + Number(kind === 'timeout'),
    retryAt:
      kind === 'stop' ? undefined : now + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** count),
  };
  const changes = kind === 'shrink' ? { batchLimit: Math.floor(size / 2) } : { setback: failures };
  const state: RetryState = { ...before, ...changes };
  await broker.store.write(replaceDocument(pointStateKey(point, 'retryState'), read, state), {
    lazy: true,
  });
  // The reason may quote a handler, and so a message.
  if (kind === 'stop' || (kind !== 'shrink' && count === 0)) {
    broker.warn(
      `Messages wait on ${point.name} of the bus ${point.destination.bus.name}. Its diagnosis says why.`,
    );
  }
  return state;
}

/** What is known of another address does not count. */
export function stateFor({ address }: Target, state: RetryState | undefined): RetryState {
  const target = digest(address, 12);
  return state?.target === target ? state : { target };
}

export const readPushState = async (broker: Broker, { point }: Destination, target: Target) =>
  stateFor(target, (await readRetryState(broker, point))?.value);
