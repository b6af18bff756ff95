import type { Partition } from '../../catalog/destination.ts';
import { BrokerError } from '../../errors.ts';
import {
  byChunk,
  type Fence,
  type Held,
  passTurn,
  readBatch,
  readFence,
  stageFence,
} from '../../storage/group-lock.ts';
import { laneOf } from '../../storage/layout.ts';
import type { Departures } from '../failures/moves.ts';
import type { Holding } from './receipts.ts';
import { type Settlement, settleSlots } from './settlement.ts';

/** Stages a settlement of one batch under strict order, and returns the receipts no longer held. */
export async function settleInOrder(
  departures: Departures,
  partition: Partition,
  holdings: [Holding, ...Holding[]],
  settlement: Settlement,
): Promise<string[]> {
  const { change, startedAt: now } = departures;
  const { broker } = change;
  const lane = laneOf(holdings[0].position);
  const read = await readFence(broker, partition, lane);
  const isLive = read?.value.token === holdings[0].token && read.value.until > now;
  const batch = isLive ? await readBatch(broker, partition, read.value) : [];

  // A batch is always leased by compare-and-swap, so its offsets are slots.
  const unmatched = new Map(
    holdings.map(({ position, receipts }) => [position, new Map(receipts)]),
  );
  const named = batch.filter(({ chunk, slot }) => unmatched.get(chunk.position)?.delete(slot));
  const lost = [...unmatched.values()].flatMap((receipts) => [...receipts.values()]);
  const [first] = named;
  if (!read || !first) return lost;

  const changes: Partial<Fence> = {};
  const apply = async (held: Held[], how: Settlement) => {
    for (const [chunk, slots] of byChunk(held)) {
      const { hold } = await settleSlots(departures, chunk, slots, how);
      if (hold) changes.hold = hold;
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
    if (settlement.kind === 'ack' && named.some((held, index) => held !== batch[index])) {
      throw new BrokerError(
        'InvalidRequest',
        'The queue keeps strict order, so messages are acknowledged in ' +
          'that order. Acknowledge the earlier ones first, or in the same request.',
      );
    }
    await apply(named, settlement);
    const settled = new Set(named);
    kept = batch.filter((held) => !settled.has(held));
  }

  if (stageFence(change, read, kept, changes)) {
    change.afterwards(() => passTurn(broker, partition, lane, read.value.turn));
  }
  return lost;
}
