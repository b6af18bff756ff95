import type { Broker } from '../../broker.ts';
import { type Partition, partitionsOf } from '../../catalog/destination.ts';
import { findReferenced } from '../../catalog/open.ts';
import { cleanUpPage } from '../../messaging/failures/clean-up.ts';
import { isLastAttempt } from '../../messaging/failures/failures.ts';
import { freeGroup } from '../../messaging/failures/free-group.ts';
import { promoteDue } from '../../messaging/failures/housekeeping.ts';
import { type Chunk, firstDeadline, label, leasedSlots } from '../../storage/chunk.ts';
import { type EXPIRY_CHECK, type JobOf, scheduleExpiryCheck } from '../../storage/due-work.ts';
import { laneOf } from '../../storage/layout.ts';
import type { Window } from '../../storage/walk.ts';
import type { NextJob } from './job.ts';

/** When a message must next leave the chunk, if nobody receives. */
function nextRemoval(chunk: Chunk): number {
  const expiry = (slot: number) => label(chunk, 'expiresAt', slot) || Number.POSITIVE_INFINITY;
  const deadline = firstDeadline(chunk);
  const leased = leasedSlots(chunk).map((slot) =>
    isLastAttempt(chunk, slot) ? deadline : Math.max(deadline, expiry(slot)),
  );
  return Math.min(...chunk.waiting.map(expiry), ...leased);
}

/** Does for one page what a receiver would, and returns the rest of the window. */
export async function checkExpiryOfPage(broker: Broker, partition: Partition, window: Window) {
  const { chunks, rest } = await cleanUpPage(broker, partition, window, {
    ranges: ['ready', 'inFlight'],
  });
  if (partition.order !== 'priority') {
    const lapsed = chunks.filter((chunk) => firstDeadline(chunk) <= broker.clock.now());
    for (const lane of new Set(lapsed.map(({ position }) => laneOf(position)))) {
      await freeGroup(broker, partition, lane);
    }
  }
  for (const chunk of chunks) {
    const time = nextRemoval(chunk);
    if (Number.isFinite(time)) await scheduleExpiryCheck(broker, chunk, time);
  }
  return rest;
}

export async function checkExpiry(
  broker: Broker,
  job: JobOf<typeof EXPIRY_CHECK>,
  deadline: number,
): Promise<NextJob> {
  const destination = await findReferenced(broker, job.queue);
  const partition = destination && partitionsOf(destination).find(({ id }) => id === job.partition);
  if (!partition) return undefined;
  let window: Window | undefined = job.window;
  let isPromoting = partition.order === 'priority';
  while (window) {
    const now = broker.clock.now();
    if (now > deadline) return { job: { ...job, window }, at: now };
    if (isPromoting) isPromoting = await promoteDue(broker, partition);
    else window = await checkExpiryOfPage(broker, partition, window);
  }
  return undefined;
}
