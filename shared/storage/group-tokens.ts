import { type Broker, tolerate } from '../broker.ts';
import type { Partition, Queue } from '../catalog/destination.ts';
import { isRelayed } from '../catalog/points.ts';
import { hex } from '../records/ids.ts';
import type { Chunk } from './chunk.ts';
import { laneOf } from './layout.ts';

// A group that has something to deliver has one turn in its queue's turn queue. A receiver takes the
// turn and keeps it hidden while it holds the group, so the turn comes back by itself if the lease
// lapses. Settling the batch finishes that turn and offers a new one.

/** SQS blocks a deleted name for a minute, so no name is used twice. */
export const turnQueueName = ({ point, number }: Partition) => `${point.queue.uuid}-${number}`;

/** Only the newest partition of the point in use has turns. The others drain without them. */
export function turnQueueFor(partition: Partition): string | undefined {
  const { order, point } = partition;
  const isNewest = partition === point.partitions.at(-1) && point.until === undefined;
  return order !== 'priority' && isNewest && !isRelayed(point)
    ? turnQueueName(partition)
    : undefined;
}

export function turnQueueOf({ points }: Queue): string | undefined {
  const point = points.findLast(({ until }) => until === undefined);
  return point && turnQueueFor(point.partitions.at(-1) as Partition);
}

/** Names the first waiting message. Notes sort as messages do, so a stale turn can be told. */
export const noteOf = ({ position, waiting }: Chunk) => position + hex(waiting[0] ?? 0, 2);

async function withTurns(
  broker: Broker,
  partition: Partition,
  act: (queue: string) => Promise<void>,
) {
  const queue = turnQueueFor(partition);
  if (queue) await tolerate(broker, 'pass a turn on', act(queue));
}

export const offerTurn = (broker: Broker, head: Chunk) =>
  withTurns(broker, head.partition, (queue) =>
    broker.turns.offer(queue, laneOf(head.position), noteOf(head)),
  );

export const finishTurn = (broker: Broker, partition: Partition, handle: string) =>
  withTurns(broker, partition, (queue) => broker.turns.finish(queue, handle));

export const putTurnBack = (broker: Broker, partition: Partition, handle: string, until: number) =>
  withTurns(broker, partition, (queue) =>
    broker.turns.putBack(queue, handle, Math.max(0, until - broker.clock.now())),
  );
