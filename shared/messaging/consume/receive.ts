import { requireRole } from '../../access/require-role.ts';
import { openCursor, signCursor } from '../../access/signatures.ts';
import {
  DEFAULT_LEASE_MS,
  type ReceiveAnswer,
  type ReceiveRequest,
} from '../../api/schemas/delivery.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { requireEngine } from '../../catalog/buses.ts';
import type { Address, Destination, Point } from '../../catalog/destination.ts';
import { openDestination } from '../../catalog/open.ts';
import { pointsGone, pointsInService, pointsNamed } from '../../catalog/points.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { type Connection, checkConnected } from '../../ports/connection.ts';
import { type Attempt, type Wait, waitFor } from '../../storage/long-poll.ts';
import { mustBeAlone } from '../failures/failures.ts';
import { compileFilter } from '../messages/filter.ts';
import { asStored, type PresenterFor } from '../messages/presenter.ts';
import { openOrCreateDestination } from '../produce/auto-create.ts';
import { attach, consumerOf } from './active-consumer.ts';
import { bytesIn, deliver } from './deliver.ts';
import { isTransient, showPresence } from './presence.ts';
import { markAsThrough } from './receipts.ts';
import { releaseLeases, settleAt } from './settle.ts';
import { type ReceiveCursor, takeFromPoints } from './take-from-points.ts';

export function checkReceivable(
  { name, record, settings, sources }: Destination,
  consumer: string | undefined,
): void {
  if (record.type === 'link') {
    throw new BrokerError(
      'InvalidRequest',
      `${quoted(name)} leads to another bus, so it cannot be received from.`,
    );
  }
  if (record.type === 'topicSpace') {
    throw new BrokerError(
      'InvalidRequest',
      `${quoted(name)} is a topic space. Receive from a subscription to it.`,
    );
  }
  if (!settings.receiveAllowed) {
    throw new BrokerError(
      'ReceiveNotAllowed',
      `${quoted(name)} does not deliver messages now. An administrator can set receiveAllowed.`,
    );
  }
  // Where exclusiveness is only implied, a caller without a name is let in while nobody is attached.
  const isImplied = ['maintainStrictMessageOrder', 'shared'].includes(
    sources.receiveExclusive ?? '',
  );
  const needsName = settings.receiveExclusive && !isImplied;
  if (needsName && consumer === undefined) {
    throw new BrokerError(
      'InvalidRequest',
      `consumer: ${quoted(name)} allows one consumer, so each receive must name its own.`,
    );
  }
}

/** Empty while all that the queue has is held for want of an open point. */
export function pointsToRead(destination: Destination, request: ReceiveRequest): Point[] {
  const named = pointsNamed(destination, request);
  const points = pointsInService(destination, named);
  if (points.length > 0) return points;
  if (destination.points.length === 0) throw pointsGone('ReceiveNotAllowed', destination);
  const { engine } = named.find(({ engine }) => engine.stopped) ?? {};
  if (!engine) return [];
  throw new BrokerError(
    'EngineStopped',
    `The engine ${quoted(engine.name)} is stopped, so ${quoted(destination.name)} has no point in service. An administrator can start it.`,
  );
}

interface Receiving {
  connection?: Connection;
  /** By default, messages are shown as they are stored. */
  presenterFor?: PresenterFor;
  ids?: string[];
}

