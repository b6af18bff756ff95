import type { Broker } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { END } from '../../ports/store.ts';
import { blockIn, isInForce } from '../../storage/blocks.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { toChunks } from '../../storage/chunk-item.ts';
import { dueFrom, HEADER, prefixOf } from '../../storage/layout.ts';
import { cleanUp } from '../failures/clean-up.ts';
import { LOCK_MS, promoteDue, underLock } from '../failures/housekeeping.ts';

export interface Head {
  chunks: Chunk[];
  /** Whether Ready goes on past them. */
  more: boolean;
  blocked: boolean;
  /** Whether the chunks are out of date, because some had to be cleaned up. */
  stale: boolean;
  /** Whether more has come due than there was time to promote. */
  moreDue: boolean;
}

/** Reads the front of Ready, after promoting what has come due. */
export async function readHead(
  broker: Broker,
  partition: Partition,
  limit: number,
  generation = 0,
): Promise<Head> {
  const scanFrom = (from: string) =>
    broker.store.scan({ pk: partition.id, from, to: prefixOf.ready + END, limit });
  let items = await scanFrom(dueFrom(broker.clock.now()));
  const due = items.filter(({ sk }) => sk < HEADER).length;
  let moreDue = false;
  if (due > 0) {
    const until = broker.clock.now() + LOCK_MS;
    const promote = async () => {
      do moreDue = await promoteDue(broker, partition);
      while (moreDue && broker.clock.now() < until);
    };
    await (due > 2 ? underLock(broker, partition, promote) : promote());
    items = await scanFrom(HEADER);
  }
  const header = items[0]?.sk === HEADER ? items[0] : undefined;
  const chunks = toChunks(partition, items);
  const stale = await cleanUp(broker, chunks, generation);
  const blocked = await isInForce(broker, partition, blockIn(header));
  return { chunks, more: items.length === limit, blocked, stale, moreDue };
}
