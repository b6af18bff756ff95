import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../../broker.ts';
import type { Queue } from '../../catalog/destination.ts';
import { jobWrite, referenceTo } from '../../storage/due-work.ts';
import { queueKey } from '../../storage/layout.ts';

// A temporary queue, or a subscription that is not durable, lasts while some consumer shows signs of life.

export const isTransient = ({ record }: Queue) =>
  record.settings.durable === false || record.settings.temporary === true;

const reported = remembered(() => new LRUCache<string, number>({ max: 2000 }));

export async function reportAt(broker: Broker, queue: Queue, heardAt: number): Promise<void> {
  await broker.store.write(
    { update: queueKey(queue, 'presence'), set: { heardAt } },
    { lazy: true },
  );
  reported(broker).set(queue.uuid, heardAt);
}

export async function showPresence(
  broker: Broker,
  queue: Queue,
  { always = false } = {},
): Promise<void> {
  if (!isTransient(queue)) return;
  const now = broker.clock.now();
  const silentMs = now - (reported(broker).get(queue.uuid) ?? 0);
  if (always || silentMs > queue.settings.consumerTimeoutMs / 10)
    await reportAt(broker, queue, now);
}

/** When the queue may be deleted, unless a consumer is heard from first. */
export async function lapsesAt({ store }: Broker, queue: Queue): Promise<number> {
  const { record, settings } = queue;
  const heardAt = (await store.get(queueKey(queue, 'presence')))?.heardAt as number | undefined;
  // A sign of life is written only now and then, so it may be a little out of date.
  return (heardAt ?? record.createdAt ?? 0) + 1.1 * settings.consumerTimeoutMs;
}

export const watchPresence = (broker: Broker, queue: Queue, at: number) =>
  broker.store.write(jobWrite({ type: 'presence', queue: referenceTo(queue) }, at));

/** Its only consumer has detached, so it goes at the next sweep. */
export async function endPresence(broker: Broker, queue: Queue): Promise<void> {
  if (queue.record.settings.durable !== false) return;
  await reportAt(broker, queue, 0);
  await watchPresence(broker, queue, 0);
}
