import type { Stats } from '../../api/schemas/inspection.ts';
import type { DiscardReason } from '../../api/values/discard-reasons.ts';
import type { Broker } from '../../broker.ts';
import {
  type Address,
  allPoints,
  type Destination,
  type Point,
} from '../../catalog/destination.ts';
import { openLocal } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { SECOND_MS } from '../../limits.ts';
import { isoTime } from '../../ports/clock.ts';
import { type Document, readDocument, replaceDocument } from '../../records/documents.ts';
import { type Chunk, label } from '../../storage/chunk.ts';
import { readCounters } from '../../storage/counters.ts';
import { DEPTH_COUNT, jobWrite, referenceTo, wakeSweep } from '../../storage/due-work.ts';
import { pointStateKey } from '../../storage/layout.ts';
import { stateOf, unexpiredSlots } from '../../storage/states.ts';
import { type ScanPosition, walk } from '../../storage/walk.ts';

// Keeping a counter would cost a write for every message. So a shallow queue is counted afresh, and
// a deep one by a depth count that is kept for a time in proportion to what it cost.

const EXACT_CHUNKS = 1000;
const COUNT_IN_REQUEST_MS = 15 * SECOND_MS;

interface Totals {
  startedAt: number;
  chunks: number;
  depth: number;
  inFlight: number;
  delayed: number;
  bytes: number;
  oldestSentAt?: number;
  /** The scan position to go on from; absent once the count is complete. */
  place?: ScanPosition;
}

interface DepthCount {
  last?: Totals & { freshUntil: number };
  /** One that the sweep is finishing. */
  unfinished?: Totals;
}

function add(totals: Totals, chunk: Chunk, now: number): void {
  totals.chunks++;
  for (const slot of unexpiredSlots(chunk, now)) {
    const state = stateOf(chunk, slot, now);
    totals.depth++;
    totals.bytes += label(chunk, 'size', slot);
    if (state !== 'waiting') totals[state]++;
    if (state !== 'delayed') {
      totals.oldestSentAt = Math.min(totals.oldestSentAt ?? now, label(chunk, 'sentAt', slot));
    }
  }
}

async function count(
  broker: Broker,
  point: Point,
  totals: Totals,
  eventual: boolean,
  goesOn: () => boolean,
) {
  do {
    const limit = EXACT_CHUNKS + 1;
    const { chunks, next } = await walk(broker, point.partitions, totals.place, {
      limit,
      eventual,
    });
    const now = broker.clock.now();
    for (const chunk of chunks) add(totals, chunk, now);
    totals.place = next;
  } while (totals.place && goesOn());
}

async function goOn(
  broker: Broker,
  point: Point,
  read: Document<DepthCount> | undefined,
  totals: Totals,
  deadline: number,
) {
  await count(broker, point, totals, true, () => broker.clock.now() < deadline);
  const freshUntil = broker.clock.now() + Math.max(2 * SECOND_MS, totals.chunks / 4);
  const depthCount: DepthCount = totals.place
    ? { last: read?.value.last, unfinished: totals }
    : { last: { ...totals, freshUntil } };
  await broker.store.write(replaceDocument(pointStateKey(point, 'depthCount'), read, depthCount), {
    lazy: true,
  });
  return depthCount;
}

const readDepthCount = ({ store }: Broker, point: Point) =>
  readDocument<DepthCount>(store, pointStateKey(point, 'depthCount'));

/** Goes on with an unfinished depth count until the deadline, and stores how far it got. */
export async function advanceDepthCount(broker: Broker, point: Point, deadline: number) {
  const read = await readDepthCount(broker, point);
  return read?.value.unfinished && goOn(broker, point, read, read.value.unfinished, deadline);
}

async function estimate(broker: Broker, point: Point, begun: Totals): Promise<Totals> {
  const now = broker.clock.now();
  const read = await readDepthCount(broker, point);
  let depthCount = read?.value ?? {};
  if (!depthCount.unfinished && (depthCount.last?.freshUntil ?? 0) <= now) {
    depthCount = await goOn(broker, point, read, begun, now + COUNT_IN_REQUEST_MS);
  }
  if (depthCount.unfinished) {
    await broker.store.write(
      jobWrite({ type: DEPTH_COUNT, queue: referenceTo(point.destination), point: point.id }, 0),
    );
    if (depthCount.unfinished === begun) await wakeSweep(broker);
  }
  return depthCount.last ?? depthCount.unfinished ?? begun;
}

async function measure(broker: Broker, point: Point) {
  const startedAt = broker.clock.now();
  const fresh: Totals = { startedAt, chunks: 0, depth: 0, inFlight: 0, delayed: 0, bytes: 0 };
  await count(broker, point, fresh, false, () => fresh.chunks <= EXACT_CHUNKS);
  const estimated = fresh.place !== undefined;
  const totals = estimated ? await estimate(broker, point, fresh) : fresh;

  const counters = await readCounters(broker, point);
  const { limitedSince } = point.destination;
  // A walk takes time, and may count both a message that leaves and one that arrives.
  const hasCounters = limitedSince !== undefined && (counters.countedFor ?? -1) >= limitedSince;
  const best = (walked: number, kept: number) =>
    !hasCounters ? walked : estimated ? kept : Math.min(walked, kept);
  return {
    ...totals,
    point,
    depth: best(totals.depth, counters.messages),
    bytes: best(totals.bytes, counters.bytes),
    discarded: counters.discarded,
    estimated,
  };
}

type Measured = Awaited<ReturnType<typeof measure>>;

const sum = (some: Measured[], figure: 'depth' | 'inFlight' | 'delayed' | 'bytes') =>
  some.reduce((total, one) => total + one[figure], 0);

/** A point that is draining counts with its successor of the same name. */
const depths = (some: Measured[]) =>
  [...grouped(some, ({ point }) => point.name)].map(([name, same]) => ({
    name,
    depth: sum(same, 'depth'),
  }));

export const stats = async (broker: Broker, address: Address) =>
  statsOf(broker, await openLocal(broker, address));

export async function statsOf(broker: Broker, destination: Destination): Promise<Stats> {
  const all = await Promise.all(allPoints(destination).map((point) => measure(broker, point)));
  const own = all.filter(({ point }) => !point.role);
  const mediating = all.filter(({ point }) => point.role);
  const discarded: Stats['discarded'] = {};
  for (const [reason, count] of all.flatMap(
    (one) => Object.entries(one.discarded) as [DiscardReason, number][],
  )) {
    discarded[reason] = (discarded[reason] ?? 0) + count;
  }
  const now = broker.clock.now();
  const ageOf = (some: Measured[]) =>
    now - Math.min(now, ...some.map(({ oldestSentAt = now }) => oldestSentAt));
  return {
    depth: sum(own, 'depth'),
    inFlight: sum(own, 'inFlight'),
    delayed: sum(own, 'delayed'),
    bytes: sum(own, 'bytes'),
    oldestAgeMs: ageOf(own),
    points: depths(own),
    mediationPoints: mediating.length > 0 ? depths(mediating) : undefined,
    mediationAgeMs: mediating.length > 0 ? ageOf(mediating) : undefined,
    discarded,
    estimated: all.some(({ estimated }) => estimated),
    countedAt: isoTime(Math.min(now, ...all.map(({ startedAt }) => startedAt))),
    counting: all.some(({ place }) => place) || undefined,
  };
}
