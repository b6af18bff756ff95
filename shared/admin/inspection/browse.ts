import { type Rights, rightsOf } from '../../access/rights.ts';
import { topicTest } from '../../access/roles.ts';
import { openCursor, signCursor } from '../../access/signatures.ts';
import type { BrowseAnswer, BrowsedMessage, BrowseQuery } from '../../api/schemas/inspection.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { type Address, type Destination, partitionsOn } from '../../catalog/destination.ts';
import { openLocal } from '../../catalog/open.ts';
import { pointsNamed } from '../../catalog/points.ts';
import { AnswerBudget } from '../../messaging/messages/answer-budget.ts';
import {
  compileFilter,
  EVERYTHING,
  type Filter,
  narrowed,
} from '../../messaging/messages/filter.ts';
import type { Presenter } from '../../messaging/messages/presenter.ts';
import {
  matchingMessages,
  type SearchBounds,
  SearchBudget,
} from '../../messaging/messages/scan-matching.ts';
import { mqPresenter } from '../../messaging/mq/property-control.ts';
import { isoTime } from '../../ports/clock.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { stateOf, unexpiredSlots } from '../../storage/states.ts';
import { type ScanPosition, scanPositionAt, walk } from '../../storage/walk.ts';
import { DEFAULT_PAGE_SIZE } from '../../validation/paging.ts';

type Query = BrowseQuery & { ids?: string[] };

/** A chunk to start at, and the slot within it. */
type Cursor = [scanPosition: ScanPosition, position: string, slot: number];

/** What waits on a topic space is for those who may read its topic. */
export function readableOn(rights: Rights, destination: Destination): Filter | undefined {
  const test =
    destination.record.type === 'topicSpace' && topicTest(rights, 'receiver', destination);
  return test ? { matches: ({ content }) => test(content.topic) !== undefined } : undefined;
}

export async function browse(
  broker: Broker,
  caller: Caller,
  address: Address,
  query: Query,
  given?: Presenter,
): Promise<BrowseAnswer> {
  const destination = await openLocal(broker, address);
  const only = readableOn(await rightsOf(broker, caller, destination.bus), destination);
  const presenter = given ?? mqPresenter(destination, query);
  return browseIn(broker, destination, query, presenter, allowanceFor(query, presenter), { only });
}

export const allowanceFor = ({ limit = DEFAULT_PAGE_SIZE }: Query, { overhead }: Presenter) =>
  new AnswerBudget(limit, [], overhead);

/** Shows each point's messages in delivery order, and then its delayed. It writes nothing. */
export async function browseIn(
  broker: Broker,
  destination: Destination,
  query: Query,
  { show }: Presenter,
  budget: AnswerBudget,
  { only, searchBudget = new SearchBudget(broker) }: SearchBounds,
): Promise<BrowseAnswer> {
  const filter = narrowed(compileFilter(query), only) ?? EVERYTHING;
  const partitions = partitionsOn(pointsNamed(destination, query));
  const { cursor } = query;
  const [start, firstPosition, firstSlot = 0] = cursor
    ? openCursor<Cursor>(destination, 'browse', cursor)
    : [];
  const now = broker.clock.now();
  const slotsOf = (chunk: Chunk) =>
    unexpiredSlots(chunk, now).filter(
      (slot) => chunk.position !== firstPosition || slot >= firstSlot,
    );

  const messages: BrowsedMessage[] = [];
  const stopAt = (chunk: Chunk, slot: number) => ({
    messages,
    cursor: signCursor(destination, 'browse', [
      scanPositionAt(chunk),
      chunk.position,
      slot,
    ] satisfies Cursor),
  });
  let scanPosition = start;
  let pageSize = 8;
  do {
    const { chunks, next } = await walk(broker, partitions, scanPosition, { limit: pageSize });
    for await (const [chunk, matches] of matchingMessages(
      broker,
      chunks,
      filter,
      searchBudget,
      slotsOf,
    )) {
      for (const [slot, message] of matches) {
        if (!budget.admit(message.size)) return stopAt(chunk, slot);
        const state = stateOf(chunk, slot, now);
        const dueAt =
          state === 'delayed' ? isoTime(message.content.dueAt ?? chunk.manifest.dueAt) : undefined;
        messages.push(Object.assign(show(message), { state, dueAt }));
      }
      if (searchBudget.spent) return stopAt(chunk, chunk.manifest.slots);
    }
    scanPosition = next;
    pageSize = Math.min(512, pageSize * 4);
  } while (scanPosition);
  return { messages };
}
