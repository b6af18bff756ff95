import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../../broker.ts';
import { homeOf, resolveSubscription } from '../../catalog/destination.ts';
import { appendToChannel, byChannel } from '../../messaging/enqueue/channel-log.ts';
import { receiverOf, stageCopies } from '../../messaging/routing/copies.ts';
import { deadLetterHop } from '../../messaging/routing/hop.ts';
import { type InOutbox, markSuperseded, retain } from '../../messaging/routing/retained.ts';
import {
  type Candidate,
  candidatesFor,
  isRetained,
  shareOf,
} from '../../messaging/routing/shares.ts';
import { bridgesFrom, type Subscribers } from '../../messaging/routing/subscribers.ts';
import { type Chunk, nameOf, removeSlots } from '../../storage/chunk.ts';
import { idOf } from '../../storage/layout.ts';
import { wakeWaiters } from '../../storage/long-poll.ts';
import { messageAt } from '../../storage/message.ts';
import { addPayloadRefs, loadContents } from '../../storage/payloads.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';

/** One more subscription may need 45 writes: sixteen groups, and the victims of its limit. */
export const WRITES_BEFORE_LAST = 50;

/** Each acknowledgement writes its queue's counters, and cancels any transaction that includes them. */
const COUNTERS_PER_COMMIT = 4;

/** Selectors can be slow, and a commit must come long before the collector looks at its payloads. */
const MATCHING_MS = 5000;

const BEFORE_EVERY_NAME = ' ';

/** A route from a subscription may need more writes than were left for it, or than any commit has. */
export type Caution = 'none' | 'one subscription' | 'dead-letter';

interface Remaining {
  trees: Subscribers[];
  /** The next one last. */
  candidates: Candidate[];
}

const unfinished = remembered(() => new LRUCache<string, Remaining>({ max: 64 }));

/** The subscriptions that a chunk has yet to reach. Finding them anew for each commit would take quadratic time. */
async function remainingFor(
  broker: Broker,
  chunk: Chunk,
  trees: Subscribers[],
  find: () => Promise<Candidate[]>,
) {
  const known = unfinished(broker).get(nameOf(chunk));
  const isCurrent =
    chunk.progress !== '' && known?.trees.every((tree, index) => tree === trees[index]);
  const candidates = known && isCurrent ? known.candidates : (await find()).reverse();
  while (candidates.length > 0 && (candidates.at(-1) as Candidate).record.name <= chunk.progress)
    candidates.pop();
  unfinished(broker).set(nameOf(chunk), { trees, candidates });
  return candidates;
}

/** Stages what is done once for a chunk, before any copy. False if that must wait for the next commit. */
async function stageFirst(
  unit: UnitOfWork,
  chunk: Chunk,
  publications: InOutbox[],
  candidates: Candidate[],
): Promise<boolean> {
  const { point } = chunk.partition;
  const space = homeOf(point.destination);
  const retained = publications.filter(isRetained);
  const channels = byChannel(space, publications);
  // What a topic retains, and where a channel ends, are read from the store: once in a commit.
  if (channels.size + retained.length > 0 && unit.chunkCount > 1) return false;
  const without = (some: InOutbox[], others: InOutbox[]) =>
    some.filter((one) => !others.includes(one));
  let unwanted = without(publications, [retained, ...channels.values()].flat());
  for (const candidate of candidates) {
    if (unwanted.length === 0) break;
    unwanted = without(unwanted, await shareOf(unit.broker, space, candidate, unwanted));
  }
  await retain(unit, space, retained);
  for (const [channel, share] of channels) {
    await appendToChannel(unit, space, channel, share);
    unit.afterwards(async () => wakeWaiters(unit.broker, channel));
  }
  unit.drop(point, unwanted, 'noSubscribers');
  unit.edit(chunk).progress = BEFORE_EVERY_NAME;
  return true;
}

/** Returns whether the chunk has now reached all of its subscribers. */
export async function stageChunk(
  unit: UnitOfWork,
  subscribers: Subscribers,
  chunk: Chunk,
  touched: Set<string>,
  caution: Caution,
): Promise<boolean> {
  const { broker } = unit;
  const space = homeOf(chunk.partition.point.destination);
  const [contents] = await loadContents(broker, [chunk]);
  if (!contents) {
    unit.discard(chunk, chunk.waiting, 'payloadMissing');
    return true;
  }
  const publications: InOutbox[] = chunk.waiting.map((slot) =>
    Object.assign(messageAt(chunk, contents, slot), { source: { chunk, slot } }),
  );
  await markSuperseded(broker, space, publications);
  const trees = [subscribers, bridgesFrom(space)];
  const candidates = await remainingFor(broker, chunk, trees, () =>
    candidatesFor(broker, space, trees, publications),
  );
  const draft = unit.edit(chunk);
  const before = unit.inserted.length;
  if (chunk.progress === '' && !(await stageFirst(unit, chunk, publications, candidates)))
    return false;
  let isWhole = true;
  let served = 0;
  const deadline = broker.clock.now() + MATCHING_MS;
  for (let index = candidates.length - 1; index >= 0; index--) {
    const candidate = candidates[index] as Candidate;
    const { record } = candidate;
    const share = await shareOf(broker, space, candidate, publications);
    if (share.length === 0) {
      draft.progress = record.name;
      isWhole = broker.clock.now() < deadline;
      if (isWhole) continue;
      break;
    }
    const subscription = resolveSubscription(space, record, broker.clock.now());
    const target = await receiverOf(broker, subscription);
    // Room is worked out from what is stored, so a queue with limits comes once in a commit.
    isWhole =
      (caution === 'none' || served++ === 0) &&
      unit.writeCount < WRITES_BEFORE_LAST &&
      touched.size < COUNTERS_PER_COMMIT &&
      !(target && touched.has(target.uuid));
    if (!isWhole) break;
    if (target?.limitedSince !== undefined) touched.add(target.uuid);
    const { deliverTo: to, bridge } = record.settings;
    if (caution === 'dead-letter' && to)
      await deadLetterHop(
        unit,
        share,
        { origin: space, to, bridge, isDelivery: !bridge },
        { code: 'TooLarge' },
      );
    else await stageCopies(unit, subscription, share, idOf(chunk.position));
    draft.progress = record.name;
  }
  addPayloadRefs(unit, chunk, unit.inserted.slice(before));
  if (isWhole) {
    removeSlots(draft, chunk.waiting);
    unfinished(broker).delete(nameOf(chunk));
  }
  return isWhole;
}
