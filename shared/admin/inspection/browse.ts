import { type Rights, rightsOf } from '../../access/rights.ts';
import { topicTest } from '../../access/roles.ts';
import { openCursor, sealCursor } from '../../access/signatures.ts';
import type { BrowseAnswer, BrowsedMessage, BrowseQuery } from '../../api/schemas/inspection.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { type Address, partitionsOn, type Queue } from '../../catalog/destination.ts';
import { openLocal } from '../../catalog/open.ts';
import { pointsNamed } from '../../catalog/points.ts';
import { type Presenter, presenterFor } from '../../messaging/consume/present.ts';
import {
  compileFilter,
  EVERYTHING,
  type Filter,
  narrowed,
} from '../../messaging/messages/filter.ts';
import { Effort, matchingMessages, type Scope } from '../../messaging/messages/scan-matching.ts';
import { Allowance } from '../../messaging/messages/show.ts';
import { isoTime } from '../../ports/clock.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { livingSlots, stateOf } from '../../storage/states.ts';
import { type Place, placeAt, walk } from '../../storage/walk.ts';
import { DEFAULT_PAGE_SIZE } from '../../validation/fields.ts';

type Query = BrowseQuery & { ids?: string[] };

/** A chunk to start at, and the slot within it. */
type Cursor = [place: Place, position: string, slot: number];

/** What waits on a topic space is for those who may read its topic. */
export function readableOn(rights: Rights, queue: Queue): Filter | undefined {
  const test = queue.record.type === 'topicSpace' && topicTest(rights, 'receiver', queue);
  return test ? { matches: ({ content }) => test(content.topic) !== undefined } : undefined;
}

export async function browse(
  broker: Broker,
  caller: Caller,
  address: Address,
  query: Query,
  given?: Presenter,
): Promise<BrowseAnswer> {
  const queue = await openLocal(broker, address);
  const only = readableOn(await rightsOf(broker, caller, queue.bus), queue);
  const presenter = given ?? presenterFor(queue, query);
  return browseIn(broker, queue, query, presenter, allowanceFor(query, presenter), { only });
}

export const allowanceFor = ({ limit = DEFAULT_PAGE_SIZE }: Query, { swell }: Presenter) =>
  new Allowance(limit, [], swell);

/** Shows each point's messages in delivery order, and then its delayed. It writes nothing. */
export async function browseIn(
  broker: Broker,
  queue: Queue,
  query: Query,
  { show }: Presenter,
  allowance: Allowance,
  { only, effort = new Effort(broker) }: Scope,
): Promise<BrowseAnswer> {
  const filter = narrowed(compileFilter(query), only) ?? EVERYTHING;
  const partitions = partitionsOn(pointsNamed(queue, query));
  const { cursor } = query;
  const [start, firstPosition, firstSlot = 0] = cursor
    ? openCursor<Cursor>(queue, 'browse', cursor)
    : [];
  const now = broker.clock.now();
  const slotsOf = (chunk: Chunk) =>
    livingSlots(chunk, now).filter((slot) => chunk.position !== firstPosition || slot >= firstSlot);

  const messages: BrowsedMessage[] = [];
  const stopAt = (chunk: Chunk, slot: number) => ({
    messages,
    cursor: sealCursor(queue, 'browse', [placeAt(chunk), chunk.position, slot] satisfies Cursor),
  });
  let place = start;
  let pageSize = 8;
  do {
    const { chunks, next } = await walk(broker, partitions, place, { limit: pageSize });
    for await (const [chunk, matches] of matchingMessages(
      broker,
      chunks,
      filter,
      effort,
      slotsOf,
    )) {
      for (const [slot, message] of matches) {
        if (!allowance.admit(message.size)) return stopAt(chunk, slot);
        const state = stateOf(chunk, slot, now);
        const dueAt =
          state === 'delayed' ? isoTime(message.content.dueAt ?? chunk.manifest.dueAt) : undefined;
        messages.push(Object.assign(show(message), { state, dueAt }));
      }
      if (effort.spent) return stopAt(chunk, chunk.manifest.slots);
    }
    place = next;
    pageSize = Math.min(512, pageSize * 4);
  } while (place);
  return { messages };
}
