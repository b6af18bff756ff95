import { Decoder, Encoder } from '@msgpack/msgpack';
import type { Partition } from '../catalog/destination.ts';
import { type Condition, type Item, type Key, newAttributes, type Write } from '../ports/store.ts';
import { checkFormat, FORMAT } from '../records/documents.ts';
import { randomToken } from '../records/ids.ts';
import { type Chunk, type Lease, type LeaseTerms, type Manifest, slotRange } from './chunk.ts';
import { dueFrom, inverted, prefixOf, sortKey } from './layout.ts';

// How a chunk is stored. DynamoDB bills for names too, so they are one letter long:
//
//   m  manifest             n  the first slot of the waiting tail    r  other waiting slots
//   f  failure counts       c  present if in the counters            t  when last leased
//   p  how far fan-out has got
//
// and for each lease, followed by its token:
//
//   b  base slot    h  leased slots, from the base    u  earliest deadline    x  what is unusual
//
// Leases are spread over attributes so that the store can take and settle them without a read, and
// consumers who share a chunk do not keep failing each other's compare-and-swap.

const encoder = new Encoder();
const decoder = new Decoder();
const decode = <T>(bytes: unknown) => decoder.decode(bytes as Uint8Array) as T;

/** The order of the stored columns. Only ever append to it. Empty ones at the end are left out. */
const COLUMNS = [
  'priority',
  'reliability',
  'size',
  'sentAt',
  'expiresAt',
  'sender',
  'hops',
  'correlation',
  'publisher',
  'trace',
  'published',
  'arrivedAt',
  'copy',
  'origins',
] as const satisfies (keyof Manifest['labels'])[];

type StoredManifest = [
  format: number,
  slots: number,
  epoch: number,
  dueAt: number,
  follows: string,
  payload: Uint8Array | [id: string, start: number, end: number, inBlob: boolean, refCount: number],
  columns: unknown[],
  firstId?: string,
];
type StoredFailures = [epoch: number, counts: [slot: number, count: number][]];
type StoredExtras = [generation: number, later: [slot: number, deadline: number][]];

function encodeManifest({
  slots,
  epoch,
  dueAt,
  follows,
  firstId,
  payload,
  labels,
}: Manifest): Uint8Array {
  const columns = COLUMNS.map((name) => labels[name]);
  return encoder.encode([
    FORMAT,
    slots,
    epoch,
    dueAt,
    follows,
    payload instanceof Uint8Array
      ? payload
      : [payload.id, payload.start, payload.end, payload.inBlob, payload.refCount],
    columns.slice(0, columns.findLastIndex((column) => column !== '') + 1),
    firstId,
  ] satisfies StoredManifest);
}

function decodeManifest(bytes: unknown): Manifest {
  const [format, slots, epoch, dueAt, follows, stored, columns, firstId = ''] =
    decode<StoredManifest>(bytes);
  checkFormat(format);
  const labels: Record<string, unknown> = {};
  for (const [index, name] of COLUMNS.entries()) labels[name] = columns[index] ?? '';
  const payload = Array.isArray(stored)
    ? { id: stored[0], start: stored[1], end: stored[2], inBlob: stored[3], refCount: stored[4] }
    : stored;
  return { slots, epoch, dueAt, follows, firstId, payload, labels: labels as Manifest['labels'] };
}

export function chunkKey({ partition, range, position, manifest }: Chunk): Key {
  return { pk: partition.id, sk: sortKey(range, position, manifest.dueAt) };
}

/** Where the unbroken run of waiting slots at the end of the chunk starts. */
function tailStart({ waiting, manifest }: Chunk): number {
  let start = manifest.slots;
  for (let index = waiting.length - 1; waiting[index] === start - 1; index--) start--;
  return start;
}

export function toItem(chunk: Chunk): Item {
  const next = tailStart(chunk);
  const returned = chunk.waiting.filter((slot) => slot < next);
  const failures: StoredFailures = [chunk.partition.point.engine.epoch, [...chunk.failures]];
  const { pk, sk } = chunkKey(chunk);
  const item: Item = {
    pk,
    sk,
    s: randomToken(),
    m: encodeManifest(chunk.manifest),
    n: next,
    r: returned.length > 0 ? new Set(returned) : undefined,
    f: chunk.failures.size > 0 ? encoder.encode(failures) : undefined,
    c: chunk.counted ? 1 : undefined,
    t: chunk.leasedAt || undefined,
    p: chunk.progress || undefined,
  };
  for (const { token, base, deadlines, generation } of chunk.leases) {
    const until = Math.min(...deadlines.values());
    const later = [...deadlines].filter(([, deadline]) => deadline > until);
    item[`b${token}`] = base;
    item[`h${token}`] = new Set([...deadlines.keys()].map((slot) => slot - base));
    item[`u${token}`] = until;
    if (generation > 0 || later.length > 0) {
      item[`x${token}`] = encoder.encode([generation, later] satisfies StoredExtras);
    }
  }
  return item;
}

