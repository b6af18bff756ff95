import { requireRole } from '../../access/require-role.ts';
import { signCursor } from '../../access/signatures.ts';
import {
  DEFAULT_LEASE_MS,
  type ReceiveAnswer,
  type ReceiveRequest,
} from '../../api/schemas/delivery.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { Address, Point } from '../../catalog/destination.ts';
import { openDestination } from '../../catalog/open.ts';
import { type Connection, checkConnected } from '../../ports/connection.ts';
import type { Attempt } from '../../storage/long-poll.ts';
import { needsIsolation } from '../failures/failures.ts';
import type { Filter } from '../messages/filter.ts';
import type { PresenterFor } from '../messages/presenter.ts';
import { attach } from './active-consumer.ts';
import { bytesIn, deliver } from './deliver.ts';
import { showPresence } from './presence.ts';
import { markAsThrough } from './receipts.ts';
import { checkReceivable, pointsToRead } from './receivable.ts';
import { releaseLeases } from './settle.ts';
import { type ReceiveCursor, takeFromPoints } from './take-from-points.ts';

/** What the attempts of one receive share. */
export interface ReceiveState {
  caller: Caller;
  address: Address;
  request: ReceiveRequest;
  consumer?: string;
  filter?: Filter;
  presenterFor: PresenterFor;
  connection?: Connection;
  longestPauseMs?: number;
  /** Where the first search starts. Later ones start at the head. */
  cursor?: ReceiveCursor;
}

/** Settings and roles may change during a long poll, so each attempt checks them again. */
async function openForAttempt(broker: Broker, { caller, address, consumer }: ReceiveState) {
  const destination = await openDestination(broker, address);
  await requireRole(broker, caller, 'receiver', destination);
  checkReceivable(destination, consumer);
  // A consumer that is still waiting has not fallen silent.
  await showPresence(broker, destination);
  return destination;
}

/** Leases and delivers what there is now. Undefined if the long poll should go on. */
export async function tryToReceive(
  broker: Broker,
  state: ReceiveState,
  attempt: Attempt,
): Promise<Partial<ReceiveAnswer> | undefined> {
  const { caller, request, connection } = state;
  const { max = 1, leaseMs = DEFAULT_LEASE_MS, autoAck = false } = request;
  const destination = await openForAttempt(broker, state);
  const [first, ...rest] = pointsToRead(destination, request);
  if (!first) return undefined;
  const points: [Point, ...Point[]] = [first, ...rest];
  const activeConsumers = destination.settings.receiveExclusive
    ? await attach(broker, destination, points, state.consumer)
    : new Map();
  if (!activeConsumers) return undefined;

  const presenter = state.presenterFor(destination, request);
  checkConnected(connection);
  const { leased, next, restMs } = await takeFromPoints(broker, points, {
    overhead: presenter.overhead,
    max,
    // An automatic acknowledgement follows at once, and must not find the lease over.
    leaseMs: autoAck ? DEFAULT_LEASE_MS : leaseMs,
    busy: request.busy,
    activeConsumers,
    filter: state.filter,
    cursor: state.cursor,
    engine: request.engine,
    waitMs: Math.min(attempt.waitMs, state.longestPauseMs ?? attempt.waitMs),
  });
  const waitForMemory = connection?.reserveAnswer?.(bytesIn(leased));
  if (waitForMemory !== undefined) {
    // Their leases would run out during the wait.
    await releaseLeases(broker, leased);
    await waitForMemory;
    return tryToReceive(broker, state, { ...attempt, waitMs: 0 });
  }
  state.cursor = undefined;
  attempt.restMs = restMs;

  const messages = await deliver(broker, caller, leased, autoAck, presenter, connection);
  if (destination.aliases && !autoAck) markAsThrough(destination, messages);
  const cursor = next && signCursor(destination, 'receive', next);
  const ordered = leased.some(({ chunk }) => chunk.partition.order !== 'priority') || undefined;
  const isolated = leased.some(needsIsolation) || undefined;
  return messages.length > 0 || cursor ? { messages, cursor, ordered, isolated } : undefined;
}
