import { type Broker, tolerate } from '../broker.ts';
import type { Destination, Partition } from '../catalog/destination.ts';
import { isForwarded } from '../catalog/points.ts';
import { hex } from '../records/ids.ts';
import type { Chunk } from './chunk.ts';
import { laneOf } from './layout.ts';

// A group that has something to deliver has one token in its destination's FIFO queue. A receiver
// takes the token and keeps it hidden while it has the group lock, so the token comes back by itself if
// the lease lapses. Settling the batch finishes that token and offers a new one.

/** SQS blocks a deleted name for a minute, so no name is used twice. */
export const tokenQueueName = ({ point, number }: Partition) =>
  `${point.destination.uuid}-${number}`;

/** Only the newest partition of the point in use has tokens. The others drain without them. */
export function tokenQueueFor(partition: Partition): string | undefined {
  const { order, point } = partition;
  const isNewest = partition === point.partitions.at(-1) && point.until === undefined;
  return order !== 'priority' && isNewest && !isForwarded(point)
    ? tokenQueueName(partition)
    : undefined;
}

export function tokenQueueOf({ points }: Destination): string | undefined {
  const point = points.findLast(({ until }) => until === undefined);
  return point && tokenQueueFor(point.partitions.at(-1) as Partition);
}

/** Names the first waiting message. Notes sort as messages do, so a stale token can be told. */
export const noteOf = ({ position, waiting }: Chunk) => position + hex(waiting[0] ?? 0, 2);

async function withTokenQueue(
  broker: Broker,
  partition: Partition,
  act: (queue: string) => Promise<void>,
) {
  const queue = tokenQueueFor(partition);
  if (queue) await tolerate(broker, 'pass a group token on', act(queue));
}

export const offerToken = (broker: Broker, head: Chunk) =>
  withTokenQueue(broker, head.partition, (queue) =>
    broker.groupTokens.offer(queue, laneOf(head.position), noteOf(head)),
  );

export const finishToken = (broker: Broker, partition: Partition, handle: string) =>
  withTokenQueue(broker, partition, (queue) => broker.groupTokens.finish(queue, handle));

export const putTokenBack = (broker: Broker, partition: Partition, handle: string, until: number) =>
  withTokenQueue(broker, partition, (queue) =>
    broker.groupTokens.putBack(queue, handle, Math.max(0, until - broker.clock.now())),
  );
