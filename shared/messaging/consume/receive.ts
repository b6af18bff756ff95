import { openCursor } from '../../access/signatures.ts';
import type { ReceiveAnswer, ReceiveRequest } from '../../api/schemas/delivery.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { requireEngine } from '../../catalog/buses.ts';
import type { Address, Destination } from '../../catalog/destination.ts';
import { pointsNamed } from '../../catalog/points.ts';
import { limits } from '../../limits.ts';
import type { Connection } from '../../ports/connection.ts';
import { waitFor } from '../../storage/long-poll.ts';
import { compileFilter } from '../messages/filter.ts';
import { asStored, type PresenterFor } from '../messages/presenter.ts';
import { openOrCreateDestination } from '../produce/auto-create.ts';
import { consumerOf } from './active-consumer.ts';
import { isTransient, showPresence } from './presence.ts';
import { checkReceivable } from './receivable.ts';
import { type ReceiveState, tryToReceive } from './receive-attempt.ts';
import { settleAt } from './settle.ts';
import type { ReceiveCursor } from './take-from-points.ts';

interface ReceiveContext {
  connection?: Connection;
  /** By default, messages are shown as they are stored. */
  presenterFor?: PresenterFor;
  ids?: string[];
}

/** Receives that ask for the same messages wait in one line, so that only the first of them polls. */
const lineOf = (
  { name, settings }: Destination,
  { request, consumer }: ReceiveState,
  ids?: string[],
) =>
  JSON.stringify([
    name,
    request.queuePoint,
    request.selector,
    request.correlationId,
    ids,
    settings.receiveExclusive && consumer,
  ]);

/** Checks the request, acknowledges what it brings, and then polls until there is something to deliver. */
export async function receive(
  broker: Broker,
  caller: Caller,
  address: Address,
  request: ReceiveRequest,
  { connection, presenterFor = () => asStored, ids }: ReceiveContext = {},
): Promise<ReceiveAnswer> {
  const { waitMs = 0, ack = [] } = request;
  const filter = compileFilter({ ...request, ids });
  const destination = await openOrCreateDestination(broker, caller, address);
  const consumer = request.consumer && consumerOf(caller, request.consumer);
  // A consumer that is turned away has not fallen silent.
  await showPresence(broker, destination);
  checkReceivable(destination, consumer);
  if (request.engine !== undefined) requireEngine(destination.bus, request.engine);
  // These throw for a bad request, which must be refused before anything is acknowledged.
  pointsNamed(destination, request);
  presenterFor(destination, request);
  const cursor = request.cursor
    ? openCursor<ReceiveCursor>(destination, 'receive', request.cursor)
    : undefined;

  const lost =
    ack.length > 0 ? await settleAt(broker, address, ack, { kind: 'ack', user: caller.user }) : [];

  const { receiveExclusive, consumerTimeoutMs } = destination.settings;
  const isTimed = receiveExclusive || isTransient(destination);
  // Polling is also the consumer's sign of life.
  const longestPauseMs = isTimed ? consumerTimeoutMs / 4 : undefined;
  const state: ReceiveState = {
    caller,
    address,
    request,
    consumer,
    filter,
    presenterFor,
    connection,
    longestPauseMs,
    cursor,
  };
  const wait = {
    line: lineOf(destination, state, ids),
    waitMs,
    consumer,
    connection,
    longestPauseMs,
  };
  const found = await waitFor(broker, destination, wait, (attempt) =>
    tryToReceive(broker, state, attempt),
  );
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
  context: ReceiveContext,
) {
  const startedAt = broker.clock.now();
  for (let cursor: string | undefined; ; ) {
    const waitMs = Math.max(0, startedAt + (request.waitMs ?? 0) - broker.clock.now());
    const answer = await receive(broker, caller, address, { ...request, waitMs, cursor }, context);
    cursor = answer.cursor;
    if (answer.messages.length > 0 || !cursor || broker.clock.now() > startedAt + limits.waitMs)
      return answer;
  }
}
