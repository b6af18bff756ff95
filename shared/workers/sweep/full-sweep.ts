import { type Broker, tolerate } from '../../broker.ts';
import { BUSES, type BusRecord } from '../../catalog/buses.ts';
import {
  allPoints,
  type Destination,
  partitionsOf,
  resolveDestination,
  resolveSubscription,
} from '../../catalog/destination.ts';
import { destinationsOf, isAlias, recordsIn } from '../../catalog/destination-records.ts';
import { findOwn } from '../../catalog/open.ts';
import { isForwarded } from '../../catalog/points.ts';
import { HOUR_MS } from '../../limits.ts';
import { promoteDue } from '../../messaging/failures/housekeeping.ts';
import { subscriptionRecords } from '../../messaging/routing/subscribers.ts';
import { scanDocuments } from '../../records/documents.ts';
import {
  EXPIRY_CHECK,
  FORWARD,
  FULL_SWEEP,
  type Job,
  type JobOf,
  jobWrite,
  referenceTo,
} from '../../storage/due-work.ts';
import { tokenQueueOf } from '../../storage/group-tokens.ts';
import { EVERYWHERE } from '../../storage/walk.ts';
import { checkExpiryOfPage } from './expiry-check.ts';
import type { NextJob } from './job.ts';

type SweepPosition = NonNullable<JobOf<typeof FULL_SWEEP>['after']>;

/** A topic space's subscriptions follow it. A position whose subscription is empty lies just before the first. */
async function* subscriptionsAfter(
  broker: Broker,
  space: Destination,
  after?: string,
): AsyncGenerator<[Destination, SweepPosition]> {
  for await (const record of subscriptionRecords(broker, space.uuid, after))
    yield [
      resolveSubscription(space, record, broker.clock.now()),
      [space.bus.name, space.name, record.name],
    ];
}

async function* destinationsAfter(
  broker: Broker,
  [busName, name, subscription]: Partial<SweepPosition>,
): AsyncGenerator<[Destination, SweepPosition]> {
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
      const destination = resolveDestination(bus, record, broker.clock.now());
      const isSpace = record.type === 'topicSpace';
      yield [destination, isSpace ? [bus.name, record.name, ''] : [bus.name, record.name]];
      if (isSpace) yield* subscriptionsAfter(broker, destination);
    }
    range = { after: bus.name };
  }
}

async function inspect(broker: Broker, destination: Destination, deep: boolean): Promise<void> {
  const schedule = (job: Job, at = broker.clock.now()) =>
    broker.store.write(jobWrite(job, at), { lazy: true });
  const reference = referenceTo(destination);
  if (destination.record.type === 'topicSpace')
    await schedule({ type: 'drain', outbox: reference });
  if (destination.record.settings.push) await schedule({ type: 'push', queue: reference });
  if (allPoints(destination).some(isForwarded)) await schedule({ type: FORWARD, queue: reference });
  // Replacing a dev stack removes the group token queues, and keeps the strict queues.
  const tokenQueue = destination.closed ? undefined : tokenQueueOf(destination);
  if (tokenQueue)
    await tolerate(broker, 'restore a group token queue', broker.groupTokens.create(tokenQueue));
  for (const partition of partitionsOf(destination)) {
    await promoteDue(broker, partition);
    const window = await checkExpiryOfPage(broker, partition, EVERYWHERE);
    if (deep && window)
      await schedule({ type: EXPIRY_CHECK, queue: reference, partition: partition.id, window }, 0);
  }
}

/** Looks at every destination, to catch whatever the due-work list has missed. */
export async function fullSweep(
  broker: Broker,
  job: JobOf<typeof FULL_SWEEP>,
  deadline: number,
): Promise<NextJob> {
  for await (const [destination, after] of destinationsAfter(broker, job.after ?? [job.bus])) {
    if (job.bus !== undefined && destination.bus.name !== job.bus) break;
    await inspect(broker, destination, job.deep);
    const now = broker.clock.now();
    if (now > deadline) return { job: { ...job, after }, at: now };
  }
  return job.deep
    ? undefined
    : { job: { type: FULL_SWEEP, deep: false }, at: broker.clock.now() + HOUR_MS };
}
