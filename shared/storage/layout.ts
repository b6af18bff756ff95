import type { Destination, Partition, Point } from '../catalog/destination.ts';
import { digest } from '../digest.ts';
import type { Key } from '../ports/store.ts';
import { idPrefixAt } from '../records/ids.ts';

// A partition of messages sorts into four ranges:
//
//   d  Delayed   future chunks and timers, latest first
//   h  Header    the block, and the housekeeping lock
//   r  Ready     deliverable and recently leased chunks, by position
//   s  InFlight  fully leased chunks whose leases are long, by position
//
// So one scan that starts at "now" returns what has come due, the header and the head of the queue,
// and never pays for what is still to come. A position is a lane and then an id; a lane is an
// inverted priority or, under strict order, the digest of a group.

export type RangeName = 'delayed' | 'ready' | 'inFlight';

export const prefixOf = { delayed: 'd', ready: 'r', inFlight: 's' } as const;
export const HEADER = 'h';

const ID_LENGTH = 32;

export const idOf = (position: string) => position.slice(-ID_LENGTH);
export const laneOf = (position: string) => position.slice(0, -ID_LENGTH);

export const priorityLane = (priority: number) => String(9 - priority);

export const groupLane = (group: string) => digest(group, 20);

/** Reverses the order of hex strings of one length. It is its own inverse. */
export const inverted = (digits: string) =>
  digits.replace(/./g, (digit) => (15 - Number.parseInt(digit, 16)).toString(16));

/** Everything from here to the header is due. */
export const dueFrom = (now: number) => prefixOf.delayed + inverted(idPrefixAt(now));

export const dueTimeOf = (sk: string) =>
  Number.parseInt(inverted(sk.slice(1, dueFrom(0).length)), 16);

export function sortKey(range: RangeName, position: string, dueAt = 0): string {
  return range === 'delayed' ? dueFrom(dueAt) + inverted(position) : prefixOf[range] + position;
}

export const readyKey = ({ id }: Partition, position: string): Key => ({
  pk: id,
  sk: sortKey('ready', position),
});

export const headerKey = ({ id }: Partition): Key => ({ pk: id, sk: HEADER });

/** Sorts first in its lane. */
export const groupLockKey = ({ id }: Partition, lane: string): Key => ({
  pk: id,
  sk: `${prefixOf.ready}${lane}!`,
});

export const laneOfLock = ({ sk }: Key) => sk.slice(1, -1);

export const sequenceKey = ({ id }: Partition, lane: string): Key => ({
  pk: `sequence#${id}#${lane}`,
  sk: '-',
});

export const pointersOf = ({ id }: Partition) => `correlation#${id}`;

export const channelLogOf = ({ uuid }: { uuid: string }) => `channel#${uuid}`;

export const statePartitionOf = ({ id }: Pick<Point, 'id'>) => `point#${id}`;

/** The stored sort key of each kind of state that a point has. */
const POINT_STATE = {
  counters: 'ledger',
  activeConsumer: 'owner',
  depthCount: 'census',
  retryState: 'relay',
};

export const pointStateKey = (point: Point, kind: keyof typeof POINT_STATE): Key => ({
  pk: statePartitionOf(point),
  sk: POINT_STATE[kind],
});

/** State that a destination has once, whatever its points. `relay` is the forwarder's drain lease. */
export const destinationStateKey = (
  { uuid }: Pick<Destination, 'uuid'>,
  sk: 'presence' | 'replay' | 'drain' | 'relay',
): Key => ({
  pk: statePartitionOf({ id: uuid }),
  sk,
});