const ascending = (members: unknown) => [...(members as Set<number>)].sort((a, b) => a - b);

function readLease(item: Item, token: string): Lease {
  const base = item[`b${token}`] as number;
  const extras = item[`x${token}`];
  const [generation, later] = extras ? decode<StoredExtras>(extras) : [0, []];
  const extended = new Map(later);
  const deadlines = new Map<number, number>();
  for (const offset of ascending(item[`h${token}`])) {
    deadlines.set(base + offset, extended.get(base + offset) ?? (item[`u${token}`] as number));
  }
  return { token, base, deadlines, generation };
}

function readFailures({ point }: Partition, stored: unknown): Map<number, number> {
  if (!stored) return new Map();
  const [epoch, counts] = decode<StoredFailures>(stored);
  const kept = epoch >= point.engine.epoch || point.destination.settings.persistRedeliveryCount;
  return new Map(kept ? counts : []);
}

export const isChunk = (item: Item) => item.m !== undefined;

export const lastExpiryOf = (item: Item) => Math.max(...[manifestOf(item).labels.expiresAt].flat());

/** The embedded store gives the same bytes for as long as it remembers an item. */
const manifests = new WeakMap<Uint8Array, Manifest>();

function manifestOf(item: Item): Manifest {
  const bytes = item.m as Uint8Array;
  const known = manifests.get(bytes);
  if (known) return known;
  const manifest = decodeManifest(bytes);
  manifests.set(bytes, manifest);
  return manifest;
}

export function toChunk(partition: Partition, item: Item): Chunk {
  const manifest = manifestOf(item);
  const leases: Lease[] = [];
  for (const name in item) if (name[0] === 'h') leases.push(readLease(item, name.slice(1)));
  const tail = slotRange(item.n as number, manifest.slots);
  const delayed = item.sk[0] === prefixOf.delayed;
  return {
    partition,
    manifest,
    range: delayed ? 'delayed' : item.sk[0] === prefixOf.ready ? 'ready' : 'inFlight',
    position: delayed ? inverted(item.sk.slice(dueFrom(0).length)) : item.sk.slice(1),
    stamp: item.s as string,
    waiting: item.r ? [...ascending(item.r), ...tail] : tail,
    leases,
    failures: readFailures(partition, item.f),
    counted: item.c !== undefined,
    progress: (item.p as string | undefined) ?? '',
    leasedAt: (item.t as number | undefined) ?? 0,
  };
}

export function toChunks(partition: Partition, items: (Item | undefined)[]): Chunk[] {
  return items
    .filter((item): item is Item => item !== undefined && isChunk(item))
    .map((item) => toChunk(partition, item));
}

export const canTakeBlind = (chunk: Chunk) => chunk.waiting[0] === tailStart(chunk);

/** Leases the next `count` slots, whichever they are by the time that the write lands. */
export function blindTake(chunk: Chunk, count: number, { token, now, until }: LeaseTerms): Write {
  const [base, copy, set] = [`b${token}`, newAttributes<string>(), newAttributes()];
  copy[base] = 'n';
  set[`h${token}`] = new Set(slotRange(0, count));
  set[`u${token}`] = until;
  set.s = randomToken();
  set.t = now;
  return {
    update: chunkKey(chunk),
    copy,
    add: { n: count },
    set,
    if: [
      ['m', 'present'],
      ['r', 'absent'],
      ['n', 'absentOrAtMost', chunk.manifest.slots - count],
      // A resent take would otherwise overwrite its own lease, and lose those messages.
      [base, 'absent'],
    ],
  };
}

export interface Settled {
  token: string;
  /** Counted from the lease's base. */
  offsets: number[];
  /** Whether these are all of the lease's slots, and whether those are all of the chunk's. */
  wholeLease: boolean;
  wholeChunk: boolean;
}

/** Removes leased slots without reading the chunk. It fails if the counters would have to change. */
export function blindSettle(key: Key, settled: Settled, now: number): Write {
  const { token, offsets, wholeLease, wholeChunk } = settled;
  const slots = `h${token}`;
  const conditions: Condition[] = [
    wholeLease ? [slots, 'equals', new Set(offsets)] : [slots, 'includes', offsets],
    [`u${token}`, 'above', now],
    ['c', 'absent'],
  ];
  if (wholeLease && wholeChunk) return { delete: key, if: conditions };
  const removal = wholeLease
    ? { remove: [...'bhux'].map((letter) => letter + token) }
    : { subtract: { [slots]: new Set(offsets) } };
  return { update: key, set: { s: randomToken() }, ...removal, if: conditions };
}
