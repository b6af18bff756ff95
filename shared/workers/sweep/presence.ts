import { deleteRecord } from '../../admin/settings/remove-destination.ts';
import type { Broker } from '../../broker.ts';
import { findReferenced } from '../../catalog/open.ts';
import { pointsInService } from '../../catalog/points.ts';
import { hasCode } from '../../errors.ts';
import { lapsesAt, reportAt } from '../../messaging/consume/presence.ts';
import type { JobOf } from '../../storage/due-work.ts';
import type { NextJob } from './job.ts';

/** Deletes a temporary queue, or a subscription that is not durable, once its consumers have fallen silent. */
export async function checkPresence(broker: Broker, job: JobOf<'presence'>): Promise<NextJob> {
  const destination = await findReferenced(broker, job.queue);
  if (!destination) return undefined;
  // Its consumers are being turned away, so their silence says nothing. They get a whole timeout afterwards.
  const isPaused =
    !destination.settings.receiveAllowed ||
    pointsInService(destination, destination.points).length === 0;
  if (isPaused) {
    const at = broker.clock.now() + destination.settings.consumerTimeoutMs;
    await reportAt(broker, destination, at);
    return { job, at };
  }
  const at = await lapsesAt(broker, destination);
  if (at > broker.clock.now()) return { job, at };
  try {
    await deleteRecord(broker, job.queue, { messages: 'discard', ifIdle: true });
    return undefined;
  } catch (error) {
    if (hasCode(error, 'DestinationNotFound', 'SubscriptionNotFound')) return undefined;
    if (!hasCode(error, 'InUse')) throw error;
    return { job, at: broker.clock.now() };
  }
}
