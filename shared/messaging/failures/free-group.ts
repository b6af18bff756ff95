import type { Broker } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { type Document, deleteDocument } from '../../records/documents.ts';
import { isInForce } from '../../storage/blocks.ts';
import { releaseSlots } from '../../storage/chunk.ts';
import {
  byChunk,
  type Fence,
  passTurn,
  readBatch,
  readFence,
  stageFence,
} from '../../storage/group-lock.ts';
import { atomically } from '../../storage/unit-of-work.ts';
import { lapseOf } from './clean-up.ts';
import { fail } from './failures.ts';
import { Departures } from './moves.ts';

export type GroupState = { free: true } | { free: false; until: number; fence: Document<Fence> };

/** Clears a group's fence if its batch has lapsed or its hold is over. Only the first message fails. */
export async function freeGroup(
  broker: Broker,
  partition: Partition,
  lane: string,
  generation = 0,
): Promise<GroupState> {
  for (;;) {
    const state = await atomically(broker, async (change): Promise<GroupState | undefined> => {
      const fence = await readFence(broker, partition, lane);
      if (!fence) return { free: true };
      const { positions, hold, until, turn } = fence.value;
      if (positions.length === 0) {
        const isHeld = hold && (await isInForce(broker, partition, hold));
        if (isHeld) return { free: false, until: hold.until, fence };
        change.write(deleteDocument(fence));
        return { free: true };
      }
      const lapse = lapseOf(fence.value, broker.clock.now(), generation);
      if (!lapse) return { free: false, until, fence };

      const departures = new Departures(change);
      const [first, ...rest] = await readBatch(broker, partition, fence.value);
      const held = first && (await fail(departures, first.chunk, first.slot, lapse));
      for (const [chunk, slots] of byChunk(rest)) releaseSlots(change.edit(chunk), slots);
      await departures.stage();
      stageFence(change, fence, [], { hold: held ?? hold });
      change.afterwards(() => passTurn(broker, partition, lane, turn));
      return undefined;
    });
    if (state) return state;
  }
}
