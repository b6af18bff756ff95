import type { Broker } from '../broker.ts';
import { lapsesAt } from '../delivery/presence.ts';
import { findReferenced } from '../destinations/open.ts';
import { deleteRecord } from '../destinations/remove.ts';
import { hasCode } from '../errors.ts';
import type { JobOf } from '../storage/due-work.ts';
import type { Sequel } from './job.ts';

/** Deletes a temporary queue, or a subscription that is not durable, once its consumers have fallen silent. */
export async function checkPresence(broker: Broker, job: JobOf<'presence'>): Promise<Sequel> {
  const queue = await findReferenced(broker, job.queue);
  if (!queue) return undefined;
  const at = await lapsesAt(broker, queue);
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
