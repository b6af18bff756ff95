import type { Broker } from '../../broker.ts';
import { type FORWARD, type JobOf, stepAfter } from '../../storage/due-work.ts';
import { LINGER_MS } from '../../storage/retry-state.ts';
import { nextForwardAt } from '../drains/forward.ts';
import type { NextJob } from './job.ts';

/** Keeps waking a forwarder for as long as it has work. It never calls a handler or another broker itself. */
export async function watchForwarding(
  broker: Broker,
  job: JobOf<typeof FORWARD>,
): Promise<NextJob> {
  const at = await nextForwardAt(broker, job.queue);
  if (!Number.isFinite(at)) return undefined;
  const now = broker.clock.now();
  if (at <= now + LINGER_MS) await broker.events.publish({ type: 'RelayReady', queue: job.queue });
  return { job, at: stepAfter(now, LINGER_MS) };
}
