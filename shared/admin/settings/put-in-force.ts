import type { Broker } from '../../broker.ts';
import { allPoints, type Destination } from '../../catalog/destination.ts';
import { isForwarded } from '../../catalog/points.ts';
import { outlastCaches } from '../../records/cache.ts';
import { wakeToForward, wakeToPush } from '../../storage/due-work.ts';
import { wakeWaiters } from '../../storage/long-poll.ts';
import { retryNow } from '../../storage/retry-state.ts';
import { UnitOfWork } from '../../storage/unit-of-work.ts';
import { destroyTokenQueue } from './token-queues.ts';

export interface Saved {
  before?: Destination;
  after: Destination;
}

/** Resolves once every handler has the changes. */
export async function putInForce(broker: Broker, changes: Saved[]): Promise<void> {
  await outlastCaches(broker);
  for (const { before, after } of changes) {
    wakeWaiters(broker, after);
    if (before) await destroyTokenQueue(broker, before, after);
  }
}

/** The destination may hold messages from before it had `push`, or from while a gate was closed. */
export async function wakeDrains(broker: Broker, destination: Destination): Promise<void> {
  const unit = new UnitOfWork(broker);
  if (destination.record.settings.push) await wakeToPush(unit, destination);
  for (const point of allPoints(destination).filter(isForwarded)) {
    await retryNow(broker, point, { starts: !destination.record.settings.mediation });
    await wakeToForward(unit, destination);
  }
  await unit.commit();
}
