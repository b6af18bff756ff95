import type { Broker } from '../broker.ts';
import type { Partition } from '../catalog/destination.ts';
import { MAX_COMMIT_WRITES } from '../ports/store.ts';
import { idAfter, mintId } from '../records/ids.ts';
import { CHUNK_SLOTS, type Chunk, type Manifest, slotRange } from './chunk.ts';
import { scheduleExpiryCheck } from './due-work.ts';
import { groupLane, priorityLane } from './layout.ts';
import { firstIdOf, type Label, type Message } from './message.ts';
import { encodeSegment, INLINE_BYTES, type PayloadRef, writePayload } from './payloads.ts';
import { correlationDigest, writePointers } from './pointers.ts';
import { tooManyWrites, type UnitOfWork } from './unit-of-work.ts';

/** A receive decodes a whole chunk to deliver one message of it, so chunks stay small. */
const CHUNK_BYTES = 512 * 1024;

/** One commit must be able to copy a chunk of publications to each of their groups, or retained topics. */
const OUTBOX_GROUPS = 16;

/** The messages of one future chunk, with their indexes in the request. */
export interface Run {
  lane: string;
  dueAt: number;
  indexes: number[];
  /** How far the chunk's own id lies past the first id of the request. */
  offset: number;
  messages: Message[];
  bytes: number;
  groups: Set<string | undefined>;
  /** The run before this one in the same lane. */
  previous?: Run;
}

const isOutbox = ({ point, holds }: Partition) =>
  point.destination.record.type === 'topicSpace' && !holds;

function laneFor(partition: Partition, { priority, content }: Message): string {
  const { order } = partition;
  // Publications leave as they came. Priority acts in each subscription.
  if (isOutbox(partition) || partition.holds === 'log') return '0';
  if (partition.holds === 'retained') return groupLane(content.topic ?? '');
  if (order === 'priority') return priorityLane(priority);
  return order === 'group' ? groupLane(content.groupId ?? '') : '0';
}

/** Copies take their ids from their chunk's, one for each slot. Runs that interleave must not share any. */
function spaceOut(runs: Run[], start: number): void {
  let offset = start;
  for (const run of runs) {
    run.offset = offset;
    offset += run.messages.length;
  }
}

/** Cuts a request's messages into runs of one lane and due time, keeping their order. */
export function cutIntoRuns(partition: Partition, messages: Message[], skipped = 0): Run[] {
  const runs: Run[] = [];
  const open = new Map<string, Run>();
  for (const [index, message] of messages.entries()) {
    if (index < skipped) continue;
    const { dueAt = 0, size } = message;
    const lane = laneFor(partition, message);
    const name = dueAt ? `${lane}/${dueAt}` : lane;
    const run = open.get(name);
    const { groupId, retain, topic = '' } = message.content;
    const group = retain ? JSON.stringify([groupId, topic]) : groupId;
    // Copies that share a payload also share a position, so they must stay one run even if they have grown.
    const fits =
      run &&
      run.messages.length < CHUNK_SLOTS &&
      (message.source !== undefined || run.bytes + size <= CHUNK_BYTES);
    if (fits && (!isOutbox(partition) || run.groups.add(group).size <= OUTBOX_GROUPS)) {
      run.indexes.push(index);
      run.messages.push(message);
      run.bytes += size;
      continue;
    }
    const next: Run = {
      lane,
      dueAt,
      indexes: [index],
      offset: index,
      messages: [message],
      bytes: size,
      groups: new Set([group]),
      previous: run,
    };
    open.set(name, next);
    if (runs.push(next) > MAX_COMMIT_WRITES) throw tooManyWrites();
  }
  if (isOutbox(partition)) spaceOut(runs, skipped);
  return runs;
}

function column<T>(messages: Message[], read: (message: Message) => T): T | T[] {
  const values = messages.map(read);
  return values.every((value) => value === values[0]) ? (values[0] as T) : values;
}

function labelsOf(partition: Partition, messages: Message[]): Manifest['labels'] {
  const of = <Name extends keyof Label & keyof Message>(name: Name) =>
    column(messages, (message) => message[name]);
  return {
    priority: of('priority'),
    reliability: of('reliability'),
    size: of('size'),
    sentAt: of('sentAt'),
    expiresAt: of('expiresAt'),
    sender: of('sender'),
    hops: of('hops'),
    trace: of('trace'),
    published: column(messages, ({ published = 0 }) => published),
    publisher: of('publisher'),
    arrivedAt: isOutbox(partition) ? column(messages, ({ arrivedAt }) => arrivedAt ?? '') : '',
    copy: column(messages, ({ copy = '' }) => copy),
    origins: column(messages, ({ origins = '' }) => origins),
    correlation: partition.point.destination.settings.indexCorrelationId
      ? column(messages, ({ content: { correlationId: id } }) => (id ? correlationDigest(id) : ''))
      : '',
  };
}

