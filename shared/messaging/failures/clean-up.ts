import type { Broker } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { untilWon } from '../../records/until-won.ts';
import { type Chunk, discardReasonOf, isEmpty, wasLeasedAlone } from '../../storage/chunk.ts';
import { UnitOfWork } from '../../storage/unit-of-work.ts';
import { EVERYWHERE, locateChunk, readReady, readWindow, type Window } from '../../storage/walk.ts';
import { type Failure, fail, removeExpired } from './failures.ts';
import { Moves } from './moves.ts';

/** How a lease has ended without its consumer's word, if it has. */
export function lapseOf(
  lease: { token: string; until: number; generation: number },
  now: number,
  generation: number,
): Failure | undefined {
  const isShared = !wasLeasedAlone(lease);
  // The successor gets these at once, ahead of what is new.
  if (lease.generation > 0 && lease.generation < generation) {
    return { at: now, delayMs: 0, cause: 'Its consumer was replaced.', isShared };
  }
  return lease.until <= now ? { at: lease.until, cause: 'The lease lapsed.', isShared } : undefined;
}

function lapsesIn(chunk: Chunk, now: number, generation: number): [number, Failure][] {
  // Under strict order a batch lapses as a whole, through its group lock.
  if (chunk.partition.order !== 'priority') return [];
  const lapses: [number, Failure][] = [];
  for (const { token, deadlines, generation: taken } of chunk.leases) {
    for (const [slot, until] of deadlines) {
      const lapse = lapseOf({ token, until, generation: taken }, now, generation);
      if (lapse) lapses.push([slot, lapse]);
    }
  }
  return lapses;
}

function needsCleanUp(chunk: Chunk, now: number, generation = 0): boolean {
  return (
    isEmpty(chunk) ||
    chunk.waiting.some((slot) => discardReasonOf(chunk, slot, now)) ||
    lapsesIn(chunk, now, generation).length > 0
  );
}

/** One commit's worth. Returns the chunks that it went to work on. */
async function stageCleanUp(unit: UnitOfWork, chunks: Chunk[], now: number, generation: number) {
  const moves = new Moves(unit);
  const started: Chunk[] = [];
  for (const chunk of chunks) {
    if (moves.full) break;
    started.push(chunk);
    unit.edit(chunk);
    await removeExpired(moves, chunk, chunk.waiting);
    for (const [slot, lapse] of lapsesIn(chunk, now, generation)) {
      if (moves.hasRoom) await fail(moves, chunk, slot, lapse);
    }
  }
  await moves.stage();
  return started;
}

/**
 * Ends the lapsed leases, and removes the expired messages, of chunks in Ready or InFlight. Returns whether
 * there were any, in which case the caller's copies are out of date.
 */
export async function cleanUp(broker: Broker, chunks: Chunk[], generation = 0): Promise<boolean> {
  const now = broker.clock.now();
  const needingCleanUp = (candidates: (Chunk | undefined)[]) =>
    candidates.flatMap((chunk) => (chunk && needsCleanUp(chunk, now, generation) ? chunk : []));
  let pending = needingCleanUp(chunks);
  const found = pending.length > 0;
  while (pending.length > 0) {
    await untilWon(broker, async () => {
      const unit = new UnitOfWork(broker);
      const started = await stageCleanUp(unit, pending, now, generation);
      const won = await unit.commit();
      const stale = won ? needingCleanUp(started.map((chunk) => unit.edit(chunk))) : started;
      const reread = stale
        .filter((chunk) => !(won && isEmpty(chunk)))
        .map(({ partition, position }) => locateChunk(broker, partition, position));
      const left = needingCleanUp(await Promise.all(reread));
      pending = [...left, ...pending.slice(started.length)];
      // A rival that has done the same work is as good as a win.
      return won || left.length < started.length || undefined;
    });
  }
  return found;
}

const PAGE = 256;

/** Cleans up one page of a window. Returns its chunks as they are then, and the rest of the window. */
export async function cleanUpPage(
  broker: Broker,
  partition: Partition,
  window: Window,
  { ranges, generation }: { ranges: ('ready' | 'inFlight')[]; generation?: number },
): Promise<{ chunks: Chunk[]; rest?: Window }> {
  const options = { ranges, limit: PAGE };
  const page = await readWindow(broker, partition, window, options);
  const covered = { ...window, to: page.next ?? window.to };
  const changed = await cleanUp(broker, page.chunks, generation);
  const { chunks } = changed ? await readWindow(broker, partition, covered, options) : page;
  return { chunks, rest: page.next === undefined ? undefined : { ...window, from: page.next } };
}

/** Cleans up the first chunks of each partition. Returns whether any needed it. */
export async function cleanUpHeads(
  broker: Broker,
  partitions: Partition[],
  limit: number,
): Promise<boolean> {
  const pages = await Promise.all(
    partitions.map((one) => readReady(broker, one, EVERYWHERE, limit)),
  );
  return cleanUp(
    broker,
    pages.flatMap(({ chunks }) => chunks),
  );
}
