import type { Broker } from '../../broker.ts';
import { findReferenced } from '../../catalog/open.ts';
import { MINUTE_MS } from '../../limits.ts';
import { type JobOf, stepAfter } from '../../storage/due-work.ts';
import { nextWorkAt } from '../drains/next-work.ts';
import type { NextJob } from './job.ts';

/** Keeps waking a queue's drain for as long as the queue has work. It never calls a target itself. */
export async function watchPush(broker: Broker, job: JobOf<'push'>): Promise<NextJob> {
  const destination = await findReferenced(broker, job.queue);
  const workAt = destination?.record.settings.push
    ? await nextWorkAt(broker, destination)
    : Number.POSITIVE_INFINITY;
  if (!Number.isFinite(workAt)) return undefined;
  const now = broker.clock.now();
  const isNear = workAt < now + 3 * MINUTE_MS;
  if (isNear) await broker.events.publish({ type: 'PushReady', queue: job.queue });
  return { job, at: stepAfter(isNear ? now : workAt - 2 * MINUTE_MS, MINUTE_MS / 2) };
}
