import {
  clearPartition,
  emptyPartitions,
  prepareTombstone,
} from '../../admin/settings/tombstone.ts';
import type { Broker } from '../../broker.ts';
import { allPoints, type Partition, type Point, partitionsOf } from '../../catalog/destination.ts';
import type { DestinationRecord, PointRecord } from '../../catalog/destination-records.ts';
import { requireDestination } from '../../catalog/locate.ts';
import { findReferenced } from '../../catalog/open.ts';
import { SECOND_MS } from '../../limits.ts';
import { markerWrite } from '../../messaging/routing/subscribers.ts';
import { outlastCaches } from '../../records/cache.ts';
import { replaceDocument } from '../../records/documents.ts';
import { handOverDiscards } from '../../storage/counters.ts';
import { type JobOf, stepAfter } from '../../storage/due-work.ts';
import { tokenQueueName } from '../../storage/group-tokens.ts';
import { pointersOf } from '../../storage/layout.ts';
import { holdsMessages } from '../../storage/walk.ts';
import type { NextJob } from './job.ts';

/** Looks twice, because a chunk that is moving between ranges can be missed once. */
const isDrained = async (broker: Broker, partitions: Partition[]) =>
  !(await holdsMessages(broker, partitions)) && !(await holdsMessages(broker, partitions));

/** Requests that began before a point's last moment have mostly landed by then. Its tombstone takes the rest. */
const LANDING_MS = 2 * SECOND_MS;

/** Removes the draining points that are empty. Their discards stay counted, on another point. */
export async function removePoints(broker: Broker, job: JobOf<'removePoints'>): Promise<NextJob> {
  if (!(await findReferenced(broker, job.queue))) return undefined;
  const { read, destination } = await requireDestination(broker, job.queue);
  const now = broker.clock.now();
  const draining = allPoints(destination).filter(({ until }) => until !== undefined);
  const empty: Point[] = [];
  for (const point of draining) {
    if (now >= (point.until ?? 0) + LANDING_MS && (await isDrained(broker, point.partitions)))
      empty.push(point);
  }
  const later = { job, at: stepAfter(now, LANDING_MS) };
  if (empty.length === 0) return draining.length > 0 ? later : undefined;
  for (const point of empty) await handOverDiscards(broker, point, destination.point);
  const isGone = ({ role, number }: PointRecord) =>
    empty.some((point) => point.role === role && point.number === number);
  const { value: record } = read;
  const points = record.points?.filter(isGone);
  const writes = [
    replaceDocument(read.key, read, {
      ...record,
      points: record.points?.filter((point) => !isGone(point)),
    }),
    await prepareTombstone(broker, { bus: destination.bus, record, points, messages: 'move' }),
  ];
  if (await broker.catalog.commit(writes)) await outlastCaches(broker);
  return later;
}

/** Drops the oldest partition of a queue whose order was changed, once nothing can be in it. */
export async function retirePartitions(broker: Broker, job: JobOf<'retire'>): Promise<NextJob> {
  if (!(await findReferenced(broker, job.queue))) return undefined;
  const { read, destination } = await requireDestination(broker, job.queue);
  const now = broker.clock.now();
  const [oldest, next] = destination.point.partitions;
  if (!oldest || !next) return undefined;
  const partitions = partitionsOf(destination).filter(({ number }) => number === oldest.number);

  const later = { job, at: now + broker.graceMs };
  if (now < next.from + broker.graceMs || !(await isDrained(broker, partitions))) return later;
  // The request that changed the order may have died before it could do this.
  if (oldest.order !== 'priority') await broker.groupTokens.destroy(tokenQueueName(oldest));
  const generations = read.value.generations.slice(1) as DestinationRecord['generations'];
  const writes = [replaceDocument(read.key, read, { ...read.value, generations })];
  if (destination.space) writes.push(markerWrite(broker, destination.space));
  if (!(await broker.catalog.commit(writes))) return later;
  await outlastCaches(broker);
  await emptyPartitions(broker, partitions, 'move', () => true);
  for (const pk of partitions.flatMap((one) => [one.id, pointersOf(one)]))
    await clearPartition(broker, pk);
  return { job, at: now };
}
