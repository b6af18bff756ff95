import type { Broker } from '../broker.ts';
import type { Chunk } from './chunk.ts';
import { chunkKey } from './chunk-item.ts';
import { atomically, UnitOfWork } from './unit-of-work.ts';
import { locateChunk } from './walk.ts';

/**
 * Edits chunks that need not change together, and sums what `edit` returns. They go in one commit if
 * possible. Consumers keep changing the head of a queue, so after a loss each half goes by itself.
 */
export async function editEach(
  broker: Broker,
  chunks: Chunk[],
  edit: (unit: UnitOfWork, chunk: Chunk) => number,
): Promise<number> {
  const unit = new UnitOfWork(broker);
  const total = chunks.reduce((sum, chunk) => sum + edit(unit, chunk), 0);
  if (await unit.commit()) return total;
  if (chunks.length > 1) {
    const half = Math.ceil(chunks.length / 2);
    const back = await editEach(broker, chunks.slice(half), edit);
    return back + (await editEach(broker, chunks.slice(0, half), edit));
  }
  const [lost] = chunks as [Chunk];
  const delayedKey = lost.range === 'delayed' ? chunkKey(lost).sk : undefined;
  return atomically(broker, async (again) => {
    const fresh = await locateChunk(broker, lost.partition, lost.position, delayedKey);
    return fresh ? edit(again, fresh) : 0;
  });
}
