import type { Partition, Point } from '../../catalog/destination.ts';
import { grouped } from '../../collections.ts';
import { laneOf } from '../../storage/layout.ts';
import { locateChunk } from '../../storage/walk.ts';
import type { Moves } from '../failures/moves.ts';
import { readActiveConsumer, requireActiveConsumer } from './active-consumer.ts';
import type { LeaseRef } from './receipts.ts';
import { settleInOrder } from './settle-in-order.ts';
import { type Settlement, settleSlots } from './settlement.ts';

export type LiveLeaseRef = LeaseRef & { partition: Partition };

export const receiptsIn = (leaseRefs: LeaseRef[]) =>
  leaseRefs.flatMap(({ receipts }) => [...receipts.values()]);

export interface Staged {
  lost: string[];
  /** What the commit had no room for. */
  left: LeaseRef[];
}

/** Adds the settlement of some leases of one destination to a unit of work. */
export async function stageSettlement(
  moves: Moves,
  leaseRefs: LeaseRef[],
  settlement: Settlement,
): Promise<Staged> {
  const { unit } = moves;
  const { broker } = unit;
  const generations = new Map<Point, number>();
  for (const { partition, generation } of leaseRefs) {
    if (!partition || generation === 0 || generations.has(partition.point)) continue;
    generations.set(
      partition.point,
      (await readActiveConsumer(broker, partition.point)).generation,
    );
  }
  const isCurrent = (leaseRef: LeaseRef): leaseRef is LiveLeaseRef =>
    leaseRef.partition !== undefined &&
    [0, generations.get(leaseRef.partition.point)].includes(leaseRef.generation);
  const current = leaseRefs.filter(isCurrent);
  const staged: Staged = { lost: receiptsIn(leaseRefs.filter((one) => !isCurrent(one))), left: [] };
  for (const { partition, generation } of current)
    requireActiveConsumer(unit, partition.point, generation);

  for (const batch of batchesOf(
    current.filter(({ partition }) => partition.order !== 'priority'),
  )) {
    staged.lost.push(...(await settleInOrder(moves, batch[0].partition, batch, settlement)));
  }

  const plain = current.filter(({ partition }) => partition.order === 'priority');
  const chunks = await Promise.all(
    plain.map(({ partition, position }) => locateChunk(broker, partition, position)),
  );
  const now = broker.clock.now();
  for (const [index, leaseRef] of plain.entries()) {
    const chunk = chunks[index];
    const lease = chunk?.leases.find(({ token }) => token === leaseRef.token);
    const live = new Map<number, [offset: number, receipt: string]>();
    for (const [offset, receipt] of leaseRef.receipts) {
      const slot = (lease?.base ?? 0) + offset;
      if ((lease?.deadlines.get(slot) ?? 0) > now) live.set(slot, [offset, receipt]);
      else staged.lost.push(receipt);
    }
    if (!chunk || live.size === 0) continue;
    const { done } = await settleSlots(moves, chunk, [...live.keys()], settlement);
    const left = [...live.values()].slice(done);
    if (left.length > 0) staged.left.push({ ...leaseRef, receipts: new Map(left) });
  }
  return staged;
}

/** Under strict order, the leases that one receive took are settled together. */
export const batchesOf = <T extends LeaseRef>(leaseRefs: T[]) => [
  ...grouped(leaseRefs, ({ position, token }) => laneOf(position) + token).values(),
];
