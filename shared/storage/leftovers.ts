import type { Broker } from '../broker.ts';
import type { Chunk } from './chunk.ts';
import { deletePayload, slicesByPayload } from './payloads.ts';
import { deletePointers } from './pointers.ts';

/** Removes the payloads that only these chunks needed. One that others refer to is left to the collector. */
export async function removePayloads(broker: Broker, chunks: Chunk[]): Promise<void> {
  const unneeded = slicesByPayload(chunks).filter((slices) => slices.length === slices[0].refCount);
  await Promise.all(unneeded.map(([slice]) => deletePayload(broker, slice)));
}

/** Removes all that only these chunks needed, now that they are gone. */
export async function removeLeftovers(broker: Broker, chunks: Chunk[]): Promise<void> {
  await Promise.all([removePayloads(broker, chunks), deletePointers(broker, chunks)]);
}
