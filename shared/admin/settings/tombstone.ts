import { randomUUID } from 'node:crypto';
import type { Broker } from '../../broker.ts';
import { type BusRecord, readBus } from '../../catalog/buses.ts';
import type { Point } from '../../catalog/destination.ts';
import {
  allPoints,
  type Partition,
  partitionsOf,
  resolveDestination,
} from '../../catalog/destination.ts';
import type { DestinationRecord, PointRecord } from '../../catalog/destination-records.ts';
import { picked } from '../../collections.ts';
import { exceptionIndexOf } from '../../messaging/failures/exception-index.ts';
import { removeExpired } from '../../messaging/failures/failures.ts';
import { Moves } from '../../messaging/failures/moves.ts';
import { retainedPartition } from '../../messaging/routing/retained.ts';
import type { Key, Write } from '../../ports/store.ts';
import { documentItem, readDocument } from '../../records/documents.ts';
import { type Chunk, remainingSlots } from '../../storage/chunk.ts';
import { readCounters } from '../../storage/counters.ts';
import { jobWrite } from '../../storage/due-work.ts';
import { tokenQueueOf } from '../../storage/group-tokens.ts';
import { destinationStateKey, pointersOf, statePartitionOf } from '../../storage/layout.ts';
import { atomically } from '../../storage/unit-of-work.ts';
import { type ScanPosition, scanPositionAt, walk } from '../../storage/walk.ts';
import { counted } from '../../words.ts';

const PAGE = 64;

export type Disposal = 'discard' | 'move';

/** What stands in for a deleted destination until no stalled sender can still write to it. */
interface Tombstone {
  bus: BusRecord;
  record: DestinationRecord;
  /** A subscription's topic space. */
  space?: DestinationRecord;
  /** Present if only these points have gone, and the destination lives on. */
  points?: PointRecord[];
  messages: Disposal;
}

export const tombstoneKey = (uuid: string): Key => ({ pk: 'tombstones', sk: uuid });

/** Tells the sweep, and returns the write that must commit with the removal. */
export async function prepareTombstone(
  broker: Broker,
  { bus, ...rest }: Tombstone,
): Promise<Write> {
  const uuid = rest.points ? randomUUID() : rest.record.uuid;
  const now = broker.clock.now();
  await broker.store.write(jobWrite({ type: 'tombstone', uuid, until: now + broker.graceMs }, now));
  const bareBus = { ...picked(bus, ['name', 'uuid', 'settings', 'engines']), policies: [] };
  return { put: documentItem(tombstoneKey(uuid), { ...rest, bus: bareBus } satisfies Tombstone) };
}

/** Moves or discards all that the partitions hold. False if time ran out first. */
export async function emptyPartitions(
  broker: Broker,
  partitions: Partition[],
  messages: Disposal,
  hasTime: () => boolean,
): Promise<boolean> {
  let position: ScanPosition | undefined;
  async function dispose(moves: Moves, chunk: Chunk): Promise<void> {
    const { unit } = moves;
    if (messages === 'discard')
      return unit.discard(chunk, remainingSlots(chunk), 'destinationDeleted');
    // A move would bring what has expired back to life.
    await removeExpired(moves, chunk, remainingSlots(chunk));
    await moves.deadLetter(chunk, remainingSlots(unit.edit(chunk)), 'DestinationDeleted');
  }
  do {
    if (!hasTime()) return false;
    position = await atomically(broker, async (unit) => {
      const { chunks, next } = await walk(broker, partitions, position, { limit: PAGE });
      const moves = new Moves(unit);
      for (const chunk of chunks) if (!moves.full) await dispose(moves, chunk);
      await moves.stage();
      // Some may have been left, for want of room in the commit.
      return chunks[0] ? scanPositionAt(chunks[0]) : next;
    });
  } while (position);
  return true;
}

/** Deletes what a partition holds besides chunks. */
export async function clearPartition({ store }: Broker, pk: string): Promise<void> {
  let after: string | undefined;
  do {
    const items = await store.scan({ pk, after, limit: PAGE });
    await Promise.all(
      items.map(({ sk }) =>
        store.write({ delete: { pk, sk }, if: [['m', 'absent']] }, { lazy: true }),
      ),
    );
    after = items[PAGE - 1]?.sk;
  } while (after);
}

/** True once nothing is left to do for now. */
export async function drainTombstone(
  broker: Broker,
  uuid: string,
  hasTime: () => boolean,
): Promise<boolean> {
  const tombstone = (await readDocument<Tombstone>(broker.catalog, tombstoneKey(uuid)))?.value;
  if (!tombstone) return true;
  const bus = (await readBus(broker, tombstone.bus.name))?.value;
  const busLives = bus?.uuid === tombstone.bus.uuid;
  const home = busLives ? bus : tombstone.bus;
  const destination = resolveDestination(
    home,
    tombstone.record,
    0,
    tombstone.space && resolveDestination(home, tombstone.space, 0),
    tombstone.points,
  );
  const isWhole = !tombstone.points;
  const inUse = busLives ? resolveDestination(home, tombstone.record, 0).points : [];
  // An engine's removal writes these tombstones first, and may then be refused.
  const isLiving = ({ id }: Point) =>
    destination.record.type === 'topicSpace' && inUse.some((point) => point.id === id);
  if (!isWhole && destination.points.some(isLiving)) return true;
  const tokenQueue = tokenQueueOf(destination);
  if (tokenQueue && isWhole) await broker.groupTokens.destroy(tokenQueue);
  const partitions = partitionsOf(destination);
  const messages = busLives ? tombstone.messages : 'discard';
  if (!(await emptyPartitions(broker, partitions, messages, hasTime))) return false;

  const retained =
    destination.record.type === 'topicSpace' && isWhole ? [retainedPartition(destination)] : [];
  if (!(await emptyPartitions(broker, retained, 'discard', hasTime))) return false;

  if (tombstone.messages === 'discard' && !tombstone.space) {
    // Nobody chose to discard what is sent from now on. A subscriber who has left did.
    await broker.catalog.write({
      put: documentItem(tombstoneKey(uuid), { ...tombstone, messages: 'move' }),
    });
  }
  for (const point of allPoints(destination)) {
    const { discarded } = await readCounters(broker, point);
    if (discarded.destinationDeleted) {
      // The counters go with the destination, so the log keeps this count.
      broker.warn(
        `Discarded ${counted(discarded.destinationDeleted, 'message')} with ${point.name}`,
      );
    }
    await clearPartition(broker, statePartitionOf(point));
  }
  const keys = partitions.flatMap((partition) => [partition.id, pointersOf(partition)]);
  if (isWhole)
    keys.push(destinationStateKey(destination, 'drain').pk, exceptionIndexOf(destination.uuid));
  for (const pk of keys) await clearPartition(broker, pk);
  return true;
}
