import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { jobWrite, referenceTo } from '../../storage/due-work.ts';
import { destinationStateKey } from '../../storage/layout.ts';

// A temporary queue, or a subscription that is not durable, lasts while some consumer shows signs of life.

export const isTransient = ({ record }: Destination) =>
  record.settings.durable === false || record.settings.temporary === true;

const reported = remembered(() => new LRUCache<string, number>({ max: 2000 }));

export async function reportAt(
  broker: Broker,
  destination: Destination,
  heardAt: number,
): Promise<void> {
  await broker.store.write(
    { update: destinationStateKey(destination, 'presence'), set: { heardAt } },
    { lazy: true },
  );
  reported(broker).set(destination.uuid, heardAt);
}

export async function showPresence(
  broker: Broker,
  destination: Destination,
  { always = false } = {},
): Promise<void> {
  if (!isTransient(destination)) return;
  const now = broker.clock.now();
  const silentMs = now - (reported(broker).get(destination.uuid) ?? 0);
  if (always || silentMs > destination.settings.consumerTimeoutMs / 10)
    await reportAt(broker, destination, now);
}

/** When the queue may be deleted, unless a consumer is heard from first. */
export async function lapsesAt({ store }: Broker, destination: Destination): Promise<number> {
  const { record, settings } = destination;
  const heardAt = (await store.get(destinationStateKey(destination, 'presence')))?.heardAt as
    | number
    | undefined;
  // A sign of life is written only now and then, so it may be a little out of date.
  return (heardAt ?? record.createdAt ?? 0) + 1.1 * settings.consumerTimeoutMs;
}

export const watchPresence = (broker: Broker, destination: Destination, at: number) =>
  broker.store.write(jobWrite({ type: 'presence', queue: referenceTo(destination) }, at));

/** Its only consumer has detached, so it goes at the next sweep. */
export async function endPresence(broker: Broker, destination: Destination): Promise<void> {
  if (destination.record.settings.durable !== false) return;
  await reportAt(broker, destination, 0);
  await watchPresence(broker, destination, 0);
}