export async function receive(
  broker: Broker,
  caller: Caller,
  address: Address,
  request: ReceiveRequest,
  { connection, presenterFor = () => asStored, ids }: Receiving = {},
): Promise<ReceiveAnswer> {
  const { max = 1, waitMs = 0, leaseMs = DEFAULT_LEASE_MS, ack = [], autoAck = false } = request;
  const filter = compileFilter({ ...request, ids });
  let destination = await openOrCreateDestination(broker, caller, address);
  const consumer = request.consumer && consumerOf(caller, request.consumer);
  // A consumer that is turned away has not fallen silent.
  await showPresence(broker, destination);
  checkReceivable(destination, consumer);
  if (request.engine !== undefined) requireEngine(destination.bus, request.engine);
  // These throw for a bad request, which must be refused before anything is acknowledged.
  pointsNamed(destination, request);
  presenterFor(destination, request);
  let place = request.cursor
    ? openCursor<ReceiveCursor>(destination, 'receive', request.cursor)
    : undefined;
  const lost =
    ack.length > 0 ? await settleAt(broker, address, ack, { kind: 'ack', user: caller.user }) : [];

  const { receiveExclusive, consumerTimeoutMs } = destination.settings;
  const isTimed = receiveExclusive || isTransient(destination);
  const wait: Wait = {
    line: JSON.stringify([
      destination.name,
      request.queuePoint,
      request.selector,
      request.correlationId,
      ids,
      receiveExclusive && consumer,
    ]),
    waitMs,
    consumer,
    connection,
    // Polling is also the owner's sign of life.
    longestPauseMs: isTimed ? consumerTimeoutMs / 4 : undefined,
  };
  async function take(attempt: Attempt): Promise<Partial<ReceiveAnswer> | undefined> {
    destination = await openDestination(broker, address);
    await requireRole(broker, caller, 'receiver', destination);
    checkReceivable(destination, consumer);
    await showPresence(broker, destination);
    const [first, ...rest] = pointsToRead(destination, request);
    if (!first) return undefined;
    const points: [Point, ...Point[]] = [first, ...rest];
    const activeConsumers = destination.settings.receiveExclusive
      ? await attach(broker, destination, points, consumer)
      : new Map();
    if (!activeConsumers) return undefined;
    const presenter = presenterFor(destination, request);
    checkConnected(connection);
    const { leased, next, restMs } = await takeFromPoints(broker, points, {
      overhead: presenter.overhead,
      max,
      // An automatic acknowledgement follows at once, and must not find the lease over.
      leaseMs: autoAck ? DEFAULT_LEASE_MS : leaseMs,
      busy: request.busy,
      activeConsumers,
      filter,
      place,
      engine: request.engine,
      waitMs: Math.min(attempt.waitMs, wait.longestPauseMs ?? attempt.waitMs),
    });
    const room = connection?.reserveAnswer?.(bytesIn(leased));
    if (room !== undefined) {
      // Their leases would run out during the wait.
      await releaseLeases(broker, leased);
      await room;
      return take({ ...attempt, waitMs: 0 });
    }
    place = undefined;
    attempt.restMs = restMs;
    const messages = await deliver(broker, caller, leased, autoAck, presenter, connection);
    if (destination.aliases && !autoAck) markAsThrough(destination, messages);
    const cursor = next && signCursor(destination, 'receive', next);
    const ordered = leased.some(({ chunk }) => chunk.partition.order !== 'priority') || undefined;
    const isolated = leased.some(mustBeAlone) || undefined;
    return messages.length > 0 || cursor ? { messages, cursor, ordered, isolated } : undefined;
  }
  const found = await waitFor(broker, destination, wait, take);

  return {
    messages: [],
    ...found,
    lost,
    consumerTimeoutMs: isTimed ? consumerTimeoutMs : undefined,
  };
}

/** For a caller that cannot be given a cursor. A search goes on until the longest poll would have ended. */
export async function receiveOne(
  broker: Broker,
  caller: Caller,
  address: Address,
  request: ReceiveRequest,
  receiving: Receiving,
) {
  const startedAt = broker.clock.now();
  for (let cursor: string | undefined; ; ) {
    const waitMs = Math.max(0, startedAt + (request.waitMs ?? 0) - broker.clock.now());
    const answer = await receive(
      broker,
      caller,
      address,
      { ...request, waitMs, cursor },
      receiving,
    );
    cursor = answer.cursor;
    if (answer.messages.length > 0 || !cursor || broker.clock.now() > startedAt + limits.waitMs)
      return answer;
  }
}
