import type { Block } from '../../storage/blocks.ts';
import { type Chunk, releaseSlots, removeSlots } from '../../storage/chunk.ts';
import { fail } from '../failures/failures.ts';
import type { Moves } from '../failures/moves.ts';

export type Settlement =
  | { kind: 'ack'; user: string }
  | { kind: 'nack'; user: string; delayMs?: number; reason?: string }
  /** Gives a message back without counting a failure. */
  | { kind: 'release' }
  | { kind: 'extend'; leaseMs: number }
  /** The broker's own: the chunk was written again, by a resent put, after its payload had gone. */
  | { kind: 'drop' }
  /** The broker's own: the message expired as it was taken. Its batch-mates keep their lease. */
  | { kind: 'withhold' };

/** Applies a settlement to slots that are leased. Only a nack may get through just the first `done`. */
export async function settleSlots(
  moves: Moves,
  chunk: Chunk,
  slots: number[],
  settlement: Settlement,
): Promise<{ done: number; block?: Block }> {
  const { unit } = moves;
  const now = moves.startedAt;
  const draft = unit.edit(chunk);
  switch (settlement.kind) {
    case 'ack':
      unit.tracer.noteSlots(chunk, slots, { event: 'acknowledged', user: settlement.user });
      unit.count(chunk.partition.point.destination, 'acknowledged', slots.length);
      removeSlots(draft, slots);
      break;
    case 'release':
    case 'withhold':
      releaseSlots(draft, slots);
      break;
    case 'drop':
      unit.discard(chunk, slots, 'payloadMissing');
      break;
    case 'extend':
      for (const { deadlines } of draft.leases) {
        for (const slot of slots)
          if (deadlines.has(slot)) deadlines.set(slot, now + settlement.leaseMs);
      }
      break;
    case 'nack': {
      const failure = {
        at: now,
        delayMs: settlement.delayMs,
        cause: settlement.reason,
        user: settlement.user,
      };
      const result: { done: number; block?: Block } = { done: 0 };
      for (const slot of slots) {
        if (!moves.hasRoom) break;
        result.block = await fail(moves, chunk, slot, failure);
        result.done++;
      }
      return result;
    }
  }
  return { done: slots.length };
}
