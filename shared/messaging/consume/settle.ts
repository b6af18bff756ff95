import { type Broker, tolerate } from '../../broker.ts';
import type { Address, Partition, Point, Queue } from '../../catalog/destination.ts';
import { grouped } from '../../collections.ts';
import { BrokerError, outcomeUnknown } from '../../errors.ts';
import { unchanged } from '../../records/documents.ts';
import { type Chunk, type Claim, isEmpty } from '../../storage/chunk.ts';
import { blindSettle, chunkKey, toChunk } from '../../storage/chunk-item.ts';
import { laneOf, readyKey } from '../../storage/layout.ts';
import { removeLeftovers } from '../../storage/leftovers.ts';
import { count } from '../../storage/metrics.ts';
import { atomically } from '../../storage/unit-of-work.ts';
import { locateChunk } from '../../storage/walk.ts';
import { Departures } from '../failures/moves.ts';
import { readOwner, requireOwner } from './active-consumer.ts';
import { showPresence } from './presence.ts';
import { type Holding, issuersOf, openReceipts, receiptsFor } from './receipts.ts';
import { settleInOrder } from './settle-in-order.ts';
import { type Settlement, settleSlots } from './settlement.ts';

/** As many as one commit is sure to hold, if they are on one point. */
const LEASES_PER_COMMIT = 16;

type Placed = Holding & { partition: Partition };

const receiptsIn = (holdings: Holding[]) =>
  holdings.flatMap(({ receipts }) => [...receipts.values()]);

interface BlindOutcome {
  gone: Chunk[];
  /** Receipts that a resent write may have settled. */
  doubtful: Set<string>;
}

