import type { BrowsedMessage } from '../api/schemas/inspection.ts';
import { type Chunk, discardReasonOf, remainingSlots } from './chunk.ts';

/** In order. What has expired is left out, although it may not have been removed yet. */
export function unexpiredSlots(chunk: Chunk, now: number): number[] {
  const isLiving = (slot: number) =>
    !discardReasonOf(chunk, slot, now) || stateOf(chunk, slot, now) === 'inFlight';
  return remainingSlots(chunk).filter(isLiving);
}

/** As it is by the clock, whether or not a receiver has acted on that yet. */
export function stateOf(chunk: Chunk, slot: number, now: number): BrowsedMessage['state'] {
  if (chunk.range === 'delayed' && chunk.manifest.dueAt > now) return 'delayed';
  return chunk.leases.some(({ deadlines }) => (deadlines.get(slot) ?? 0) > now)
    ? 'inFlight'
    : 'waiting';
}
