import { exportsOf } from '../../api/schemas/destination-settings.ts';
import { EXPORT_PREFIX } from '../../api/values/transport-names.ts';
import { type Broker, tolerate } from '../../broker.ts';
import {
  type Address,
  partitionsOf,
  type Queue,
  type QueueReference,
} from '../../catalog/destination.ts';
import { requireDestination } from '../../catalog/locate.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { lapsesAt } from '../../messaging/consume/presence.ts';
import { tidyFronts } from '../../messaging/failures/clean-up.ts';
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
async function obstacleIn(broker: Broker, queue: Queue, messages: Disposal | undefined) {
  const refusal = (text: string) =>
    new BrokerError('DestinationNotEmpty', `${quoted(queue.name)} ${text}`);
  if (queue.record.type === 'topicSpace') {
    const { value } = await subscriptionRecords(broker, queue.uuid).next();
    if (value)
      return refusal(`still has the subscription ${quoted(value.name)}. Delete that first.`);
  }
  if (
    queue.space &&
    exportsOf(queue.space.record.settings).some((name) => EXPORT_PREFIX + name === queue.name)
  ) {
    return new BrokerError(
      'InvalidRequest',
      `${quoted(queue.name)} carries an export of its topic space. End that first.`,
    );
  }
  if (messages) return undefined;
  const deadline = broker.clock.now() + DRAIN_MS;
  // What has expired since the last sweep is not a reason to refuse.
  while ((await tidyFronts(broker, partitionsOf(queue), 256)) && broker.clock.now() < deadline);
  if (!(await holdsMessages(broker, partitionsOf(queue)))) return undefined;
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
  address: Address | QueueReference,
  { messages, ifIdle, ...preconditions }: Deletion,
): Promise<Queue> {
  const { uuid } = await untilWon(broker, async () => {
    const { read, queue } = await requireDestination(broker, address);
    // What was judged fit to go may have gone since, and left its name to another.
    if ('uuid' in address && address.uuid !== queue.uuid)
      throw new BrokerError('DestinationNotFound', `${quoted(queue.name)} has been replaced.`);
    checkPreconditions(
      preconditions,
      etagOf(queue.uuid, queue.record.settings),
      quoted(queue.name),
    );
    const obstacle = await obstacleIn(broker, queue, messages);
    if (obstacle) throw obstacle;
    const closed = { ...read.value, closedUntil: broker.clock.now() + CLOSING_MS };
    const { ok } = await broker.catalog.write(replaceDocument(read.key, read, closed));
    return ok ? queue : undefined;
  });
  await outlastCaches(broker);

  const { read, queue } = await requireDestination(broker, address);
  const changed = new BrokerError('Unavailable', `${quoted(queue.name)} changed meanwhile.`);
  if (queue.uuid !== uuid || !queue.closed) throw changed;
  const isBack = ifIdle && (await lapsesAt(broker, queue)) > broker.clock.now();
  const obstacle = isBack
    ? new BrokerError('InUse', 'A consumer has come back.')
    : await obstacleIn(broker, queue, messages);
  if (obstacle) {
    const reopened = { ...read.value, closedUntil: undefined };
    await broker.catalog.write(replaceDocument(read.key, read, reopened));
    await outlastCaches(broker);
    throw obstacle;
  }

  // What it inherits may be gone by the time that late arrivals are moved, so that is written down.
  const { exceptionDestination, onExpiry } = queue.settings;
  const record = {
    ...read.value,
    settings: { ...read.value.settings, exceptionDestination, onExpiry },
  };
  const writes = [
    deleteDocument(read),
    await prepareTombstone(broker, {
      bus: queue.bus,
      record,
      messages: messages ?? 'move',
      space: queue.space?.record,
    }),
  ];
  if (queue.space) writes.push(markerWrite(broker, queue.space));
  if (record.type === 'topicSpace') writes.push({ delete: markerKey(uuid) });
  if (!(await broker.catalog.commit(writes))) throw changed;
  await outlastCaches(broker);
  wakeWaiters(broker, queue);

  const deadline = broker.clock.now() + DRAIN_MS;
  let commits = 0;
  const drain = drainTombstone(
    broker,
    uuid,
    () => commits++ < DRAIN_COMMITS && broker.clock.now() < deadline,
  );
  const isDrained = await tolerate(broker, 'empty a deleted destination', drain);
  if (!isDrained && !ifIdle) await wakeSweep(broker);
  return queue;
}
