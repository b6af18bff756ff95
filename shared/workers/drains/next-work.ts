import type { Broker } from '../../broker.ts';
import { type Destination, type Partition, partitionsOn } from '../../catalog/destination.ts';
import { pointsInService } from '../../catalog/points.ts';
import { MINUTE_MS } from '../../limits.ts';
import { END } from '../../ports/store.ts';
import { toDocument } from '../../records/documents.ts';
import { blockIn, isInForce } from '../../storage/blocks.ts';
import { firstDeadline } from '../../storage/chunk.ts';
import { isChunk, toChunk } from '../../storage/chunk-item.ts';
import type { GroupLock } from '../../storage/group-lock.ts';
import { dueTimeOf, HEADER, laneOf, laneOfLock, prefixOf } from '../../storage/layout.ts';

const PAGE = 64;

async function nextIn(broker: Broker, partition: Partition): Promise<number> {
  const { store, clock } = broker;
  const pk = partition.id;
  const [[soonest], items] = await Promise.all([
    store.scan({ pk, from: prefixOf.delayed, to: prefixOf.delayed + END, reverse: true, limit: 1 }),
    store.scan({ pk, from: HEADER, to: prefixOf.ready + END, limit: PAGE }),
  ]);
  const block = blockIn(items.find(({ sk }) => sk === HEADER));
  if (block && (await isInForce(broker, partition, block))) return block.until;

  const times = [soonest ? dueTimeOf(soonest.sk) : Number.POSITIVE_INFINITY];
  if (items.length === PAGE) times.push(clock.now() + MINUTE_MS);
  let lockedLane: string | undefined;
  for (const item of items.filter(({ sk }) => sk !== HEADER)) {
    if (isChunk(item)) {
      const chunk = toChunk(partition, item);
      if (laneOf(chunk.position) !== lockedLane)
        times.push(chunk.waiting.length > 0 ? 0 : firstDeadline(chunk));
    } else {
      const { positions, until, hold: groupBlock } = toDocument<GroupLock>(item).value;
      lockedLane = laneOfLock(item);
      times.push(positions.length > 0 ? until : (groupBlock?.until ?? 0));
    }
  }
  return Math.min(...times);
}

/** When a receive may next find something, if nothing new arrives. Infinity for an empty queue. */
export async function nextWorkAt(broker: Broker, destination: Destination): Promise<number> {
  return Math.min(
    ...(await Promise.all(
      partitionsOn(pointsInService(destination, destination.points)).map((partition) =>
        nextIn(broker, partition),
      ),
    )),
  );
}
