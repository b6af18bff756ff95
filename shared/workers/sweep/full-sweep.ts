import { type Broker, tolerate } from '../../broker.ts';
import { BUSES, type BusRecord } from '../../catalog/buses.ts';
import {
  allPoints,
  partitionsOf,
  type Queue,
  resolveQueue,
  resolveSubscription,
} from '../../catalog/destination.ts';
import { destinationsOf, isAlias, recordsIn } from '../../catalog/destination-records.ts';
import { findOwn } from '../../catalog/open.ts';
import { isRelayed } from '../../catalog/points.ts';
import { HOUR_MS } from '../../limits.ts';
import { promoteDue } from '../../messaging/failures/housekeeping.ts';
import { subscriptionRecords } from '../../messaging/routing/subscribers.ts';
import { scanDocuments } from '../../records/documents.ts';
import { type Job, type JobOf, jobWrite, referenceTo } from '../../storage/due-work.ts';
import { turnQueueOf } from '../../storage/group-tokens.ts';
import { EVERYWHERE } from '../../storage/walk.ts';
import { visitPage } from './expiry-check.ts';
import type { Sequel } from './job.ts';

type Place = NonNullable<JobOf<'patrol'>['after']>;

/** A topic space's subscriptions follow it. A place whose subscription is empty lies just before the first. */
async function* subscriptionsAfter(
  broker: Broker,
  space: Queue,
  after?: string,
): AsyncGenerator<[Queue, Place]> {
  for await (const record of subscriptionRecords(broker, space.uuid, after))
    yield [
      resolveSubscription(space, record, broker.clock.now()),
      [space.bus.name, space.name, record.name],
    ];
}

async function* queuesAfter(
  broker: Broker,
  [busName, name, subscription]: Partial<Place>,
): AsyncGenerator<[Queue, Place]> {
  const { catalog } = broker;
  for (let range: { from?: string; after?: string } = { from: busName }; ; ) {
    const [{ value: bus } = {}] = await scanDocuments<BusRecord>(catalog, {
      pk: BUSES,
      limit: 1,
      ...range,
    });
    if (!bus) return;
    const after = bus.name === busName ? name : undefined;
    const begun = after && subscription !== undefined && (await findOwn(broker, bus, after));
    if (begun) yield* subscriptionsAfter(broker, begun, subscription);
    for await (const record of recordsIn(broker, destinationsOf(bus), after)) {
      if (isAlias(record)) continue;
      const queue = resolveQueue(bus, record, broker.clock.now());
      const isSpace = record.type === 'topicSpace';
      yield [queue, isSpace ? [bus.name, record.name, ''] : [bus.name, record.name]];
      if (isSpace) yield* subscriptionsAfter(broker, queue);
    }
    range = { after: bus.name };
  }
}

async function inspect(broker: Broker, queue: Queue, deep: boolean): Promise<void> {
  const schedule = (job: Job, at = broker.clock.now()) =>
    broker.store.write(jobWrite(job, at), { lazy: true });
  const reference = referenceTo(queue);
  if (queue.record.type === 'topicSpace') await schedule({ type: 'drain', outbox: reference });
  if (queue.record.settings.push) await schedule({ type: 'push', queue: reference });
  if (allPoints(queue).some(isRelayed)) await schedule({ type: 'relay', queue: reference });
  // Replacing a dev stack removes the turn queues, and keeps the strict queues.
  const turnQueue = queue.closed ? undefined : turnQueueOf(queue);
  if (turnQueue) await tolerate(broker, 'restore a turn queue', broker.turns.create(turnQueue));
  for (const partition of partitionsOf(queue)) {
    await promoteDue(broker, partition);
    const window = await visitPage(broker, partition, EVERYWHERE);
    if (deep && window)
      await schedule({ type: 'visit', queue: reference, partition: partition.id, window }, 0);
  }
}

/** The full pass, which catches whatever the due-work list has missed. */
export async function patrol(
  broker: Broker,
  job: JobOf<'patrol'>,
  deadline: number,
): Promise<Sequel> {
  for await (const [queue, after] of queuesAfter(broker, job.after ?? [job.bus])) {
    if (job.bus !== undefined && queue.bus.name !== job.bus) break;
    await inspect(broker, queue, job.deep);
    const now = broker.clock.now();
    if (now > deadline) return { job: { ...job, after }, at: now };
  }
  return job.deep
    ? undefined
    : { job: { type: 'patrol', deep: false }, at: broker.clock.now() + HOUR_MS };
}
