import type { Broker } from '../broker.ts';
import { findReferenced } from '../destinations/open.ts';
import { SECOND_MS } from '../limits.ts';
import { hasWorkToRelay } from '../relay/drain.ts';
import type { JobOf } from '../storage/due-work.ts';
import type { Sequel } from './job.ts';

const STEP_MS = 10 * SECOND_MS;

/** Keeps waking a relay for as long as it has work. It never calls a handler or another broker itself. */
export async function watchRelay(broker: Broker, job: JobOf<'relay'>): Promise<Sequel> {
  const queue = await findReferenced(broker, job.queue);
  if (!queue || !(await hasWorkToRelay(broker, queue))) return undefined;
  await broker.events.publish({ type: 'RelayReady', queue: job.queue });
  // Whole steps, so that the entries of one queue merge into one.
  return { job, at: (Math.floor(broker.clock.now() / STEP_MS) + 1) * STEP_MS };
}
