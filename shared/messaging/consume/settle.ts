import { type Broker, tolerate } from '../../broker.ts';
import type { Address, Destination } from '../../catalog/destination.ts';
import { BrokerError, outcomeUnknown } from '../../errors.ts';
import { unchanged } from '../../records/documents.ts';
import { type Chunk, isEmpty, type LeasedChunk } from '../../storage/chunk.ts';
import { blindSettle, chunkKey, toChunk } from '../../storage/chunk-item.ts';
import { readyKey } from '../../storage/layout.ts';
import { removeLeftovers } from '../../storage/leftovers.ts';
import { addToMetric } from '../../storage/metrics.ts';
import { atomically } from '../../storage/unit-of-work.ts';
import { Moves } from '../failures/moves.ts';
import { showPresence } from './presence.ts';
import { issuersOf, type LeaseRef, openReceipts, receiptsFor } from './receipts.ts';
import type { Settlement } from './settlement.ts';
import type { LiveLeaseRef } from './stage-settlement.ts';
import { batchesOf, receiptsIn, stageSettlement } from './stage-settlement.ts';

/** As many as one commit is sure to hold, if they are on one point. */
const LEASES_PER_COMMIT = 16;

interface BlindOutcome {
  gone: Chunk[];
  /** Receipts that a resent write may have settled. */
  doubtful: Set<string>;
}

/** The plain acknowledgement: one write, and no read. Returns the lease if that was not enough. */
async function acknowledgeBlind(
  broker: Broker,
  leaseRef: LiveLeaseRef,
  { gone, doubtful }: BlindOutcome,
): Promise<LiveLeaseRef[]> {
  const { partition, position, token, size, sole, receipts } = leaseRef;
  const offsets = [...receipts.keys()];
  const settled = { token, offsets, wholeLease: offsets.length === size, wholeChunk: sole };
  const write = blindSettle(readyKey(partition, position), settled, broker.clock.now());
  const { ok, item, mayBeStored } = await broker.store.write(write);
  const chunk = item && toChunk(partition, item);
  if (!ok || !chunk) {
    const lease = chunk?.leases.find((one) => one.token === token);
    for (const [offset, receipt] of mayBeStored ? receipts : [])
      if (!lease?.deadlines.has(lease.base + offset)) doubtful.add(receipt);
    return [leaseRef];
  }
  addToMetric(broker, partition.point.destination, 'acknowledged', offsets.length);
  if ('delete' in write) {
    gone.push(chunk);
  } else if (isEmpty(chunk)) {
    const removal = broker.store.write(
      { delete: chunkKey(chunk), if: unchanged(chunk) },
      { lazy: true },
    );
    if ((await tolerate(broker, 'delete an empty chunk', removal))?.ok) gone.push(chunk);
  }
  return [];
}

interface Unsettled {
  /** The receipts whose lease was over. */
  lost: string[];
  /** Those of them that this very call may have settled, by a write whose reply was lost. */
  doubtful: string[];
}

/** Settles what is still leased. */
export async function settle(
  broker: Broker,
  destination: Destination,
  receipts: string[],
  settlement: Settlement,
): Promise<Unsettled> {
  const leaseRefs = openReceipts(destination, receipts);
  await showPresence(broker, destination);
  const isStrict = ({ partition }: LeaseRef) => partition && partition.order !== 'priority';
  const isBlind = (leaseRef: LeaseRef): leaseRef is LiveLeaseRef =>
    settlement.kind === 'ack' &&
    destination.limitedSince === undefined &&
    leaseRef.generation === 0 &&
    !leaseRef.traced &&
    leaseRef.partition?.order === 'priority';

  const blind: BlindOutcome = { gone: [], doubtful: new Set() };
  const { gone, doubtful } = blind;
  const tried = leaseRefs
    .filter((leaseRef) => !isStrict(leaseRef))
    .map((leaseRef) =>
      isBlind(leaseRef) ? acknowledgeBlind(broker, leaseRef, blind) : [leaseRef],
    );
  let plain: LeaseRef[] = (await Promise.all(tried)).flat();
  if (gone.length > 0) await tolerate(broker, 'remove a payload', removeLeftovers(broker, gone));

  const lost: string[] = [];
  const strict = batchesOf(leaseRefs.filter(isStrict));
  while (strict.length > 0 || plain.length > 0) {
    const next =
      strict.shift() ??
      plain.splice(
        0,
        LEASES_PER_COMMIT / (destination.point.destination.points.length > 1 ? 2 : 1),
      );
    const staged = await atomically(broker, async (unit, _, mayRepeat) => {
      for (const receipt of mayRepeat ? receiptsIn(next) : []) doubtful.add(receipt);
      const moves = new Moves(unit);
      const result = await stageSettlement(moves, next, settlement);
      await moves.stage();
      return result;
    });
    lost.push(...staged.lost);
    plain = [...staged.left, ...plain];
  }
  return { lost, doubtful: lost.filter((receipt) => doubtful.has(receipt)) };
}

/** As `settle`, for receipts that a caller has sent to a name. Returns those whose lease was over. */
export async function settleAt(
  broker: Broker,
  address: Address,
  receipts: string[],
  settlement: Settlement,
): Promise<string[]> {
  const lost: string[] = [];
  for (const [destination, some] of await issuersOf(broker, address, receipts)) {
    const unsettled = destination && (await settle(broker, destination, some, settlement));
    if (unsettled?.doubtful.length) throw outcomeUnknown();
    lost.push(...(unsettled?.lost ?? some));
  }
  return lost;
}

export function leaseLost(lost: string[], consequence: string): BrokerError {
  return new BrokerError(
    'LeaseLost',
    `${lost.length} of the receipts are no longer held: the lease ended, or the message was ` +
      `settled already. ${consequence}`,
    { lost },
  );
}

export function receiptsOf(leased: LeasedChunk[]): string[] {
  return leased.flatMap((leasedChunk) =>
    [...leasedChunk.lease.deadlines.keys()].map(receiptsFor(leasedChunk)),
  );
}

/** Gives back messages that no consumer has seen. */
export async function releaseLeases(broker: Broker, leased: LeasedChunk[]): Promise<void> {
  const destination = leased[0]?.chunk.partition.point.destination;
  if (destination) await settle(broker, destination, receiptsOf(leased), { kind: 'release' });
}
