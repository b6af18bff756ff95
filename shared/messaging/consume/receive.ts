import { demand } from '../../access/require-role.ts';
import { openCursor, sealCursor } from '../../access/signatures.ts';
import {
  DEFAULT_LEASE_MS,
  type ReceiveAnswer,
  type ReceiveRequest,
} from '../../api/schemas/delivery.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { requireEngine } from '../../catalog/buses.ts';
import type { Address, Point, Queue } from '../../catalog/destination.ts';
import { openQueue } from '../../catalog/open.ts';
import { pointsGone, pointsInService, pointsNamed } from '../../catalog/points.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { type Connection, checkConnected } from '../../ports/connection.ts';
import { type Attempt, type Wait, waitFor } from '../../storage/long-poll.ts';
import { mustBeAlone } from '../failures/failures.ts';
import { compileFilter } from '../messages/filter.ts';
import { openOrCreateQueue } from '../produce/auto-create.ts';
import { attach, consumerOf } from './active-consumer.ts';
import { bytesIn, deliver } from './deliver.ts';
import { isTransient, showPresence } from './presence.ts';
import { type Presenter, presenterFor } from './present.ts';
import { markAsThrough } from './receipts.ts';
import { releaseClaims, settleAt } from './settle.ts';
import { type GatherPlace, gather } from './take-from-points.ts';

export function checkReceivable(
  { name, record, settings, sources }: Queue,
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
export function pointsToRead(queue: Queue, request: ReceiveRequest): Point[] {
  const named = pointsNamed(queue, request);
  const points = pointsInService(queue, named);
  if (points.length > 0) return points;
  if (queue.points.length === 0) throw pointsGone('ReceiveNotAllowed', queue);
  const { engine } = named.find(({ engine }) => engine.stopped) ?? {};
  if (!engine) return [];
  throw new BrokerError(
    'EngineStopped',
    `The engine ${quoted(engine.name)} is stopped, so ${quoted(queue.name)} has no point in service. An administrator can start it.`,
  );
}

interface Receiving {
  connection?: Connection;
  /** Takes the place of the property controls. */
  presenter?: Presenter;
  ids?: string[];
}

export async function receive(
  broker: Broker,
  caller: Caller,
  address: Address,
  request: ReceiveRequest,
  { connection, presenter: given, ids }: Receiving = {},
): Promise<ReceiveAnswer> {
  const { max = 1, waitMs = 0, leaseMs = DEFAULT_LEASE_MS, ack = [], autoAck = false } = request;
  const filter = compileFilter({ ...request, ids });
  let queue = await openOrCreateQueue(broker, caller, address);
  const consumer = request.consumer && consumerOf(caller, request.consumer);
  // A consumer that is turned away has not fallen silent.
  await showPresence(broker, queue);
  checkReceivable(queue, consumer);
  if (request.engine !== undefined) requireEngine(queue.bus, request.engine);
  // These throw for a bad request, which must be refused before anything is acknowledged.
  pointsNamed(queue, request);
  presenterFor(queue, request);
  let place = request.cursor
    ? openCursor<GatherPlace>(queue, 'receive', request.cursor)
    : undefined;
  const lost =
    ack.length > 0 ? await settleAt(broker, address, ack, { kind: 'ack', user: caller.user }) : [];

  const { receiveExclusive, consumerTimeoutMs } = queue.settings;
  const isTimed = receiveExclusive || isTransient(queue);
  const wait: Wait = {
    line: JSON.stringify([
      queue.name,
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
    queue = await openQueue(broker, address);
    await demand(broker, caller, 'receiver', queue);
    checkReceivable(queue, consumer);
    await showPresence(broker, queue);
    const [first, ...rest] = pointsToRead(queue, request);
    if (!first) return undefined;
    const points: [Point, ...Point[]] = [first, ...rest];
    const owners = queue.settings.receiveExclusive
      ? await attach(broker, queue, points, consumer)
      : new Map();
    if (!owners) return undefined;
    const presenter = given ?? presenterFor(queue, request);
    checkConnected(connection);
    const { claims, next, restMs } = await gather(broker, points, {
      swell: presenter.swell,
      max,
      // An automatic acknowledgement follows at once, and must not find the lease over.
      leaseMs: autoAck ? DEFAULT_LEASE_MS : leaseMs,
      busy: request.busy,
      owners,
      filter,
      place,
      engine: request.engine,
      waitMs: Math.min(attempt.waitMs, wait.longestPauseMs ?? attempt.waitMs),
    });
    const room = connection?.reserveAnswer?.(bytesIn(claims));
    if (room !== undefined) {
      // Their leases would run out during the wait.
      await releaseClaims(broker, claims);
      await room;
      return take({ ...attempt, waitMs: 0 });
    }
    place = undefined;
    attempt.restMs = restMs;
    const messages = await deliver(broker, caller, claims, autoAck, presenter, connection);
    if (queue.aliases && !autoAck) markAsThrough(queue, messages);
    const cursor = next && sealCursor(queue, 'receive', next);
    const ordered = claims.some(({ chunk }) => chunk.partition.order !== 'priority') || undefined;
    const isolated = claims.some(mustBeAlone) || undefined;
    return messages.length > 0 || cursor ? { messages, cursor, ordered, isolated } : undefined;
  }
  const found = await waitFor(broker, queue, wait, take);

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
