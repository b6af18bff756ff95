import { sameTags, signCursor, tagsFor, verifySigned } from '../../access/signatures.ts';
import type { ReceivedMessage } from '../../api/schemas/delivery.ts';
import type { Broker } from '../../broker.ts';
import { openBus } from '../../catalog/buses.ts';
import {
  type Address,
  addressOf,
  type Destination,
  type Partition,
} from '../../catalog/destination.ts';
import { isAlias } from '../../catalog/destination-records.ts';
import { findDestination, findOwn, openDestination } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { BrokerError, quoted } from '../../errors.ts';
import type { LeasedChunk } from '../../storage/chunk.ts';
import { CHUNK_SLOTS } from '../../storage/chunk.ts';
import { isTraced } from '../../storage/tracer.ts';

// A receipt holds all that is needed to settle without a read:
//
//   point.partition.position.token.size.flags.generation.offset.tag
//
// `size` is how many slots the lease had. The flags say whether the chunk had no others left, and
// whether it is traced. A receipt that came through an alias starts with its queue's name, sealed,
// so that it outlives a change of target.

const SOLE = 1;
const TRACED = 2;

/** The receipts of one lease that a request names. */
export interface LeaseRef {
  /** Undefined if it has been retired since. */
  partition: Partition | undefined;
  position: string;
  token: string;
  size: number;
  sole: boolean;
  traced: boolean;
  generation: number;
  /** By offset from the lease's base. */
  receipts: Map<number, string>;
}

/** Returns the receipt for each slot of the lease. */
export function receiptsFor({ chunk, lease }: LeasedChunk): (slot: number) => string {
  const { partition, position, waiting, leases } = chunk;
  const { token, base, deadlines, generation } = lease;
  const flags =
    (waiting.length === 0 && leases.length === 1 ? SOLE : 0) | (isTraced(chunk) ? TRACED : 0);
  const head = [
    partition.point.number,
    partition.number,
    position,
    token,
    deadlines.size,
    flags,
    generation,
  ].join('.');
  const tag = tagsFor(partition.point.destination, head, Math.max(...deadlines.keys()) - base + 1);
  return (slot) => `${head}.${slot - base}.${tag(slot - base)}`;
}

const THROUGH = '~';

export function markAsThrough(alias: Destination, messages: ReceivedMessage[]): void {
  const mark = signCursor(alias, 'receipt', addressOf(alias).destination) + THROUGH;
  for (const message of messages) message.receipt = mark + message.receipt;
}

/** The queues that issued the receipts. An alias may have been pointed elsewhere since. */
export async function issuersOf(
  broker: Broker,
  address: Address,
  receipts: string[],
): Promise<[Destination | undefined, string[]][]> {
  const named = await findOwn(broker, await openBus(broker, address.bus), address.destination);
  if (!named || !isAlias(named.record)) return [[await openDestination(broker, address), receipts]];
  const groups = grouped(receipts, (receipt) =>
    receipt.slice(0, Math.max(0, receipt.indexOf(THROUGH))),
  );
  return Promise.all(
    [...groups].map(async ([mark, some]): Promise<[Destination | undefined, string[]]> => {
      const destination = verifySigned<string>(named, 'receipt', mark);
      if (destination === undefined) throw forged(named, some[0]);
      const issuer = await findDestination(broker, { ...address, destination });
      return [issuer && { ...issuer, name: named.name }, some];
    }),
  );
}

function forged(destination: Destination, receipt: string): BrokerError {
  return new BrokerError(
    'InvalidRequest',
    `${quoted(receipt)} is not a receipt that ${quoted(destination.name)} issued. Send receipts back ` +
      'unchanged, to the destination that they came from.',
  );
}

/** Groups receipts by lease. One that is not genuine fails them all. */
export function openReceipts(destination: Destination, receipts: string[]): LeaseRef[] {
  const byLease = new Map<string, [offset: number, tag: string, receipt: string][]>();
  for (const receipt of receipts) {
    const tagAt = receipt.lastIndexOf('.');
    const offsetAt = receipt.lastIndexOf('.', tagAt - 1);
    const digits = receipt.slice(offsetAt + 1, tagAt);
    const offset = Number.parseInt(digits, 10);
    if (offsetAt < 1 || String(offset) !== digits || !(offset >= 0 && offset < CHUNK_SLOTS)) {
      throw forged(destination, receipt);
    }
    const head = receipt.slice(receipt.indexOf(THROUGH) + 1, offsetAt);
    const named = byLease.get(head) ?? [];
    if (named.push([offset, receipt.slice(tagAt + 1), receipt]) === 1) byLease.set(head, named);
  }

  return [...byLease].map(([head, named]) => {
    const tag = tagsFor(
      destination.point.destination,
      head,
      Math.max(...named.map(([offset]) => offset)) + 1,
    );
    const given = named.map(([, tag]) => tag).join('.');
    if (!sameTags(given, named.map(([offset]) => tag(offset)).join('.'))) {
      throw forged(
        destination,
        named.find(([offset, given]) => !sameTags(given, tag(offset)))?.[2] ?? '',
      );
    }
    const [point, number, position = '', token = '', size, flags, generation] = head.split('.');
    const { partitions = [] } =
      destination.point.destination.points.find((one) => one.number === Number(point)) ?? {};
    return {
      partition: partitions.find((partition) => partition.number === Number(number)),
      position,
      token,
      size: Number(size),
      sole: Boolean(Number(flags) & SOLE),
      traced: Boolean(Number(flags) & TRACED),
      generation: Number(generation),
      receipts: new Map(named.map(([offset, , receipt]) => [offset, receipt])),
    };
  });
}
