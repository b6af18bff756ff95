import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { digest } from '../../digest.ts';
import { BrokerError, hasCode, quoted } from '../../errors.ts';
import { DAY_MS, SECOND_MS } from '../../limits.ts';
import { type Document, documentItem, readDocument, unchanged } from '../../records/documents.ts';
import { atomically, type UnitOfWork } from '../../storage/unit-of-work.ts';

export interface Idempotency {
  key: string | undefined;
  /** The user and the name addressed. */
  scope: string[];
  /** What a repeat must match. */
  content: unknown;
  /** Where the names lead now. */
  targets: Destination[];
}

interface Marker<T> {
  fingerprint: string;
  result: T;
  until: number;
  /** The start of each target's uuid, by the digest of its name. */
  targets?: Record<string, string>;
}

/** What has crossed a link outlasts it, so a link has none. */
const uuidsOf = (targets: Destination[]) =>
  Object.fromEntries(
    targets.map(({ record, foreign }) => [
      digest(record.name, 8),
      foreign ? '' : record.uuid.slice(0, 8),
    ]),
  );

const conflict = (key: string, cause: string) =>
  new BrokerError(
    'IdempotencyConflict',
    `The idempotency key ${quoted(key)} was used ${cause}. Use a new key.`,
  );

/**
 * Like `atomically`, but a repeat under the same key gets the first result and changes nothing. The
 * marker is part of the commit, so a first attempt pays for no read.
 */
export async function once<T>(
  broker: Broker,
  { key, scope, content, targets }: Idempotency,
  build: (unit: UnitOfWork) => Promise<T>,
): Promise<T> {
  if (key === undefined) return atomically(broker, build);
  const markerKey = { pk: `sent#${digest(JSON.stringify([...scope, key]), 40)}`, sk: '-' };
  const fingerprint = digest(JSON.stringify(content), 32);
  const uuids = uuidsOf(targets);
  /** A marker whose messages went with their queues, which have been created again since. */
  let outdated: Document<Marker<T>> | undefined;

  const earlierResult = async (): Promise<T | undefined> => {
    const marker = await readDocument<Marker<T>>(broker.store, markerKey);
    outdated = undefined;
    if (!marker || marker.value.until <= broker.clock.now()) return undefined;
    const replaced = Object.entries(uuids).filter(
      ([name, uuid]) => (marker.value.targets?.[name] ?? uuid) !== uuid,
    );
    if (replaced.length > 0) {
      if (replaced.length < Object.keys(uuids).length)
        throw conflict(key, 'before some of these destinations were deleted and created again');
      outdated = marker;
      return undefined;
    }
    if (marker.value.fingerprint !== fingerprint) throw conflict(key, 'for other content');
    // A store may show a write before it is on disk. One more write waits until it is.
    const touch = { update: markerKey, add: { repeats: 1 }, if: unchanged(marker) };
    return (await broker.store.write(touch)).ok ? marker.value.result : undefined;
  };

  try {
    return await atomically(broker, async (unit, losses) => {
      const earlier = losses > 0 ? await earlierResult() : undefined;
      if (earlier !== undefined) return earlier;
      // What is done ahead of the commit, such as an eviction, would not be stopped by the marker.
      unit.mayBeRepeat = losses === 0;
      const result = await build(unit);
      const now = broker.clock.now();
      const ttl = Math.ceil((now + DAY_MS) / SECOND_MS);
      const marker: Marker<T> = { fingerprint, result, until: ttl * SECOND_MS, targets: uuids };
      unit.write({
        put: { ...documentItem(markerKey, marker), ttl },
        // The store deletes an expired item only in its own time.
        if: outdated
          ? unchanged(outdated)
          : [['ttl', 'absentOrAtMost', Math.floor(now / SECOND_MS)]],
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
