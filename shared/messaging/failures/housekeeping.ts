import type { Broker } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { SECOND_MS } from '../../limits.ts';
import type { Write } from '../../ports/store.ts';
import { END } from '../../ports/store.ts';
import {
  type Document,
  deleteDocument,
  documentItem,
  toDocument,
} from '../../records/documents.ts';
import { mintId } from '../../records/ids.ts';
import { type Chunk, firstDeadline } from '../../storage/chunk.ts';
import { isChunk, toChunks } from '../../storage/chunk-item.ts';
import { dueFrom, headerKey, laneOf, prefixOf, sortKey } from '../../storage/layout.ts';
import { UnitOfWork } from '../../storage/unit-of-work.ts';
import type { Window } from '../../storage/walk.ts';
import { cleanUpPage } from './clean-up.ts';

// Receivers keep the head of a partition short: they promote what has come due, and move what is leased for
// long to the InFlight range. Such a move leaves a timer in the Delayed range, at the chunks' first deadline,
// so nobody reads InFlight until a lease there may have lapsed.

/** A move is two writes. */
export const MOVES_PER_COMMIT = 48;
export const LOCK_MS = SECOND_MS / 2;

function timerWrite(broker: Broker, partition: Partition, window: Window, at: number): Write {
  const sk = sortKey('delayed', `0${mintId(broker)}`, at);
  return { put: documentItem({ pk: partition.id, sk }, window) };
}

/** Bulk work goes to one receiver at a time, since all would otherwise pay for the same commit. */
export async function underLock(
  broker: Broker,
  partition: Partition,
  work: () => Promise<unknown>,
) {
  const update = headerKey(partition);
  const now = broker.clock.now();
  const busyUntil = now + LOCK_MS;
  const lazy = { lazy: true };
  const { ok } = await broker.store.write(
    { update, set: { busyUntil }, if: [['busyUntil', 'absentOrAtMost', now]] },
    lazy,
  );
  if (!ok) return false;
  await work();
  await broker.store.write(
    { update, remove: ['busyUntil'], if: [['busyUntil', 'equals', busyUntil]] },
    lazy,
  );
  return true;
}

async function fireTimer(broker: Broker, partition: Partition, timer: Document<Window>) {
  const writes = [deleteDocument(timer)];
  const { chunks, rest } = await cleanUpPage(broker, partition, timer.value, {
    ranges: ['inFlight'],
  });
  if (rest) writes.push(timerWrite(broker, partition, rest, broker.clock.now()));
  if (chunks.length > 0) {
    const window = { ...timer.value, to: rest?.from ?? timer.value.to };
    writes.push(timerWrite(broker, partition, window, Math.min(...chunks.map(firstDeadline))));
  }
  await broker.store.commit(writes, { lazy: true });
}

/** Deals with the oldest of what has come due. Returns whether there may be more. */
export async function promoteDue(broker: Broker, partition: Partition): Promise<boolean> {
  const items = await broker.store.scan({
    pk: partition.id,
    from: dueFrom(broker.clock.now()),
    to: prefixOf.delayed + END,
    reverse: true,
    limit: MOVES_PER_COMMIT,
  });
  const unit = new UnitOfWork(broker);
  unit.lazy = true;
  for (const chunk of toChunks(partition, items)) unit.edit(chunk).range = 'ready';
  const won = await unit.commit();
  // Each timer may stand for a commit's worth of lapses.
  const timers = items.filter((item) => !isChunk(item));
  const fired = timers.slice(0, 4);
  for (const timer of fired) await fireTimer(broker, partition, toDocument(timer));
  return !won || items.length === MOVES_PER_COMMIT || fired.length < timers.length;
}

/** Moves fully leased chunks out of the receivers' way. One that changes meanwhile stays. */
export async function moveToInFlight(broker: Broker, partition: Partition, chunks: Chunk[]) {
  for (let start = 0; start < chunks.length; ) {
    const lane = laneOf((chunks[start] as Chunk).position);
    const next = chunks.slice(start, start + MOVES_PER_COMMIT);
    const batch = next.filter(({ position }) => laneOf(position) === lane);
    start += batch.length;

    const unit = new UnitOfWork(broker);
    unit.lazy = true;
    for (const chunk of batch) unit.edit(chunk).range = 'inFlight';
    const window = { from: batch[0]?.position ?? '', to: batch.at(-1)?.position ?? '' };
    unit.write(timerWrite(broker, partition, window, Math.min(...batch.map(firstDeadline))));
    await unit.commit();
  }
}
