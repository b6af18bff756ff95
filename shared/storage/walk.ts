import type { Broker } from '../broker.ts';
import type { Partition } from '../catalog/destination.ts';
import { END } from '../ports/store.ts';
import type { Chunk } from './chunk.ts';
import { chunkKey, toChunks } from './chunk-item.ts';
import { prefixOf, sortKey } from './layout.ts';

/** Finds a chunk in whichever range it is now. */
export async function locateChunk(
  { store }: Broker,
  partition: Partition,
  position: string,
  delayedKey?: string,
): Promise<Chunk | undefined> {
  const pk = partition.id;
  const ready = sortKey('ready', position);
  const item = await store.get({ pk, sk: ready });
  if (item) return toChunks(partition, [item])[0];
  // Separate reads could miss a chunk that moves between them.
  const sortKeys = [ready, sortKey('inFlight', position), ...(delayedKey ? [delayedKey] : [])];
  return toChunks(partition, await store.snapshot(sortKeys.map((sk) => ({ pk, sk }))))[0];
}

/** Inclusive bounds on positions. */
export interface Window {
  from: string;
  to: string;
}

export const EVERYWHERE: Window = { from: '', to: END };

export const wholeLane = (lane: string): Window => ({ from: lane, to: lane + END });

/** Appended to a position, gives a bound that leaves it out. */
export const PAST = ' ';

export interface Page {
  chunks: Chunk[];
  /** Where to go on from; absent at the end. */
  next?: string;
}

/** One page of a window, merged from the given ranges in order of position. */
export async function readWindow(
  { store }: Broker,
  partition: Partition,
  { from, to }: Window,
  options: { ranges: ('ready' | 'inFlight')[]; limit: number; eventual?: boolean },
): Promise<Page> {
  const { ranges, limit, eventual } = options;
  const pages = await Promise.all(
    ranges.map((range) =>
      store.scan({
        pk: partition.id,
        from: sortKey(range, from),
        to: sortKey(range, to),
        limit,
        eventual,
      }),
    ),
  );
  // Past the end of a full page, that range may hold chunks that have not been read.
  const [horizon] = pages.flatMap((page) => page[limit - 1]?.sk.slice(1) ?? []).sort();
  const chunks = toChunks(partition, pages.flat())
    .filter(({ position }) => horizon === undefined || position <= horizon)
    .sort((a, b) => Number(a.position > b.position) - Number(a.position < b.position))
    .filter(({ position }, index, all) => position !== all[index - 1]?.position);
  return { chunks, next: horizon && horizon < to ? horizon + PAST : undefined };
}

/** One page of a window, in Ready alone. */
export function readReady(
  broker: Broker,
  partition: Partition,
  window: Window,
  limit: number,
): Promise<Page> {
  return readWindow(broker, partition, window, { ranges: ['ready'], limit });
}

/** One page of the Delayed range, soonest first. */
export async function readDelayed(
  { store }: Broker,
  partition: Partition,
  { start, limit, eventual }: { start?: string; limit: number; eventual?: boolean },
): Promise<Page> {
  const from = prefixOf.delayed;
  const range = { pk: partition.id, from, to: start || from + END, reverse: true, eventual };
  const items = await store.scan({ ...range, limit: limit + 1 });
  return { chunks: toChunks(partition, items.slice(0, limit)), next: items[limit]?.sk };
}

/** Where a walk stands: the partition, whether it has reached the Delayed range, and a key. */
export type ScanPosition = [partition: string, delayed: boolean, key: string];

/** The scan position from which a walk meets this chunk first. */
export function scanPositionAt(chunk: Chunk): ScanPosition {
  const delayed = chunk.range === 'delayed';
  return [chunk.partition.id, delayed, delayed ? chunkKey(chunk).sk : chunk.position];
}

/**
 * One page of all that the partitions hold: in delivery order, and then the delayed. A chunk that
 * moves between ranges meanwhile may be missed or seen twice.
 */
export async function walk(
  broker: Broker,
  partitions: Partition[],
  scanPosition: ScanPosition | undefined,
  options: { limit: number; eventual?: boolean },
): Promise<{ chunks: Chunk[]; next?: ScanPosition }> {
  // A partition that has been retired since was empty, and came before those that are left.
  const found = partitions.findIndex(({ id }) => id === scanPosition?.[0]);
  const index = Math.max(0, found);
  const partition = partitions[index];
  if (!partition) return { chunks: [] };
  const [, delayed, key] = scanPosition && found >= 0 ? scanPosition : [partition.id, false, ''];

  if (!delayed) {
    const { chunks, next } = await readWindow(
      broker,
      partition,
      { from: key, to: END },
      { ranges: ['ready', 'inFlight'], ...options },
    );
    return { chunks, next: [partition.id, next === undefined, next ?? ''] };
  }
  const { chunks, next } = await readDelayed(broker, partition, { start: key, ...options });
  const following = partitions[index + 1];
  return {
    chunks,
    next: next ? [partition.id, true, next] : following && [following.id, false, ''],
  };
}

export async function holdsMessages(broker: Broker, partitions: Partition[]): Promise<boolean> {
  let scanPosition: ScanPosition | undefined;
  do {
    const { chunks, next } = await walk(broker, partitions, scanPosition, { limit: 8 });
    if (chunks.length > 0) return true;
    scanPosition = next;
  } while (scanPosition);
  return false;
}
