import type { Broker } from '../../broker.ts';
import { type Destination, type Partition, partitionsOn } from '../../catalog/destination.ts';
import { findReferenced } from '../../catalog/open.ts';
import { hasCode } from '../../errors.ts';
import { unbrokenChunks } from '../../messaging/consume/lease.ts';
import { readHead } from '../../messaging/consume/read-head.ts';
import { subscribersOf } from '../../messaging/routing/subscribers.ts';
import { bytesOf } from '../../storage/chunk.ts';
import { atomically } from '../../storage/unit-of-work.ts';
import type { Drainer, DrainTask } from './drain.ts';
import type { Caution } from './fan-out-chunk.ts';
import { stageChunk, WRITES_BEFORE_LAST } from './fan-out-chunk.ts';

// An event only names an outbox. The drain copies its oldest chunk to the subscriptions in order of
// name, and each commit also records on that chunk how far it has got; the last deletes it. So events
// may be lost, doubled or reordered, and a drain may die anywhere, without a gap or a duplicate.

const CHUNKS_READ = 32;
const BYTES_PER_COMMIT = 2 * 1024 * 1024;

/** Does one commit's worth. Returns whether there was anything to do. */
function fanOutNext(
  broker: Broker,
  outbox: Partition,
  caution: Caution = 'none',
): Promise<boolean> {
  return atomically(broker, async (unit) => {
    // A commit that a power cut undoes is simply done again.
    unit.lazy = true;
    const { chunks, stale, moreDue } = await readHead(broker, outbox, CHUNKS_READ);
    if (stale) return true;
    // Read after the outbox, so that it is never older than a publication by more than the cache time.
    const subscribers = await subscribersOf(broker, outbox.point.destination);
    const touched = new Set<string>();
    let bytes = 0;
    for (const chunk of await unbrokenChunks(broker, chunks)) {
      if (unit.writeCount >= WRITES_BEFORE_LAST || bytes > BYTES_PER_COMMIT) break;
      if (!(await stageChunk(unit, subscribers, chunk, touched, caution)) || caution !== 'none')
        break;
      bytes += bytesOf(chunk, chunk.waiting);
    }
    return chunks.length > 0 || moreDue;
  }).catch((error) => {
    if (!hasCode(error, 'TooLarge') || caution === 'dead-letter') throw error;
    return fanOutNext(broker, outbox, caution === 'none' ? 'one subscription' : 'dead-letter');
  });
}

const outboxesOf = ({ points }: Destination) =>
  partitionsOn(points.filter(({ engine }) => !engine.stopped));

async function fanOutEach({ broker, reference, hasTime }: DrainTask): Promise<boolean> {
  const space = hasTime() && (await findReferenced(broker, reference));
  let hadWork = false;
  for (const outbox of space ? outboxesOf(space) : [])
    hadWork = (await fanOutNext(broker, outbox)) || hadWork;
  return hadWork;
}

/** Copies a topic space's publications to its subscriptions. */
export const fanOut: Drainer<'OutboxReady'> = {
  wokenBy: 'OutboxReady',
  lease: 'drain',
  async findWork(task) {
    const { broker, reference } = task;
    const space = await findReferenced(broker, reference);
    if (!space) return undefined;
    const heads = await Promise.all(outboxesOf(space).map((outbox) => readHead(broker, outbox, 2)));
    const hasWork = heads.some(({ chunks, moreDue }) => chunks.length > 0 || moreDue);
    return hasWork ? { step: () => fanOutEach(task) } : undefined;
  },
};
