import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../broker.ts';
import type { Write } from '../ports/store.ts';

const written = remembered(() => new LRUCache<string, Promise<unknown>>({ max: 2000 }));

/** Makes a write that must come before some commit, unless this handler has made the one of that name already. */
export async function writeOnce(broker: Broker, name: string, write: () => Write): Promise<void> {
  const known = written(broker);
  if (!known.has(name)) known.set(name, broker.store.write(write(), { lazy: true }));
  await known.get(name)?.catch((error) => {
    known.delete(name);
    throw error;
  });
}
