import type { Broker } from '../broker.ts';
import type { Partition } from '../catalog/destination.ts';
import { grouped } from '../collections.ts';
import {
  type Document,
  deleteDocument,
  readDocument,
  replaceDocument,
} from '../records/documents.ts';
import type { Block } from './blocks.ts';
import type { Chunk } from './chunk.ts';
import { toChunks } from './chunk-item.ts';
import { finishToken, offerToken } from './group-tokens.ts';
import { groupLockKey, readyKey } from './layout.ts';
import type { UnitOfWork } from './unit-of-work.ts';
import { readReady, wholeLane } from './walk.ts';

/**
 * What keeps a group serial. It is written in the same commit as the leases of a batch, and a group
 * has at most one, so nothing else of that group can be taken until the batch is settled.
 */
export interface GroupLock {
  token: string;
  until: number;
  generation: number;
  /** The chunks that the batch still holds. Empty where only a block remains. */
  positions: string[];
  /** The group's block. */
  hold?: Block;
  /** The handle of the group token that is hidden meanwhile. */
  turn?: string;
}

export const readGroupLock = ({ store }: Broker, partition: Partition, lane: string) =>
  readDocument<GroupLock>(store, groupLockKey(partition, lane));

export interface LeasedSlot {
  chunk: Chunk;
  slot: number;
}

/** The messages of the batch that are not yet settled, in order. */
export async function readBatch(
  { store }: Broker,
  partition: Partition,
  lock: GroupLock,
): Promise<LeasedSlot[]> {
  const items = await Promise.all(
    lock.positions.map((position) => store.get(readyKey(partition, position))),
  );
  return toChunks(partition, items).flatMap((chunk) => {
    const slots = chunk.leases.find(({ token }) => token === lock.token)?.deadlines.keys() ?? [];
    return [...slots].map((slot) => ({ chunk, slot }));
  });
}

export const byChunk = (leased: LeasedSlot[]): [Chunk, number[]][] =>
  [...grouped(leased, ({ chunk }) => chunk)].map(([chunk, some]) => [
    chunk,
    some.map(({ slot }) => slot),
  ]);

/** Finishes the group token that was hidden, and offers the next if the group has more. */
export async function passToken(
  broker: Broker,
  partition: Partition,
  lane: string,
  handle?: string,
) {
  if (handle) await finishToken(broker, partition, handle);
  const [head] = (await readReady(broker, partition, wholeLane(lane), 2)).chunks;
  if (head) await offerToken(broker, head);
}

/** The head of a group may have gone without being delivered, which leaves its token out of date. */
export async function renewToken(
  broker: Broker,
  partition: Partition,
  lane: string,
): Promise<void> {
  const lock = (await readGroupLock(broker, partition, lane))?.value;
  // Whoever holds a batch will pass the token on.
  if (!lock?.positions.length) await passToken(broker, partition, lane, lock?.turn);
}

/** Writes the lock as it is once the batch has shrunk to `leased`. Returns whether the batch is over. */
export function stageGroupLock(
  unit: UnitOfWork,
  read: Document<GroupLock>,
  leased: LeasedSlot[],
  changes: Partial<GroupLock>,
) {
  const positions = byChunk(leased).map(([{ position }]) => position);
  const lock = { ...read.value, ...changes, positions };
  const isOver = positions.length === 0;
  if (isOver) lock.turn = undefined;
  unit.write(isOver && !lock.hold ? deleteDocument(read) : replaceDocument(read.key, read, lock));
  return isOver;
}