/** A message's id is its chunk's id plus its slot, unless its content says otherwise. */
function contentsOf({ messages, indexes, offset }: Run, firstId: string) {
  return messages.map(({ content }, slot) => {
    const index = indexes[slot] as number;
    const implied = content.id !== undefined || index === offset + slot;
    return implied ? content : { ...content, id: idAfter(firstId, index) };
  });
}

/** Copies share their publications' payload, so they keep its slots, and the others are gone from the start. */
function slotsOf({ messages }: Run): { waiting: number[]; bySlot: Message[]; shared?: Chunk } {
  const [first] = messages;
  const shared = first?.source?.chunk;
  if (!first || !shared) return { waiting: slotRange(0, messages.length), bySlot: messages };
  const waiting = messages.map(({ source }) => source?.slot ?? 0);
  const bySlot = new Array<Message>(shared.manifest.slots).fill(first);
  for (const [index, slot] of waiting.entries()) bySlot[slot] = messages[index] as Message;
  return { waiting, bySlot, shared };
}

/** Makes the chunks of a request, and stores all that must be there before they are. */
export async function buildChunks(
  broker: Broker,
  partition: Partition,
  runs: Run[],
  firstId: string,
): Promise<Chunk[]> {
  const positionOf = ({ lane, offset }: Run) => lane + idAfter(firstId, offset);
  const chunkOf = (run: Run): Chunk => {
    const { messages, dueAt, previous } = run;
    const failed = messages.flatMap(({ failures }, slot) => (failures ? [[slot, failures]] : []));
    const { waiting, bySlot, shared } = slotsOf(run);
    return {
      partition,
      // Copies have one chunk in a lane, and an index could reach into the ids of the next publications.
      position: shared ? run.lane + firstId : positionOf(run),
      manifest: {
        slots: bySlot.length,
        epoch: partition.point.engine.epoch,
        dueAt,
        follows: previous ? positionOf(previous) : '',
        firstId: shared ? firstIdOf(shared) : '',
        labels: labelsOf(partition, bySlot),
        payload: shared?.manifest.payload ?? encodeSegment(broker, contentsOf(run, firstId)),
      },
      stamp: '',
      range: dueAt ? 'delayed' : 'ready',
      waiting,
      leases: [],
      failures: new Map(failed as [number, number][]),
      counted: partition.point.destination.limitedSince !== undefined,
      leasedAt: 0,
      progress: '',
    };
  };
  const chunks: Chunk[] = [];
  for (const run of runs) {
    if (run.bytes > CHUNK_BYTES / 8) await broker.giveWay?.();
    chunks.push(chunkOf(run));
  }

  const segmentOf = ({ manifest }: Chunk) => manifest.payload as Uint8Array;
  // Labels take room in the item too.
  const large = chunks.filter(
    (chunk) =>
      !chunk.manifest.firstId && segmentOf(chunk).length + 6 * chunk.manifest.slots > INLINE_BYTES,
  );
  if (large.length > 0) {
    const refs = large.map(
      ({ position, manifest }): PayloadRef => [partition.id, position, manifest.dueAt],
    );
    // Not the chunks' id: two drains that race derive the same, and the loser deletes its payload.
    const slices = await writePayload(
      broker,
      mintId(broker),
      large.map(segmentOf),
      refs,
      isOutbox(partition),
    );
    for (const [index, slice] of slices.entries()) {
      (large[index] as Chunk).manifest.payload = slice;
    }
  }
  await writePointers(broker, chunks);
  return chunks;
}

/** Adds new chunks to a unit of work, and sees to it that they leave when they expire. */
export async function insertChunks(unit: UnitOfWork, chunks: Chunk[]): Promise<void> {
  const { broker } = unit;
  for (const chunk of chunks) unit.insert(chunk);
  for (const chunk of chunks) {
    const { labels, dueAt } = chunk.manifest;
    if (labels.expiresAt === 0) continue;
    const time = Math.max(dueAt, Math.min(...[labels.expiresAt].flat().filter(Boolean)));
    const checkAt = await scheduleExpiryCheck(broker, chunk, time);
    unit.afterwards(async () => {
      // The expiry check may have come and gone while the commit was on its way.
      if (broker.clock.now() >= checkAt) await scheduleExpiryCheck(broker, chunk, time);
    });
  }
}
