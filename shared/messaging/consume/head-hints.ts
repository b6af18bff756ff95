import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { SECOND_MS } from '../../limits.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { laneOf } from '../../storage/layout.ts';
import { MOVES_PER_COMMIT } from '../failures/housekeeping.ts';

// What a warm handler has learnt of a partition's head. It decides how much a receive reads and where it
// starts. It is never a position, so a wrong hint costs time and cannot lose a message.

/** Eight small chunks fit in one read unit. */
export const SMALLEST_SCAN = 8;
export const LARGEST_SCAN = 2048;
/** A scan that proved too short is repeated this many times longer, so that few repeats reach the largest. */
export const SCAN_GROWTH = 4;
/** After a full answer, the next scan is a little longer than this one needed to be. */
const MARGIN_WHEN_FULL = 1.25;
/** A scan that reaches the end pays only for what is there, so its limit can be generous. */
const MARGIN_AT_THE_END = 4;
/** A scan also meets items that are not chunks, such as the header. */
const SPARE_ITEMS = 2;

const WIDEST_WINDOW = 128;
/** The window widens fast and narrows slowly, since a lost race costs a write and a scan. */
const WIDENING = 2;
const NARROWING = 0.9;
/** With no race lost for this long, the rivals are taken to have gone. */
const CONTENTION_MS = SECOND_MS;

/** A younger lease is likely to be settled before moving its chunk would pay. */
const LONG_LEASE_MS = SECOND_MS;
/** Where leases have just proved long, the next ones are not given a second to prove it too. */
const LONG_LEASE_AFTER_MOVE_MS = 200;
const RECENT_MOVE_MS = 5 * SECOND_MS;
/** More leased chunks than rivals in the widest window would explain are moved at any age. */
const CROWDED_HEAD = 2 * WIDEST_WINDOW;
/** Bounds the commits that one receive makes for the others' sake. */
const MOST_MOVES = 24 * MOVES_PER_COMMIT;

class HeadHints {
  /** How many items the next receive is expected to need. */
  scanLimit = 0;
  /** Among how many chunks at the head to choose, so that rivals spread out. */
  #window = 1;
  #lostAt = 0;
  #movedAt = 0;

  get isContended(): boolean {
    return this.#window > 1;
  }

  /** How many chunks behind the head to start. */
  chooseSkip(): number {
    return Math.floor(Math.random() * Math.floor(this.#window));
  }

  /** Which of the fully leased chunks that a receive had to pass are worth moving to InFlight. */
  chooseMoves(leased: Chunk[], now: number): Chunk[] {
    const longMs = now - this.#movedAt < RECENT_MOVE_MS ? LONG_LEASE_AFTER_MOVE_MS : LONG_LEASE_MS;
    const moving =
      leased.length >= CROWDED_HEAD
        ? leased
        : leased.filter(({ leasedAt }) => now - leasedAt > longMs);
    if (moving.length < SMALLEST_SCAN) return [];
    this.#movedAt = now;
    return moving.slice(0, MOST_MOVES);
  }

  noteScan(chunksNeeded: number, isAnswerFull: boolean): void {
    const margin = isAnswerFull ? MARGIN_WHEN_FULL : MARGIN_AT_THE_END;
    this.scanLimit = Math.ceil(chunksNeeded * margin) + SPARE_ITEMS;
  }

  /** Only half are counted as gone, since some may have stayed and new leases take their place. */
  noteMoves(chunksInTheWay: number): void {
    this.scanLimit -= Math.floor(chunksInTheWay / 2);
  }

  noteWin(): void {
    this.#window = Math.max(1, this.#window * NARROWING);
  }

  noteLoss(now: number): void {
    this.#window = Math.min(WIDEST_WINDOW, this.#window * WIDENING);
    this.#lostAt = now;
  }

  forgetOldLosses(now: number): void {
    if (now - this.#lostAt > CONTENTION_MS) this.#window = 1;
  }
}

const hintsOf = remembered(() => new LRUCache<string, HeadHints>({ max: 2000 }));

export function hintsFor(broker: Broker, { id }: Partition): HeadHints {
  const hints = hintsOf(broker).get(id) ?? new HeadHints();
  hintsOf(broker).set(id, hints);
  hints.forgetOldLosses(broker.clock.now());
  return hints;
}

/** Starts that many chunks behind the head, within the top priority. */
export function spreadOut(available: Chunk[], skip: number, more: boolean): Chunk[] {
  const [first] = available;
  if (!first || skip === 0) return available;
  const lane = laneOf(first.position);
  const top = available.filter(({ position }) => laneOf(position) === lane);
  // Leased chunks use up part of a scan. Where it was cut short, wrapping round would crowd the head.
  const start =
    more && top.length === available.length ? Math.min(skip, top.length - 1) : skip % top.length;
  return [...top.slice(start), ...top.slice(0, start), ...available.slice(top.length)];
}
