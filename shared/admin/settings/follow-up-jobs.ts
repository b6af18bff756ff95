import { exportsOf } from '../../api/schemas/destination-settings.ts';
import type { Broker } from '../../broker.ts';
import { allPoints, type Destination } from '../../catalog/destination.ts';
import { orderOf } from '../../catalog/destination-records.ts';
import { SECOND_MS } from '../../limits.ts';
import { isTransient, watchPresence } from '../../messaging/consume/presence.ts';
import { jobWrite, referenceTo } from '../../storage/due-work.ts';

/** Longer work is finished by the sweep. */
export const IN_REQUEST_MS = 10 * SECOND_MS;

export const isReordered = (before: Destination | undefined, after: Destination) =>
  before !== undefined &&
  after.record.type === 'topicSpace' &&
  orderOf(before.settings) !== orderOf(after.settings);

function gainsExport(before: Destination | undefined, after: Destination): boolean {
  const known = exportsOf(before?.record.settings ?? {});
  return exportsOf(after.record.settings).some((transport) => !known.includes(transport));
}

/** Writes the jobs that the new settings need. They come before the record, so that none is lost. */
export async function scheduleFollowUps(
  broker: Broker,
  before: Destination | undefined,
  after: Destination,
  now: number,
): Promise<void> {
  if (isTransient(after))
    await watchPresence(broker, after, now + after.settings.consumerTimeoutMs);
  if (isReordered(before, after) || gainsExport(before, after)) {
    // In case this request dies, or has too many subscriptions for its time.
    await broker.store.write(
      jobWrite({ type: 'reorder', space: referenceTo(after) }, now + IN_REQUEST_MS),
    );
  }
  if (!before && after.space)
    await broker.store.write(
      jobWrite({ type: 'replay', queue: referenceTo(after) }, now + 2 * IN_REQUEST_MS),
    );
  if (allPoints(after).some(({ until }) => until !== undefined)) {
    await broker.store.write(
      jobWrite({ type: 'removePoints', queue: referenceTo(after) }, now + SECOND_MS),
    );
  }
}
