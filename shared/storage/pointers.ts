import type { Broker } from '../broker.ts';
import type { Partition } from '../catalog/destination.ts';
import { digest } from '../digest.ts';
import type { Key } from '../ports/store.ts';
import { END } from '../ports/store.ts';
import type { Chunk } from './chunk.ts';
import { pointersOf, sortKey } from './layout.ts';
import { locateChunk } from './walk.ts';

// With `indexCorrelationId`, a pointer leads from a correlation id to each chunk that holds it.
// Pointers are written before their chunk and deleted after it, so one may lead nowhere.

const DIGEST_DIGITS = 12;

export const correlationDigest = (correlationId: string) => digest(correlationId, DIGEST_DIGITS);

function pointerKeys({ partition, position, manifest }: Chunk): Key[] {
  const { correlation } = manifest.labels;
  if (correlation === '') return [];
  const digests = [...new Set([correlation].flat())].filter(Boolean);
  return digests.map((prefix) => ({ pk: pointersOf(partition), sk: prefix + position }));
}

export async function writePointers({ store, clock }: Broker, chunks: Chunk[]): Promise<void> {
  const items = chunks.flatMap((chunk) =>
    pointerKeys(chunk).map((key) => ({ ...key, dueAt: chunk.manifest.dueAt, at: clock.now() })),
  );
  await Promise.all(items.map((put) => store.write({ put }, { lazy: true })));
}

export async function deletePointers({ store }: Broker, chunks: Chunk[]): Promise<void> {
  const keys = chunks.flatMap(pointerKeys);
  await Promise.all(keys.map((key) => store.write({ delete: key }, { lazy: true })));
}

/** One page of the chunks that may hold a correlation id, in delivery order. */
export async function followPointers(
  broker: Broker,
  partition: Partition,
  { correlationId, after, limit }: { correlationId: string; after: string; limit: number },
): Promise<{ chunks: Chunk[]; last?: string }> {
  const from = correlationDigest(correlationId);
  const pk = pointersOf(partition);
  const pointers = await broker.store.scan({ pk, from: from + after, to: from + END, limit });
  const chunks = await Promise.all(
    pointers.map(async ({ sk, dueAt, at = 0 }) => {
      const position = sk.slice(DIGEST_DIGITS);
      const delayedKey = dueAt ? sortKey('delayed', position, dueAt as number) : undefined;
      const chunk = await locateChunk(broker, partition, position, delayedKey);
      if (!chunk && Number(at) < broker.clock.now() - broker.graceMs) {
        await broker.store.write({ delete: { pk, sk } }, { lazy: true });
      }
      return chunk ?? [];
    }),
  );
  return { chunks: chunks.flat(), last: pointers[limit - 1]?.sk.slice(DIGEST_DIGITS) };
}
