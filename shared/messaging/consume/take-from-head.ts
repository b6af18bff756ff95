import { type Broker, tolerate } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { SECOND_MS } from '../../limits.ts';
import { backoffMs, sleep } from '../../ports/clock.ts';
import { END } from '../../ports/store.ts';
import type { Chunk, LeasedChunk } from '../../storage/chunk.ts';
import { laneOf } from '../../storage/layout.ts';
import { moveToInFlight, underLock } from '../failures/housekeeping.ts';
import { hintsFor, LARGEST_SCAN, SCAN_GROWTH, SMALLEST_SCAN, spreadOut } from './head-hints.ts';
import { type LeaseRequest, leasePicks, pickFrom, unbrokenPicks } from './lease.ts';
import { readHead } from './read-head.ts';

/** After this many lost races, or this long, the attempt ends empty and the long poll decides what follows. */
const MOST_LOSSES = 12;
const PATIENCE_MS = 3 * SECOND_MS;
const LONGEST_BACKOFF_MS = 50;

/** Moves fully leased chunks out of the next scan's way. Returns whether it did, so that it is worth scanning again. */
async function clearTheWay(broker: Broker, partition: Partition, moving: Chunk[]) {
  if (moving.length === 0) return false;
  const move = () => moveToInFlight(broker, partition, moving);
  return tolerate(broker, 'move chunks to the InFlight range', underLock(broker, partition, move));
}

/** Leases the next messages of a partition, by priority and then by age. */
export async function takeFromHead(
  broker: Broker,
  partition: Partition,
  leaseRequest: LeaseRequest,
): Promise<LeasedChunk[]> {
  const hints = hintsFor(broker, partition);
  const deadline = broker.clock.now() + PATIENCE_MS;
  let limit = hints.scanLimit;
  for (let losses = 0; losses < MOST_LOSSES && broker.clock.now() < deadline; ) {
    // Chosen before the scan, which then need not read the whole window.
    const skip = hints.chooseSkip();
    limit = Math.min(LARGEST_SCAN, Math.max(SMALLEST_SCAN, limit));
    const { chunks, more, blocked, stale } = await readHead(
      broker,
      partition,
      limit + skip,
      leaseRequest.generation,
    );
    if (stale) {
      if (more) limit *= SCAN_GROWTH;
      continue;
    }
    if (blocked) return [];

    const { lane: lastLane = END, onPassed } = leaseRequest.lastLane ?? {};
    const beyond = chunks.find(({ position }) => laneOf(position) > lastLane);
    if (beyond) onPassed?.(beyond.position);
    const available = chunks.filter(
      ({ waiting, position }) => waiting.length > 0 && laneOf(position) <= lastLane,
    );
    const answerBudget = leaseRequest.answerBudget();
    const wanted = pickFrom(spreadOut(available, skip, more), answerBudget);
    if (!answerBudget.spent && more && !beyond && limit < LARGEST_SCAN) {
      limit *= SCAN_GROWTH;
      continue;
    }
    const picks = await unbrokenPicks(broker, wanted, chunks);
    const leased = await leasePicks(broker, picks, leaseRequest);

    const lastWanted = available[wanted.length - 1];
    const passed =
      lastWanted && answerBudget.spent ? chunks.indexOf(lastWanted) + 1 : chunks.length;
    hints.noteScan(passed, answerBudget.spent);
    const inTheWay = chunks.slice(0, passed).filter(({ waiting }) => waiting.length === 0);
    const moving = hints.chooseMoves(inTheWay, broker.clock.now());
    const cleared = await clearTheWay(broker, partition, moving);
    if (cleared) hints.noteMoves(inTheWay.length);

    if (leased.length > 0) {
      hints.noteWin();
      return leased;
    }
    if (wanted.length === 0 && !(more && cleared)) return [];
    // An active consumer has no rivals: it can only have lost to its own settlements.
    if (picks.length > 0 && !leaseRequest.isActiveConsumer) {
      hints.noteLoss(broker.clock.now());
      // With little backlog there is nowhere to spread out to.
      if (!more && losses > 1) await sleep(broker.clock, backoffMs(losses, LONGEST_BACKOFF_MS));
    }
    losses++;
  }
  return [];
}
