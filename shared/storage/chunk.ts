import { isPersistent } from '../api/values/reliability.ts';
import type { Partition } from '../catalog/destination.ts';
import { randomToken } from '../records/ids.ts';
import type { RangeName } from './layout.ts';
import type { Label } from './message.ts';

export const CHUNK_SLOTS = 100;

/**
 * Up to 100 messages of one lane and due time, in one item. Each has a slot, which is waiting, under
 * one lease, or gone. A chunk never gains slots, and is deleted with its last.
 */
export interface Chunk {
  readonly partition: Partition;
  readonly position: string;
  readonly manifest: Manifest;
  /** Empty until the chunk is stored. */
  readonly stamp: string;
  range: RangeName;
  /** In ascending order. */
  waiting: number[];
  leases: Lease[];
  /** Failed deliveries, by slot. */
  failures: Map<number, number>;
  /** Whether the point's counters include this chunk. */
  counted: boolean;
  leasedAt: number;
  /** In an outbox: the name of the last subscription that has its copy. */
  progress: string;
}

/** What never changes. */
export interface Manifest {
  slots: number;
  /** The engine's epoch when the chunk was written. */
  epoch: number;
  /** Zero for a chunk that was never delayed. */
  dueAt: number;
  /** The chunk that must be delivered before this one, where a scan could miss it. */
  follows: string;
  /** The id of slot 0, where that is not the chunk's own: a copy keeps its publication's. */
  firstId: string;
  /** A column holds one value when every slot agrees. */
  labels: { [Name in keyof Label]: Label[Name] | Label[Name][] };
  payload: Uint8Array | PayloadSlice;
}

export interface PayloadSlice {
  id: string;
  start: number;
  end: number;
  inBlob: boolean;
  /** How many chunks share the payload; zero if fan-out may add more. */
  refCount: number;
}

export interface Lease {
  token: string;
  /** Receipts count slots from here, because a blind take cannot know which it will get. */
  base: number;
  /** The deadline of each slot that is still leased. */
  deadlines: Map<number, number>;
  /** On an exclusive point, the generation of the active consumer that took the lease; otherwise zero. */
  generation: number;
}

/** Tells a chunk from every other, in whichever range it is. */
export const nameOf = ({ partition, position }: Chunk) => partition.id + position;

export function label<Name extends keyof Label>(
  { manifest }: Chunk,
  name: Name,
  slot: number,
): Label[Name] {
  const column: Label[Name] | Label[Name][] = manifest.labels[name];
  return Array.isArray(column) ? (column[slot] as Label[Name]) : column;
}

const SLOTS = Array.from({ length: CHUNK_SLOTS }, (_, slot) => slot);

export const slotRange = (from: number, to: number) => SLOTS.slice(from, to);

export const leasedSlots = (chunk: Chunk) =>
  chunk.leases.flatMap(({ deadlines }) => [...deadlines.keys()]);

/** In ascending order. */
export const remainingSlots = (chunk: Chunk) =>
  [...chunk.waiting, ...leasedSlots(chunk)].sort((a, b) => a - b);

export const isEmpty = (chunk: Chunk) => chunk.waiting.length === 0 && chunk.leases.length === 0;

export const bytesOf = (chunk: Chunk, slots: number[]) =>
  slots.reduce((sum, slot) => sum + label(chunk, 'size', slot), 0);

/** Infinity if nothing is leased. */
export const firstDeadline = (chunk: Chunk) =>
  Math.min(...chunk.leases.flatMap(({ deadlines }) => [...deadlines.values()]));

export const failuresOf = (chunk: Chunk, slot: number) => chunk.failures.get(slot) ?? 0;

/** Why a message may no longer be delivered, if that is so. */
export function discardReasonOf(chunk: Chunk, slot: number, now: number) {
  const restarted = chunk.manifest.epoch < chunk.partition.point.engine.epoch;
  if (restarted && !isPersistent(label(chunk, 'reliability', slot))) return 'engineStopped';
  const expiresAt = label(chunk, 'expiresAt', slot);
  return expiresAt > 0 && expiresAt <= now ? 'expired' : undefined;
}

/** The waiting slots whose messages are still alive. */
export const deliverableSlots = (chunk: Chunk, now: number) =>
  chunk.waiting.filter((slot) => !discardReasonOf(chunk, slot, now));

/** A copy that the functions below may change. */
export function draftOf(chunk: Chunk): Chunk {
  return {
    ...chunk,
    leases: chunk.leases.map((lease) => ({ ...lease, deadlines: new Map(lease.deadlines) })),
    failures: new Map(chunk.failures),
  };
}

function detach(draft: Chunk, slots: number[]): void {
  const leaving = new Set(slots);
  draft.waiting = draft.waiting.filter((slot) => !leaving.has(slot));
  for (const { deadlines } of draft.leases) for (const slot of slots) deadlines.delete(slot);
  draft.leases = draft.leases.filter(({ deadlines }) => deadlines.size > 0);
}

export function removeSlots(draft: Chunk, slots: number[]): void {
  detach(draft, slots);
  for (const slot of slots) draft.failures.delete(slot);
}

/** Makes slots deliverable again, in their original order. */
export function releaseSlots(draft: Chunk, slots: number[]): void {
  detach(draft, slots);
  draft.waiting = [...draft.waiting, ...slots].sort((a, b) => a - b);
}

const ISOLATED = 'i';

/** A lease's token also says whether its consumer was told that this is its one message's last attempt. */
export const leaseToken = (isAlone: boolean) => randomToken() + (isAlone ? ISOLATED : '');

export const wasLeasedAlone = ({ token }: Pick<Lease, 'token'>) => token.endsWith(ISOLATED);

export interface LeaseTerms {
  token: string;
  now: number;
  until: number;
  generation: number;
}

export function leaseSlots(draft: Chunk, slots: number[], terms: LeaseTerms): Lease {
  const { token, now, until, generation } = terms;
  const deadlines = new Map(slots.map((slot) => [slot, until]));
  const lease = { token, base: 0, deadlines, generation };
  detach(draft, slots);
  draft.leases.push(lease);
  draft.leasedAt = now;
  return lease;
}

/** Slots that have just been leased. */
export interface LeasedChunk {
  /** As it is with the lease. */
  chunk: Chunk;
  lease: Lease;
}
