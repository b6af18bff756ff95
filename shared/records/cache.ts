import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../broker.ts';
import { SECOND_MS } from '../limits.ts';
import { sleep } from '../ports/clock.ts';

const CACHE_MS = SECOND_MS;

const entries = remembered(
  () => new LRUCache<string, { readAt: number; value: Promise<unknown> }>({ max: 5000 }),
);

/** A read that fails or finds nothing is not kept. */
function forgetMiss(
  cache: { delete(name: string): unknown },
  name: string,
  read: Promise<unknown>,
) {
  const forget = () => cache.delete(name);
  read.then((found) => found ?? forget(), forget);
}

/** Configuration read within the last second. A miss is not kept, so what is new shows at once. */
export function cached<T>(broker: Broker, name: string, read: () => Promise<T>): Promise<T> {
  const cache = entries(broker);
  const now = broker.clock.now();
  const known = cache.get(name);
  if (known && now >= known.readAt && now < known.readAt + CACHE_MS) {
    return known.value as Promise<T>;
  }
  const value = read();
  cache.set(name, { readAt: now, value });
  forgetMiss(cache, name, value);
  return value;
}

const stampedEntries = remembered(() => new LRUCache<string, Promise<unknown>>({ max: 5000 }));

/** What was read under a name that holds a stamp, which every change to it replaces. So it needs no reading again. */
export function stamped<T>(broker: Broker, name: string, read: () => Promise<T>): Promise<T> {
  const cache = stampedEntries(broker);
  const known = cache.get(name);
  if (known) return known as Promise<T>;
  const value = read();
  cache.set(name, value);
  forgetMiss(cache, name, value);
  return value;
}

/** How long other handlers may go on using configuration that has changed. */
export const stalenessMs = ({ distributed }: Broker) => (distributed ? CACHE_MS : 0);

/** Resolves once no handler can start a request under the configuration as it was. */
export async function outlastCaches(broker: Broker): Promise<void> {
  entries(broker).clear();
  await sleep(broker.clock, stalenessMs(broker));
}
