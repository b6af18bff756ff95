import type { QueueSettings } from '../../api/schemas/destinations.ts';
import { valueOfProperty } from '../../api/values/property-values.ts';
import { BEST_EFFORT } from '../../api/values/reliability.ts';
import { DAY_MS } from '../../limits.ts';
import { type Block, blockPartition } from '../../storage/blocks.ts';
import type { LeasedChunk } from '../../storage/chunk.ts';
import {
  type Chunk,
  discardReasonOf,
  failuresOf,
  label,
  releaseSlots,
  wasLeasedAlone,
} from '../../storage/chunk.ts';
import type { Moves } from './moves.ts';

// What becomes of a message that is not acknowledged.
//
//   waiting ── take ──▶ leased ── acknowledge ──▶ gone
//      ▲                  │ nack, lapse or takeover: one more failure
//      ├── below the limit, at once or after the redelivery delay
//      └── at the limit with no exception destination, after the block
//                         ▼ at the limit
//              exception destination
//
// A lapse of a whole batch does not show which message was the cause, so it counts but ends no attempts. What has
// reached the limit in that way is delivered alone, and its next failure is its own.

const PRESERVE = 'JMS_TIBCO_PRESERVE_UNDELIVERED';

export interface Failure {
  at: number;
  /** Replaces the destination's redelivery delay. */
  delayMs?: number;
  cause?: string;
  user?: string;
  /** Its consumer may have had other messages, and one of those may be to blame. */
  isShared?: boolean;
}

const failureLimit = ({ maxFailedDeliveries }: QueueSettings) => Math.max(1, maxFailedDeliveries);

/** Whether one more failure brings the message to its limit, or past it. */
export const nextFailureReachesLimit = (chunk: Chunk, slot: number) =>
  failuresOf(chunk, slot) + 1 >= failureLimit(chunk.partition.point.destination.settings);

/** Such a message is leased alone, so that its next failure is its own. */
export const hasReachedLimit = (chunk: Chunk, slot: number) =>
  chunk.failures.size > 0 &&
  failuresOf(chunk, slot) >= failureLimit(chunk.partition.point.destination.settings);

/** Whether a lapse would end the attempts of the leased message, or would but for a consumer that is busy. */
export function needsIsolation({ chunk, lease }: LeasedChunk): boolean {
  const applies = wasLeasedAlone(lease) ? nextFailureReachesLimit : hasReachedLimit;
  return [...lease.deadlines.keys()].some((slot) => applies(chunk, slot));
}

/** Whether one more failure of its own takes the message off its queue. */
export function isLastAttempt(chunk: Chunk, slot: number): boolean {
  const { settings } = chunk.partition.point.destination;
  const canLeave =
    settings.exceptionDestination || label(chunk, 'reliability', slot) === BEST_EFFORT;
  return Boolean(canLeave) && nextFailureReachesLimit(chunk, slot);
}

function delayAfter({ redeliveryDelayMs, redeliveryBackoff }: QueueSettings, failures: number) {
  const grown = redeliveryDelayMs && redeliveryDelayMs * redeliveryBackoff ** (failures - 1);
  return Math.round(Math.min(grown, Math.max(redeliveryDelayMs, DAY_MS)));
}

/**
 * Ends a lease on one slot as a failed delivery. The caller checks that `moves` has room. Under
 * strict order the message stays where it is, and the returned block says how long it must wait there.
 */
export async function fail(
  moves: Moves,
  chunk: Chunk,
  slot: number,
  { at, delayMs, cause, user, isShared }: Failure,
): Promise<Block | undefined> {
  const { unit } = moves;
  const { partition, position } = chunk;
  const { settings } = partition.point.destination;
  const now = moves.startedAt;
  const draft = unit.edit(chunk);
  const leaves = !isShared && isLastAttempt(draft, slot);
  const failures = failuresOf(draft, slot) + 1;
  unit.tracer.noteSlots(chunk, [slot], { event: 'failed', detail: cause, user });
  unit.count(partition.point.destination, 'failed', 1);
  draft.failures.set(slot, failures);
  releaseSlots(draft, [slot]);

  // A dead letter does not expire, so this must come first.
  if (discardReasonOf(chunk, slot, now)) {
    await removeExpired(moves, chunk, [slot]);
    return undefined;
  }
  if (leaves) {
    await moves.deadLetter(chunk, [slot], 'FailureLimitReached', cause);
    return undefined;
  }
  const blocks = !isShared && failures >= failureLimit(settings);
  const waitMs = blocks
    ? Math.max(settings.blockedRetryTimeoutMs, delayMs ?? 0)
    : (delayMs ?? delayAfter(settings, failures));
  const block = { position, slot, until: at + waitMs, blocks };
  if (waitMs === 0 || block.until <= now) return undefined;
  if (partition.order !== 'priority') return block;
  if (blocks) blockPartition(unit, partition, block);
  else await moves.postpone(chunk, slot, block.until);
  return undefined;
}

/** Removes those of the slots that have expired, or that did not survive a restart. */
export async function removeExpired(moves: Moves, chunk: Chunk, slots: number[]): Promise<void> {
  const { unit } = moves;
  const { settings } = chunk.partition.point.destination;
  const now = moves.startedAt;
  const slotsWith = (reason: string) =>
    slots.filter((slot) => discardReasonOf(chunk, slot, now) === reason);
  unit.discard(chunk, slotsWith('engineStopped'), 'engineStopped');

  const discarded: number[] = [];
  for (const slot of slotsWith('expired')) {
    if (!moves.hasRoom) break;
    const message = await moves.read(chunk, slot);
    if (!message) continue;
    const asked = message.content.properties?.[PRESERVE];
    const isKept = settings.onExpiry === 'exception' || (asked && valueOfProperty(asked) === true);
    if (isKept) {
      unit.tracer.noteSlots(chunk, [slot], { event: 'expired' });
      await moves.deadLetter(chunk, [slot], 'Expired');
    } else discarded.push(slot);
  }
  unit.discard(chunk, discarded, 'expired');
}
