import type { Broker } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { type Document, deleteDocument } from '../../records/documents.ts';
import { isInForce } from '../../storage/blocks.ts';
import { releaseSlots } from '../../storage/chunk.ts';
import {
  byChunk,
  type GroupLock,
  passToken,
  readBatch,
  readGroupLock,
  stageGroupLock,
} from '../../storage/group-lock.ts';
import { atomically } from '../../storage/unit-of-work.ts';
import { lapseOf } from './clean-up.ts';
import { fail } from './failures.ts';
import { Moves } from './moves.ts';

export type GroupState = { free: true } | { free: false; until: number; lock: Document<GroupLock> };

/** Clears a group's lock if its batch has lapsed or its block is over. Only the first message fails. */
export async function freeGroup(
  broker: Broker,
  partition: Partition,
  lane: string,
  generation = 0,
): Promise<GroupState> {
  for (;;) {
    const state = await atomically(broker, async (unit): Promise<GroupState | undefined> => {
      const lock = await readGroupLock(broker, partition, lane);
      if (!lock) return { free: true };
      const { positions, hold: block, until, turn: tokenHandle } = lock.value;
      if (positions.length === 0) {
        const isBlocked = block && (await isInForce(broker, partition, block));
        if (isBlocked) return { free: false, until: block.until, lock };
        unit.write(deleteDocument(lock));
        return { free: true };
      }
      const lapse = lapseOf(lock.value, broker.clock.now(), generation);
      if (!lapse) return { free: false, until, lock };

      const moves = new Moves(unit);
      const [first, ...rest] = await readBatch(broker, partition, lock.value);
      const newBlock = first && (await fail(moves, first.chunk, first.slot, lapse));
      for (const [chunk, slots] of byChunk(rest)) releaseSlots(unit.edit(chunk), slots);
      await moves.stage();
      stageGroupLock(unit, lock, [], { hold: newBlock ?? block });
      unit.afterwards(() => passToken(broker, partition, lane, tokenHandle));
      return undefined;
    });
    if (state) return state;
  }
}
