import { LRUCache } from 'lru-cache';
import { type Broker, remembered, tolerate } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { SECOND_MS } from '../../limits.ts';
import { backoffMs, sleep } from '../../ports/clock.ts';
import { END } from '../../ports/store.ts';
import { blockIn, isInForce } from '../../storage/blocks.ts';
import type { Chunk, LeasedChunk } from '../../storage/chunk.ts';
import { toChunks } from '../../storage/chunk-item.ts';
import { dueFrom, HEADER, laneOf, prefixOf } from '../../storage/layout.ts';
import { cleanUp } from '../failures/clean-up.ts';
import {
  LOCK_MS,
  MOVES_PER_COMMIT,
  moveToInFlight,
  promoteDue,
  underLock,
} from '../failures/housekeeping.ts';
import { type LeaseRequest, leasePicks, pickFrom, unbrokenPicks } from './lease.ts';

/** Eight small chunks fit in one read unit. */
const SMALLEST_SCAN = 8;
const LARGEST_SCAN = 2048;
const WIDEST_WINDOW = 128;
const LOSSES = 12;
const PATIENCE_MS = 3 * SECOND_MS;

/** What a warm handler has learnt of a partition. It is never a position, so it cannot mislead. */
interface Hints {
  /** How many items the last receive needed to see. */
  limit: number;
  /** Among how many chunks at the head to choose, so that rivals spread out. */
  window: number;
  lostAt: number;
  movedAt: number;
}

const hintsOf = remembered(() => new LRUCache<string, Hints>({ max: 2000 }));

function hintsFor(broker: Broker, { id }: Partition): Hints {
  const hints = hintsOf(broker).get(id) ?? { limit: 0, window: 1, lostAt: 0, movedAt: 0 };
  hintsOf(broker).set(id, hints);
  if (broker.clock.now() - hints.lostAt > SECOND_MS) hints.window = 1;
  return hints;
}

export const isContended = (broker: Broker, partition: Partition) =>
  hintsFor(broker, partition).window > 1;

export interface Head {
  chunks: Chunk[];
  /** Whether Ready goes on past them. */
  more: boolean;
  blocked: boolean;
  /** Whether the chunks are out of date, because some needed tidying. */
  stale: boolean;
  /** Whether more has come due than there was time to promote. */
  moreDue: boolean;
}

/** Reads the front of Ready, after promoting what has come due. */
export async function readHead(
  broker: Broker,
  partition: Partition,
  limit: number,
  generation = 0,
): Promise<Head> {
  const scanFrom = (from: string) =>
    broker.store.scan({ pk: partition.id, from, to: prefixOf.ready + END, limit });
  let items = await scanFrom(dueFrom(broker.clock.now()));
  const due = items.filter(({ sk }) => sk < HEADER).length;
  let moreDue = false;
  if (due > 0) {
    const until = broker.clock.now() + LOCK_MS;
    const promote = async () => {
      do moreDue = await promoteDue(broker, partition);
      while (moreDue && broker.clock.now() < until);
    };
    await (due > 2 ? underLock(broker, partition, promote) : promote());
    items = await scanFrom(HEADER);
  }
  const header = items[0]?.sk === HEADER ? items[0] : undefined;
  const chunks = toChunks(partition, items);
  const stale = await cleanUp(broker, chunks, generation);
  const blocked = await isInForce(broker, partition, blockIn(header));
  return { chunks, more: items.length === limit, blocked, stale, moreDue };
}

/** Starts that many chunks behind the head, within the top priority. */
function spreadOut(available: Chunk[], skip: number, more: boolean): Chunk[] {
  const [first] = available;
  if (!first || skip === 0) return available;
  const lane = laneOf(first.position);
  const top = available.filter(({ position }) => laneOf(position) === lane);
  // Leased chunks take places in a scan. Where it was cut short, wrapping round would crowd the head.
  const start =
    more && top.length === available.length ? Math.min(skip, top.length - 1) : skip % top.length;
  return [...top.slice(start), ...top.slice(0, start), ...available.slice(top.length)];
}

/** Returns whether it is worth scanning again. */
async function clearTheWay(broker: Broker, partition: Partition, leased: Chunk[], hints: Hints) {
  const now = broker.clock.now();
  // Where leases have just proved long, the next ones are not given a second to prove it too.
  const isSlow = now - hints.movedAt < 5 * SECOND_MS;
  const old = leased.filter(({ leasedAt }) => now - leasedAt > (isSlow ? 200 : SECOND_MS));
  const moving = leased.length >= 2 * WIDEST_WINDOW ? leased : old;
  if (moving.length < SMALLEST_SCAN) return false;
  hints.movedAt = now;
  const move = () => moveToInFlight(broker, partition, moving.slice(0, 24 * MOVES_PER_COMMIT));
  return tolerate(broker, 'set chunks aside', underLock(broker, partition, move));
}

/** Leases the next messages of a partition, by priority and then by age. */
export async function takeFromHead(
  broker: Broker,
  partition: Partition,
  request: LeaseRequest,
): Promise<LeasedChunk[]> {
  const hints = hintsFor(broker, partition);
  const deadline = broker.clock.now() + PATIENCE_MS;
  let limit = hints.limit;
  for (let losses = 0; losses < LOSSES && broker.clock.now() < deadline; ) {
    // Chosen before the scan, which then need not read the whole window.
    const skip = Math.floor(Math.random() * Math.floor(hints.window));
    limit = Math.min(LARGEST_SCAN, Math.max(SMALLEST_SCAN, limit));
    const { chunks, more, blocked, stale } = await readHead(
      broker,
      partition,
      limit + skip,
      request.generation,
    );
    if (stale) {
      if (more) limit *= 4;
      continue;
    }
    if (blocked) return [];

    const { lane: lastLane = END, onPassed } = request.lastLane ?? {};
    const beyond = chunks.find(({ position }) => laneOf(position) > lastLane);
    if (beyond) onPassed?.(beyond.position);
    const available = chunks.filter(
      ({ waiting, position }) => waiting.length > 0 && laneOf(position) <= lastLane,
    );
    const budget = request.budget();
    const wanted = pickFrom(spreadOut(available, skip, more), budget);
    if (!budget.spent && more && !beyond && limit < LARGEST_SCAN) {
      limit *= 4;
      continue;
    }
    const picks = await unbrokenPicks(broker, wanted, chunks);
    const leased = await leasePicks(broker, picks, request);

    const lastWanted = available[wanted.length - 1];
    const passed = lastWanted && budget.spent ? chunks.indexOf(lastWanted) + 1 : chunks.length;
    // A scan that reaches the end pays only for what is there, so its limit can be generous.
    hints.limit = Math.ceil(passed * (budget.spent ? 1.25 : 4)) + 2;
    const inTheWay = chunks.slice(0, passed).filter(({ waiting }) => waiting.length === 0);
    const cleared = await clearTheWay(broker, partition, inTheWay, hints);
    if (cleared) hints.limit -= Math.floor(inTheWay.length / 2);

    if (leased.length > 0) {
      hints.window = Math.max(1, hints.window * 0.9);
      return leased;
    }
    if (wanted.length === 0 && !(more && cleared)) return [];
    // An owner has no rivals: it can only have lost to its own settlements.
    if (picks.length > 0 && !request.isOwner) {
      hints.window = Math.min(WIDEST_WINDOW, hints.window * 2);
      hints.lostAt = broker.clock.now();
      // With little backlog there is nowhere to spread out to.
      if (!more && losses > 1) await sleep(broker.clock, backoffMs(losses, 50));
    }
    losses++;
  }
  return [];
}
