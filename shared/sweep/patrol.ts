import { type Broker, tolerate } from '../broker.ts';
import { BUSES, type BusRecord } from '../buses/catalog.ts';
import { promoteDue } from '../delivery/housekeeping.ts';
import { destinationsOf, isAlias, recordsIn } from '../destinations/catalog.ts';
import {
  allPoints,
  partitionsOf,
  type Queue,
  resolveQueue,
  resolveSubscription,
} from '../destinations/queue.ts';
import { HOUR_MS } from '../limits.ts';
import { turnQueueOf } from '../ordering/turns.ts';
import { isRelayed } from '../points/choose.ts';
import { scanDocuments } from '../storage/documents.ts';
import { type Job, type JobOf, jobWrite, referenceTo } from '../storage/due-work.ts';
import { EVERYWHERE } from '../storage/walk.ts';
import { subscriptionRecords } from '../topics/subscribers.ts';
import type { Sequel } from './job.ts';
import { visitPage } from './visit.ts';

async function* queuesAfter(broker: Broker, [busName, name]: [string?, string?] = []) {
  const { catalog } = broker;
  for (let range: { from?: string; after?: string } = { from: busName }; ; ) {
    const [bus] = await scanDocuments<BusRecord>(catalog, { pk: BUSES, limit: 1, ...range });
    if (!bus) return;
    const after = bus.value.name === busName ? name : undefined;
    for await (const record of recordsIn(broker, destinationsOf(bus.value), after)) {
      if (!isAlias(record)) yield resolveQueue(bus.value, record, broker.clock.now());
    }
    range = { after: bus.value.name };
  }
}

async function inspect(broker: Broker, queue: Queue, deep: boolean): Promise<void> {
  const schedule = (job: Job, at = broker.clock.now()) =>
    broker.store.write(jobWrite(job, at), { lazy: true });
  const reference = referenceTo(queue);
  if (queue.record.type === 'topicSpace') {
    await schedule({ type: 'drain', outbox: reference });
    for await (const record of subscriptionRecords(broker, queue.uuid)) {
      await inspect(broker, resolveSubscription(queue, record, broker.clock.now()), deep);
    }
  }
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
  for await (const queue of queuesAfter(broker, job.after ?? [job.bus])) {
    if (job.bus !== undefined && queue.bus.name !== job.bus) break;
    await inspect(broker, queue, job.deep);
    const now = broker.clock.now();
    if (now > deadline) return { job: { ...job, after: [queue.bus.name, queue.name] }, at: now };
  }
  return job.deep
    ? undefined
    : { job: { type: 'patrol', deep: false }, at: broker.clock.now() + HOUR_MS };
}
