import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import type { Content } from '../api/message/content.ts';
import { type Broker, remembered } from '../broker.ts';
import { grouped } from '../collections.ts';
import type { Key } from '../ports/store.ts';
import { documentItem } from '../records/documents.ts';
import { randomToken } from '../records/ids.ts';
import type { Chunk, PayloadSlice } from './chunk.ts';
import type { UnitOfWork } from './unit-of-work.ts';

// The contents of a chunk are one segment: a JSON array, deflated if that saves anything. A small
// segment sits in its chunk. The others of one request are joined into a payload, whose record
// names the chunks that refer to it. Payloads are written before their chunks and deleted after them.

/** Keeps a chunk, its labels and a lease within one write unit. */
export const INLINE_BYTES = 700;

const PLAIN = 0;
const DEFLATED = 1;

/** Records are spread over this many partitions, and listed through them. */
export const PAYLOAD_SHARDS = 64;

export const payloadShard = (shard: number) => `payload#${shard}`;

export interface PayloadRecord {
  /** The chunks that refer to it. */
  owners: PayloadRef[];
  inBlob: boolean;
  /** Whether fan-out adds refs, in lists of their own. */
  shared?: boolean;
}

export type PayloadRef = [partition: string, position: string, dueAt: number];

function payloadKey(id: string): Key {
  return { pk: payloadShard(Number.parseInt(id.slice(-6, -4), 16) % PAYLOAD_SHARDS), sk: id };
}

export function encodeSegment({ compresses }: Broker, contents: Content[]): Uint8Array {
  const plain = Buffer.from(String.fromCharCode(PLAIN) + JSON.stringify(contents));
  return compresses && plain.length > INLINE_BYTES
    ? Buffer.concat([Buffer.of(DEFLATED), deflateRawSync(plain.subarray(1), { level: 1 })])
    : plain;
}

function decodeSegment(segment: Uint8Array): Content[] {
  const rest = Buffer.from(segment.buffer, segment.byteOffset + 1, segment.length - 1);
  return JSON.parse((segment[0] === DEFLATED ? inflateRawSync(rest) : rest).toString());
}

/** Stores segments as one payload, and says where each lies. */
export async function writePayload(
  broker: Broker,
  id: string,
  segments: Uint8Array[],
  refs: PayloadRef[],
  shared = false,
): Promise<PayloadSlice[]> {
  const bytes = Buffer.concat(segments);
  const inBlob = bytes.length > broker.blobThresholdBytes;
  const record = documentItem(payloadKey(id), {
    owners: refs,
    inBlob,
    shared,
  } satisfies PayloadRecord);
  // The record goes first, so that the collector finds every blob. The chunks' commit is what waits
  // for the disk.
  await broker.store.write({ put: inBlob ? record : { ...record, bytes } }, { lazy: true });
  if (inBlob) await broker.blobs.put(id, bytes);
  let end = 0;
  return segments.map(({ length }) => {
    end += length;
    return { id, start: end - length, end, inBlob, refCount: shared ? 0 : refs.length };
  });
}

/** Records, in the unit of work that adds them, the copies that share a publication's payload. */
export function addPayloadRefs(unit: UnitOfWork, publication: Chunk, inserted: Chunk[]): void {
  const id = sliceOf(publication)?.id;
  const copies = inserted.filter((chunk) => id !== undefined && sliceOf(chunk)?.id === id);
  if (!id || copies.length === 0) return;
  const refs = copies.map(({ partition, position }): PayloadRef => [partition.id, position, 0]);
  unit.write({
    put: documentItem({ ...payloadKey(id), sk: `${id}#${randomToken()}` }, { owners: refs }),
  });
}

export async function deletePayload(
  broker: Broker,
  { id, inBlob }: Pick<PayloadSlice, 'id' | 'inBlob'>,
): Promise<void> {
  if (inBlob) {
    await broker.giveWay?.();
    await broker.blobs.delete(id);
  }
  await broker.store.write({ delete: payloadKey(id) }, { lazy: true });
}

export function sliceOf({ manifest }: Chunk): PayloadSlice | undefined {
  return manifest.payload instanceof Uint8Array ? undefined : manifest.payload;
}

export function slicesByPayload(chunks: Chunk[]): [PayloadSlice, ...PayloadSlice[]][] {
  return [
    ...grouped(
      chunks.flatMap((chunk) => sliceOf(chunk) ?? []),
      ({ id }) => id,
    ).values(),
  ];
}

const recent = remembered(() => new LRUCache<string, Content[]>({ maxSize: 16 * 1024 * 1024 }));

const segmentName = ({ id, start }: PayloadSlice) => `${id}/${start}`;

async function fetchSegments(broker: Broker, slices: [PayloadSlice, ...PayloadSlice[]]) {
  const [{ id, inBlob }] = slices;
  const from = inBlob ? Math.min(...slices.map(({ start }) => start)) : 0;
  const bytes = inBlob
    ? await broker.blobs.get(id, from, Math.max(...slices.map(({ end }) => end)))
    : ((await broker.store.get(payloadKey(id)))?.bytes as Uint8Array | undefined);
  if (!bytes) return [];
  return slices.map(
    (slice) => [segmentName(slice), bytes.subarray(slice.start - from, slice.end - from)] as const,
  );
}

/** The contents of each chunk, by slot; undefined where the payload is gone. */
export async function loadContents(
  broker: Broker,
  chunks: Chunk[],
): Promise<(Content[] | undefined)[]> {
  const cache = recent(broker);
  const cached = chunks.map((chunk) => {
    const slice = sliceOf(chunk);
    return slice && cache.get(segmentName(slice));
  });
  const wanted = slicesByPayload(chunks.filter((_, index) => !cached[index]));
  if (wanted.some((slices) => slices.some(({ inBlob }) => inBlob))) await broker.giveWay?.();
  const fetched = await Promise.all(wanted.map((slices) => fetchSegments(broker, slices)));
  const segments = new Map(fetched.flat());

  const loaded: (Content[] | undefined)[] = [];
  for (const [index, chunk] of chunks.entries()) {
    const { payload, slots, labels } = chunk.manifest;
    const isInline = payload instanceof Uint8Array;
    const segment = isInline ? payload : segments.get(segmentName(payload));
    if (cached[index] || !segment) {
      loaded.push(cached[index]);
      continue;
    }
    if (index > 0) await broker.giveWay?.();
    const contents = decodeSegment(segment);
    loaded.push(contents);
    // Consumers who take a chunk a few messages at a time would each decode all of it.
    if (!isInline && chunk.waiting.length > 0) {
      const size = slots * (200 + Math.max(...[labels.size].flat()));
      cache.set(segmentName(payload), contents, { size });
    }
  }
  return loaded;
}
