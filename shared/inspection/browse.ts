import type { Caller } from '../access/callers.ts';
import { rightsOf } from '../access/rights.ts';
import { topicTest } from '../access/roles.ts';
import { openCursor, sealCursor } from '../access/seals.ts';
import type { Broker } from '../broker.ts';
import { openLocal } from '../destinations/open.ts';
import { type Address, partitionsOn } from '../destinations/queue.ts';
import { Allowance, isoTime } from '../messages/show.ts';
import { type Presenter, presenterFor } from '../mq/present.ts';
import { pointsNamed } from '../points/choose.ts';
import { compileFilter, EVERYTHING } from '../selectors/filter.ts';
import { Effort, matchingMessages } from '../selectors/scan.ts';
import type { Chunk } from '../storage/chunk.ts';
import { type Place, placeAt, walk } from '../storage/walk.ts';
import { DEFAULT_PAGE_SIZE } from '../validation/fields.ts';
import type { BrowseAnswer, BrowsedMessage, BrowseQuery } from './schemas.ts';
import { livingSlots, stateOf } from './states.ts';

/** A chunk to start at, and the slot within it. */
type Cursor = [place: Place, position: string, slot: number];

/** Shows each point's messages in delivery order, and then its delayed. It writes nothing. */
export async function browse(
  broker: Broker,
  caller: Caller,
  address: Address,
  query: BrowseQuery & { ids?: string[] },
  given?: Presenter,
): Promise<BrowseAnswer> {
  const filter = compileFilter(query);
  const queue = await openLocal(broker, address);
  // What waits on a topic space is for those who may read its topic.
  const test =
    queue.record.type === 'topicSpace' &&
    topicTest(await rightsOf(broker, caller, queue.bus), 'receiver', queue);
  const partitions = partitionsOn(pointsNamed(queue, query));
  const { limit = DEFAULT_PAGE_SIZE, cursor } = query;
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
  const { show, swell } = given ?? presenterFor(queue, query);
  const allowance = new Allowance(limit, [], swell);
  const effort = new Effort(broker);
  let place = start;
  let pageSize = 8;
  do {
    const { chunks, next } = await walk(broker, partitions, place, { limit: pageSize });
    for await (const [chunk, matches] of matchingMessages(
      broker,
      chunks,
      filter ?? EVERYTHING,
      effort,
      slotsOf,
    )) {
      for (const [slot, message] of matches) {
        if (test && test(message.content.topic) === undefined) continue;
        if (!allowance.admit(message.size)) return stopAt(chunk, slot);
        const state = stateOf(chunk, slot, now);
        const dueAt = state === 'delayed' ? isoTime(chunk.manifest.dueAt) : undefined;
        messages.push(Object.assign(show(message), { state, dueAt }));
      }
      if (effort.spent) return stopAt(chunk, chunk.manifest.slots);
    }
    place = next;
    pageSize = Math.min(512, pageSize * 4);
  } while (place);
  return { messages };
}
