import type { Broker } from '../broker.ts';
import { BrokerError, hasCode, quoted } from '../errors.ts';
import { DAY_MS, SECOND_MS } from '../limits.ts';
import { atomically, type Change } from '../storage/change.ts';
import { documentItem, readDocument, unchanged } from '../storage/documents.ts';
import { digest } from '../storage/layout.ts';

export interface Idempotency {
  key: string | undefined;
  /** The user and the name addressed. */
  scope: string[];
  /** What a repeat must match. */
  content: unknown;
  /** Looks for an earlier attempt first, where starting again would itself change something. */
  readFirst?: boolean;
}

interface Marker<T> {
  fingerprint: string;
  result: T;
  until: number;
}

/**
 * Like `atomically`, but a repeat under the same key gets the first result and changes nothing. The
 * marker is part of the commit, so a first attempt pays for no read.
 */
export async function once<T>(
  broker: Broker,
  { key, scope, content, readFirst }: Idempotency,
  build: (change: Change) => Promise<T>,
): Promise<T> {
  if (key === undefined) return atomically(broker, build);
  const markerKey = { pk: `sent#${digest(JSON.stringify([...scope, key]), 40)}`, sk: '-' };
  const fingerprint = digest(JSON.stringify(content), 32);

  const earlierResult = async (): Promise<T | undefined> => {
    const marker = await readDocument<Marker<T>>(broker.store, markerKey);
    if (!marker || marker.value.until <= broker.clock.now()) return undefined;
    if (marker.value.fingerprint !== fingerprint) {
      throw new BrokerError(
        'IdempotencyConflict',
        `The idempotency key ${quoted(key)} was used for other content. Use a new key.`,
      );
    }
    // A store may show a write before it is on disk. One more write waits until it is.
    const touch = { update: markerKey, add: { repeats: 1 }, if: unchanged(marker) };
    return (await broker.store.write(touch)).ok ? marker.value.result : undefined;
  };

  try {
    return await atomically(broker, async (change, losses) => {
      const earlier = readFirst || losses > 0 ? await earlierResult() : undefined;
      if (earlier !== undefined) return earlier;
      const result = await build(change);
      const now = broker.clock.now();
      const ttl = Math.ceil((now + DAY_MS) / SECOND_MS);
      const marker: Marker<T> = { fingerprint, result, until: ttl * SECOND_MS };
      change.write({
        put: { ...documentItem(markerKey, marker), ttl },
        // The store deletes an expired item only in its own time.
        if: [['ttl', 'absentOrAtMost', Math.floor(now / SECOND_MS)]],
      });
      return result;
    });
  } catch (error) {
    // The first attempt may be just what filled the queue, or ended the lease, that refuses this one.
    const isRefusal = error instanceof BrokerError && !hasCode(error, 'Unavailable');
    const earlier = isRefusal ? await earlierResult() : undefined;
    if (earlier === undefined) throw error;
    return earlier;
  }
}