/** The plain acknowledgement: one write, and no read. Returns the lease if that was not enough. */
async function acknowledgeBlind(
  broker: Broker,
  holding: Placed,
  { gone, doubtful }: BlindOutcome,
): Promise<Placed[]> {
  const { partition, position, token, size, sole, receipts } = holding;
  const offsets = [...receipts.keys()];
  const settled = { token, offsets, wholeLease: offsets.length === size, wholeChunk: sole };
  const write = blindSettle(readyKey(partition, position), settled, broker.clock.now());
  const { ok, item, mayBeStored } = await broker.store.write(write);
  const chunk = item && toChunk(partition, item);
  if (!ok || !chunk) {
    const lease = chunk?.leases.find((one) => one.token === token);
    for (const [offset, receipt] of mayBeStored ? receipts : [])
      if (!lease?.deadlines.has(lease.base + offset)) doubtful.add(receipt);
    return [holding];
  }
  count(broker, partition.point.queue, 'acknowledged', offsets.length);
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

export interface Staged {
  lost: string[];
  /** What the commit had no room for. */
  left: Holding[];
}

/** Adds the settlement of some leases of one queue to a change. */
export async function stageSettlement(
  departures: Departures,
  holdings: Holding[],
  settlement: Settlement,
): Promise<Staged> {
  const { change } = departures;
  const { broker } = change;
  const generations = new Map<Point, number>();
  for (const { partition, generation } of holdings) {
    if (!partition || generation === 0 || generations.has(partition.point)) continue;
    generations.set(partition.point, (await readOwner(broker, partition.point)).generation);
  }
  const isCurrent = (holding: Holding): holding is Placed =>
    holding.partition !== undefined &&
    [0, generations.get(holding.partition.point)].includes(holding.generation);
  const current = holdings.filter(isCurrent);
  const staged: Staged = { lost: receiptsIn(holdings.filter((h) => !isCurrent(h))), left: [] };
  for (const { partition, generation } of current)
    requireOwner(change, partition.point, generation);

  for (const batch of batchesOf(
    current.filter(({ partition }) => partition.order !== 'priority'),
  )) {
    staged.lost.push(...(await settleInOrder(departures, batch[0].partition, batch, settlement)));
  }

  const plain = current.filter(({ partition }) => partition.order === 'priority');
  const chunks = await Promise.all(plain.map((h) => locateChunk(broker, h.partition, h.position)));
  const now = broker.clock.now();
  for (const [index, holding] of plain.entries()) {
    const chunk = chunks[index];
    const lease = chunk?.leases.find(({ token }) => token === holding.token);
    const held = new Map<number, [offset: number, receipt: string]>();
    for (const [offset, receipt] of holding.receipts) {
      const slot = (lease?.base ?? 0) + offset;
      if ((lease?.deadlines.get(slot) ?? 0) > now) held.set(slot, [offset, receipt]);
      else staged.lost.push(receipt);
    }
    if (!chunk || held.size === 0) continue;
    const { done } = await settleSlots(departures, chunk, [...held.keys()], settlement);
    const left = [...held.values()].slice(done);
    if (left.length > 0) staged.left.push({ ...holding, receipts: new Map(left) });
  }
  return staged;
}

/** Under strict order, the leases that one receive took are settled together. */
const batchesOf = <T extends Holding>(holdings: T[]) => [
  ...grouped(holdings, ({ position, token }) => laneOf(position) + token).values(),
];

interface Unsettled {
  /** The receipts that were no longer held. */
  lost: string[];
  /** Those of them that this very call may have settled, by a write whose reply was lost. */
  doubtful: string[];
}

/** Settles what is still held. */
export async function settle(
  broker: Broker,
  queue: Queue,
  receipts: string[],
  settlement: Settlement,
): Promise<Unsettled> {
  const holdings = openReceipts(queue, receipts);
  await showPresence(broker, queue);
  const isStrict = ({ partition }: Holding) => partition && partition.order !== 'priority';
  const isBlind = (holding: Holding): holding is Placed =>
    settlement.kind === 'ack' &&
    queue.limitedSince === undefined &&
    holding.generation === 0 &&
    !holding.traced &&
    holding.partition?.order === 'priority';

  const blind: BlindOutcome = { gone: [], doubtful: new Set() };
  const { gone, doubtful } = blind;
  const tried = holdings
    .filter((holding) => !isStrict(holding))
    .map((holding) => (isBlind(holding) ? acknowledgeBlind(broker, holding, blind) : [holding]));
  let plain: Holding[] = (await Promise.all(tried)).flat();
  if (gone.length > 0) await tolerate(broker, 'remove a payload', removeLeftovers(broker, gone));

  const lost: string[] = [];
  const strict = batchesOf(holdings.filter(isStrict));
  while (strict.length > 0 || plain.length > 0) {
    const next =
      strict.shift() ??
      plain.splice(0, LEASES_PER_COMMIT / (queue.point.queue.points.length > 1 ? 2 : 1));
    const staged = await atomically(broker, async (change, _, mayRepeat) => {
      for (const receipt of mayRepeat ? receiptsIn(next) : []) doubtful.add(receipt);
      const departures = new Departures(change);
      const result = await stageSettlement(departures, next, settlement);
      await departures.stage();
      return result;
    });
    lost.push(...staged.lost);
    plain = [...staged.left, ...plain];
  }
  return { lost, doubtful: lost.filter((receipt) => doubtful.has(receipt)) };
}

/** As `settle`, for receipts that a caller has sent to a name. Returns those that were no longer held. */
export async function settleAt(
  broker: Broker,
  address: Address,
  receipts: string[],
  settlement: Settlement,
): Promise<string[]> {
  const lost: string[] = [];
  for (const [queue, some] of await issuersOf(broker, address, receipts)) {
    const unsettled = queue && (await settle(broker, queue, some, settlement));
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

export function receiptsOf(claims: Claim[]): string[] {
  return claims.flatMap((claim) => [...claim.lease.deadlines.keys()].map(receiptsFor(claim)));
}

/** Gives back messages that no consumer has seen. */
export async function releaseClaims(broker: Broker, claims: Claim[]): Promise<void> {
  const queue = claims[0]?.chunk.partition.point.queue;
  if (queue) await settle(broker, queue, receiptsOf(claims), { kind: 'release' });
}
