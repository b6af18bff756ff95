import type { Partition } from '../../catalog/destination.ts';
import { BrokerError } from '../../errors.ts';
import {
  byChunk,
  type GroupLock,
  type LeasedSlot,
  passToken,
  readBatch,
  readGroupLock,
  stageGroupLock,
} from '../../storage/group-lock.ts';
import { laneOf } from '../../storage/layout.ts';
import type { Moves } from '../failures/moves.ts';
import type { LeaseRef } from './receipts.ts';
import { type Settlement, settleSlots } from './settlement.ts';

/** Stages a settlement of one batch under strict order, and returns the receipts whose lease is over. */
export async function settleInOrder(
  moves: Moves,
  partition: Partition,
  leaseRefs: [LeaseRef, ...LeaseRef[]],
  settlement: Settlement,
): Promise<string[]> {
  const { unit, startedAt: now } = moves;
  const { broker } = unit;
  const lane = laneOf(leaseRefs[0].position);
  const read = await readGroupLock(broker, partition, lane);
  const isLive = read?.value.token === leaseRefs[0].token && read.value.until > now;
  const batch = isLive ? await readBatch(broker, partition, read.value) : [];

  // A batch is always leased by compare-and-swap, so its offsets are slots.
  const unmatched = new Map(
    leaseRefs.map(({ position, receipts }) => [position, new Map(receipts)]),
  );
  const named = batch.filter(({ chunk, slot }) => unmatched.get(chunk.position)?.delete(slot));
  const lost = [...unmatched.values()].flatMap((receipts) => [...receipts.values()]);
  const [first] = named;
  if (!read || !first) return lost;

  const changes: Partial<GroupLock> = {};
  const apply = async (leased: LeasedSlot[], how: Settlement) => {
    for (const [chunk, slots] of byChunk(leased)) {
      const { block } = await settleSlots(moves, chunk, slots, how);
      if (block) changes.hold = block;
    }
  };
  const at = batch.indexOf(first);
  let kept = batch;
  if (settlement.kind === 'extend') {
    await apply(batch, settlement);
    changes.until = now + settlement.leaseMs;
  } else if (settlement.kind === 'nack' || settlement.kind === 'release') {
    // What lies behind was not tried, and must wait for this message again.
    await apply([first], settlement);
    await apply(batch.slice(at + 1), { kind: 'release' });
    kept = batch.slice(0, at);
  } else {
    if (settlement.kind === 'ack' && named.some((one, index) => one !== batch[index])) {
      throw new BrokerError(
        'InvalidRequest',
        'The queue keeps strict order, so messages are acknowledged in ' +
          'that order. Acknowledge the earlier ones first, or in the same request.',
      );
    }
    await apply(named, settlement);
    const settled = new Set(named);
    kept = batch.filter((one) => !settled.has(one));
  }

  if (stageGroupLock(unit, read, kept, changes)) {
    unit.afterwards(() => passToken(broker, partition, lane, read.value.turn));
  }
  return lost;
}
