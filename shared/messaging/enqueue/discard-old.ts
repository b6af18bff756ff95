import type { Broker } from '../../broker.ts';
import type { Partition, Point } from '../../catalog/destination.ts';
import { END } from '../../ports/store.ts';
import { hex } from '../../records/ids.ts';
import { type Chunk, label } from '../../storage/chunk.ts';
import { type Load, readCounters } from '../../storage/counters.ts';
import { idOf, laneOf } from '../../storage/layout.ts';
import { UnitOfWork } from '../../storage/unit-of-work.ts';
import { readDelayed, readReady } from '../../storage/walk.ts';

/** The sender's own chunks need the rest of its commit. */
const IN_SENDERS_COMMIT = 8;
const IN_OWN_COMMIT = 90;

const LARGEST_PAGE = 1024;
/** There are ten priorities. With more groups than this, "oldest" is the oldest of those seen. */
const MOST_PAGES = 12;

/** The copies of one chunk of publications share an id, and differ in their slots. */
const ageOf = ({ position, waiting }: Chunk) => idOf(position) + hex(waiting[0] ?? 0, 2);

type Victims = [chunk: Chunk, slots: number[]][];

/** The front of every lane, and the id up to which that is all there is. */
async function readFronts(broker: Broker, partition: Partition, limit: number) {
  const { chunks, next: moreDelayed } = await readDelayed(broker, partition, { limit });
  let horizon = END;
  let from: string | undefined = '';
  for (let pages = 0; from !== undefined && pages < MOST_PAGES; pages++) {
    const page = await readReady(broker, partition, { from, to: END }, limit);
    chunks.push(...page.chunks);
    const last = page.next === undefined ? undefined : page.chunks.at(-1)?.position;
    if (last && idOf(last) < horizon) horizon = idOf(last);
    from = last && laneOf(last) + END;
  }
  return { chunks, horizon, isWhole: horizon === END && !moreDelayed };
}

/** The oldest waiting messages that cover `excess`, or as many as were found. */
async function findVictims(unit: UnitOfWork, point: Point, excess: Load): Promise<Victims> {
  for (let limit = 8; ; limit *= 4) {
    const fronts = await Promise.all(
      point.partitions.map((p) => readFronts(unit.broker, p, limit)),
    );
    const [horizon = END] = fronts.map((front) => front.horizon).sort();
    const isLastTry = fronts.every(({ isWhole }) => isWhole) || limit >= LARGEST_PAGE;
    const oldestFirst = fronts
      .flatMap(({ chunks }) => chunks)
      .filter(({ position }) => isLastTry || idOf(position) <= horizon)
      .map((chunk) => unit.current(chunk))
      .sort((a, b) => (ageOf(a) < ageOf(b) ? -1 : 1));

    const victims: Victims = [];
    const left = { ...excess };
    const covered = () => left.messages <= 0 && left.bytes <= 0;
    for (const chunk of oldestFirst) {
      const slots: number[] = [];
      for (const slot of chunk.waiting) {
        if (covered()) break;
        slots.push(slot);
        left.messages--;
        left.bytes -= label(chunk, 'size', slot);
      }
      if (slots.length > 0) victims.push([chunk, slots]);
    }
    if (covered() || isLastTry || victims.length >= IN_OWN_COMMIT) return victims;
  }
}

function discardAll(unit: UnitOfWork, point: Point, counters: Load, victims: Victims): number {
  // Two senders who see the same excess must not both remove it.
  if (victims.length > 0) unit.requireCounters(point, ['messages', 'above', counters.messages - 1]);
  for (const [chunk, slots] of victims) unit.discard(chunk, slots, 'overflow');
  return victims.reduce((sum, [, slots]) => sum + slots.length, 0);
}

/** In commits of their own, until the point holds no more than `target`. */
async function discardDownTo(
  { broker, discardedAhead }: UnitOfWork,
  point: Point,
  target: Load,
): Promise<void> {
  for (;;) {
    const counters = await readCounters(broker, point);
    const excess = {
      messages: counters.messages - target.messages,
      bytes: counters.bytes - target.bytes,
    };
    const own = new UnitOfWork(broker);
    const victims = await findVictims(own, point, excess);
    if (victims.length === 0) return;
    const count = discardAll(own, point, counters, victims.slice(0, IN_OWN_COMMIT));
    // Losing means that the queue has shrunk, or that a victim has been taken, so this ends.
    if (await own.commit())
      discardedAhead.set(point.id, (discardedAhead.get(point.id) ?? 0) + count);
  }
}

/**
 * Stages the discard of the oldest waiting messages that cover `excess`, and returns their number. If
 * they are too many for the sender's commit, it returns undefined: they go first, once the rest of
 * the unit of work has proved acceptable, and then that is built again.
 */
export async function discardOldest(
  unit: UnitOfWork,
  point: Point,
  counters: Load,
  excess: Load,
): Promise<number | undefined> {
  const victims = await findVictims(unit, point, excess);
  if (victims.length <= IN_SENDERS_COMMIT) return discardAll(unit, point, counters, victims);
  const target = {
    messages: counters.messages - excess.messages,
    bytes: counters.bytes - excess.bytes,
  };
  unit.retryAfter(() => discardDownTo(unit, point, target));
  return undefined;
}
