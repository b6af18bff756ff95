import { topicLevels } from '../../api/values/topic-syntax.ts';
import { EXPORT_PREFIX } from '../../api/values/transport-names.ts';
import type { Broker } from '../../broker.ts';
import {
  type Address,
  type Destination,
  type DestinationRef,
  homeOf,
  type Partition,
  requireTopicSpace,
} from '../../catalog/destination.ts';
import { findReferenced, openDestination } from '../../catalog/open.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { grouped } from '../../collections.ts';
import { MINUTE_MS } from '../../limits.ts';
import { END } from '../../ports/store.ts';
import { readDocument, replaceDocument } from '../../records/documents.ts';
import { derivedId, idAfter, idPrefixAt, tickOf, timeOfId } from '../../records/ids.ts';
import { buildChunks, cutIntoRuns } from '../../storage/build-chunks.ts';
import { type Chunk, deliverableSlots, removeSlots } from '../../storage/chunk.ts';
import { destinationStateKey, groupLane, idOf } from '../../storage/layout.ts';
import { arrivalOf } from '../../storage/message.ts';
import { atomically, type UnitOfWork } from '../../storage/unit-of-work.ts';
import { readReady, wholeLane } from '../../storage/walk.ts';
import { EVERYTHING } from '../messages/filter.ts';
import { matchingMessages, SearchBudget } from '../messages/scan-matching.ts';
import { receiverOf, stageCopies } from './copies.ts';
import { candidatesFor, type Publication, shareOf } from './shares.ts';
import { subscribersFrom } from './subscribers.ts';

// Each topic keeps its last retained publication, as a chunk of one message in a lane of its own.

const REPLAYED_PER_COMMIT = 12;

export function retainedPartition(space: Destination): Partition {
  const { point } = homeOf(space);
  return {
    id: `${point.id}#retained`,
    number: -1,
    order: 'priority',
    from: 0,
    point,
    holds: 'retained',
  };
}

export type InOutbox = Publication & Required<Pick<Publication, 'source'>>;

const readRetained = async (broker: Broker, space: Destination, topic = '') =>
  (await readReady(broker, retainedPartition(space), wholeLane(groupLane(topic)), 2)).chunks;

/** The id under which a publication is retained. It sorts by when that arrived, or came due. */
function retainedId(publication: InOutbox, space: Destination): string {
  const { chunk, slot } = publication.source;
  // Not the message's own id: a route can bring it here again, to replace itself.
  const id = derivedId(idAfter(idOf(chunk.position), slot), retainedPartition(space).id);
  const time = idPrefixAt(Math.max(timeOfId(id), arrivalOf(publication), chunk.manifest.dueAt));
  return time + id.slice(time.length);
}

/** An outbox on an engine that was stopped holds publications that others have overtaken. */
export async function markSuperseded(broker: Broker, space: Destination, publications: InOutbox[]) {
  if (space.points.length === 1) return;
  const asking = publications.filter(({ content }) => content.retain);
  for (const [topic, some] of grouped(asking, ({ content }) => content.topic)) {
    const [current] = await readRetained(broker, space, topic);
    const id = current ? idOf(current.position) : '';
    // What a clock that was wrong has dated must not hold the topic until that time.
    if (timeOfId(id) > broker.clock.now() + MINUTE_MS) continue;
    for (const one of some) one.isSuperseded = tickOf(retainedId(one, space)) < tickOf(id);
  }
}

/** Removes what the topic has retained, and returns how many that was. */
async function clear(unit: UnitOfWork, space: Destination, topic?: string): Promise<number> {
  const chunks = await readRetained(unit.broker, space, topic);
  for (const chunk of chunks) removeSlots(unit.edit(chunk), chunk.waiting);
  return chunks.length;
}

/** Stages the last of the publications on each topic in place of the one before. */
export async function retain(
  unit: UnitOfWork,
  space: Destination,
  publications: InOutbox[],
): Promise<void> {
  const partition = retainedPartition(space);
  const latest = new Map(
    publications.map((publication) => [publication.content.topic ?? '', publication]),
  );
  for (const [topic, publication] of latest) {
    await clear(unit, space, topic);
    const runs = cutIntoRuns(partition, [{ ...publication, source: undefined }]);
    const id = retainedId(publication, space);
    for (const chunk of await buildChunks(unit.broker, partition, runs, id)) unit.insert(chunk);
  }
}

export async function clearRetained(
  broker: Broker,
  address: Address,
  topic: string | undefined,
): Promise<number> {
  const space = requireTopicSpace(await openDestination(broker, address));
  topicLevels(syntaxOf(space), topic);
  return atomically(broker, (unit) => clear(unit, space, topic));
}

/** Returns whether there is more. */
async function replaySome(
  unit: UnitOfWork,
  subscription: Destination,
  space: Destination,
): Promise<boolean> {
  const { broker } = unit;
  const key = destinationStateKey(subscription, 'replay');
  const read = await readDocument<string>(broker.store, key);
  if (read?.value === END) return false;
  const target = await receiverOf(broker, subscription);
  // Room is worked out from what is stored, and a route may be long. So those take one in a commit.
  const most =
    target === subscription && target.limitedSince === undefined ? REPLAYED_PER_COMMIT : 1;
  const window = { from: read?.value ?? '', to: END };
  const page = await readReady(broker, retainedPartition(space), window, 100);

  const subscribers = subscribersFrom(space, [subscription.record]);
  const living = (chunk: Chunk) => deliverableSlots(chunk, broker.clock.now());
  let next = page.next ?? END;
  let count = 0;
  for await (const [chunk, matches] of matchingMessages(
    broker,
    page.chunks,
    EVERYTHING,
    new SearchBudget(broker),
    living,
  )) {
    const messages = matches.map(([, message]) => message);
    const [candidate] = await candidatesFor(broker, space, [subscribers], messages);
    const share = candidate ? await shareOf(broker, space, candidate, messages) : [];
    if (share.length === 0) continue;
    if (count++ === most) {
      next = chunk.position;
      break;
    }
    // If a newer one replaces it first, this commit fails, so the older never comes second.
    unit.edit(chunk);
    const copies = share.map((message) => ({
      ...message,
      content: { ...message.content, retained: true },
    }));
    await stageCopies(unit, subscription, copies, idOf(chunk.position));
  }
  unit.write(replaceDocument(key, read, next));
  return next !== END;
}

/** Gives a new subscription the retained publications that it matches, once. False if time ran out. */
export async function replayRetained(
  broker: Broker,
  reference: DestinationRef,
  deadline: number,
): Promise<boolean> {
  do {
    const subscription = await findReferenced(broker, reference);
    const space = subscription?.space;
    if (
      !space ||
      subscription.name.startsWith(EXPORT_PREFIX) ||
      !(await atomically(broker, (unit) => replaySome(unit, subscription, space)))
    )
      return true;
  } while (broker.clock.now() < deadline);
  return false;
}
