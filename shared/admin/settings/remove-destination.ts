import { exportsOf } from '../../api/schemas/destination-settings.ts';
import { EXPORT_PREFIX } from '../../api/values/transport-names.ts';
import { type Broker, tolerate } from '../../broker.ts';
import {
  type Address,
  type Destination,
  type DestinationRef,
  partitionsOf,
} from '../../catalog/destination.ts';
import { requireDestination } from '../../catalog/locate.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { lapsesAt } from '../../messaging/consume/presence.ts';
import { cleanUpHeads } from '../../messaging/failures/clean-up.ts';
import {
  markerKey,
  markerWrite,
  subscriptionRecords,
} from '../../messaging/routing/subscribers.ts';
import { outlastCaches } from '../../records/cache.ts';
import { deleteDocument, replaceDocument } from '../../records/documents.ts';
import { checkPreconditions, etagOf, type Preconditions } from '../../records/edits.ts';
import { untilWon } from '../../records/until-won.ts';
import { wakeSweep } from '../../storage/due-work.ts';
import { wakeWaiters } from '../../storage/long-poll.ts';
import { holdsMessages } from '../../storage/walk.ts';
import { checkName } from './check-settings.ts';
import { type Disposal, drainTombstone, prepareTombstone } from './tombstone.ts';

/** Longer than a request lasts. */
export const CLOSING_MS = 35 * SECOND_MS;

/** A deeper backlog is left to the sweep. */
const DRAIN_MS = 5 * SECOND_MS;
const DRAIN_COMMITS = 200;

/** Why the destination cannot go, if that is so. */
async function obstacleIn(
  broker: Broker,
  destination: Destination,
  messages: Disposal | undefined,
) {
  const refusal = (text: string) =>
    new BrokerError('DestinationNotEmpty', `${quoted(destination.name)} ${text}`);
  if (destination.record.type === 'topicSpace') {
    const { value } = await subscriptionRecords(broker, destination.uuid).next();
    if (value)
      return refusal(`still has the subscription ${quoted(value.name)}. Delete that first.`);
  }
  if (
    destination.space &&
    exportsOf(destination.space.record.settings).some(
      (name) => EXPORT_PREFIX + name === destination.name,
    )
  ) {
    return new BrokerError(
      'InvalidRequest',
      `${quoted(destination.name)} carries an export of its topic space. End that first.`,
    );
  }
  if (messages) return undefined;
  const deadline = broker.clock.now() + DRAIN_MS;
  // What has expired since the last sweep is not a reason to refuse.
  while (
    (await cleanUpHeads(broker, partitionsOf(destination), 256)) &&
    broker.clock.now() < deadline
  );
  if (!(await holdsMessages(broker, partitionsOf(destination)))) return undefined;
  return refusal(
    'holds messages. Delete it with messages=discard, or with messages=move to put them on its exception destination.',
  );
}

interface Deletion extends Preconditions {
  messages?: Disposal;
  /** The sweep's, of what has fallen idle. */
  ifIdle?: boolean;
}

export function deleteDestination(broker: Broker, address: Address, deletion: Deletion) {
  if (address.subscription === undefined) checkName(address.destination);
  return deleteRecord(broker, address, deletion);
}

/** Closes the destination, waits until every sender knows, and only then looks for messages. */
export async function deleteRecord(
  broker: Broker,
  address: Address | DestinationRef,
  { messages, ifIdle, ...preconditions }: Deletion,
): Promise<Destination> {
  const { uuid } = await untilWon(broker, async () => {
    const { read, destination } = await requireDestination(broker, address);
    // What was judged fit to go may have gone since, and left its name to another.
    if ('uuid' in address && address.uuid !== destination.uuid)
      throw new BrokerError(
        'DestinationNotFound',
        `${quoted(destination.name)} has been replaced.`,
      );
    checkPreconditions(
      preconditions,
      etagOf(destination.uuid, destination.record.settings),
      quoted(destination.name),
    );
    const obstacle = await obstacleIn(broker, destination, messages);
    if (obstacle) throw obstacle;
    const closed = { ...read.value, closedUntil: broker.clock.now() + CLOSING_MS };
    const { ok } = await broker.catalog.write(replaceDocument(read.key, read, closed));
    return ok ? destination : undefined;
  });
  await outlastCaches(broker);

  const { read, destination } = await requireDestination(broker, address);
  const changed = new BrokerError('Unavailable', `${quoted(destination.name)} changed meanwhile.`);
  if (destination.uuid !== uuid || !destination.closed) throw changed;
  const isBack = ifIdle && (await lapsesAt(broker, destination)) > broker.clock.now();
  const obstacle = isBack
    ? new BrokerError('InUse', 'A consumer has come back.')
    : await obstacleIn(broker, destination, messages);
  if (obstacle) {
    const reopened = { ...read.value, closedUntil: undefined };
    await broker.catalog.write(replaceDocument(read.key, read, reopened));
    await outlastCaches(broker);
    throw obstacle;
  }

  // What it inherits may be gone by the time that late arrivals are moved, so that is written down.
  const { exceptionDestination, onExpiry } = destination.settings;
  const record = {
    ...read.value,
    settings: { ...read.value.settings, exceptionDestination, onExpiry },
  };
  const writes = [
    deleteDocument(read),
    await prepareTombstone(broker, {
      bus: destination.bus,
      record,
      messages: messages ?? 'move',
      space: destination.space?.record,
    }),
  ];
  if (destination.space) writes.push(markerWrite(broker, destination.space));
  if (record.type === 'topicSpace') writes.push({ delete: markerKey(uuid) });
  if (!(await broker.catalog.commit(writes))) throw changed;
  await outlastCaches(broker);
  wakeWaiters(broker, destination);

  const deadline = broker.clock.now() + DRAIN_MS;
  let commits = 0;
  const drain = drainTombstone(
    broker,
    uuid,
    () => commits++ < DRAIN_COMMITS && broker.clock.now() < deadline,
  );
  const isDrained = await tolerate(broker, 'empty a deleted destination', drain);
  if (!isDrained && !ifIdle) await wakeSweep(broker);
  return destination;
}
