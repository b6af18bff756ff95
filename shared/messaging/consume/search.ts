import type { Broker } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { END } from '../../ports/store.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { laneOf } from '../../storage/layout.ts';
import { followPointers } from '../../storage/pointers.ts';
import { PAST, type Page, readReady } from '../../storage/walk.ts';
import { cleanUp } from '../failures/clean-up.ts';
import { hasReachedLimit } from '../failures/failures.ts';
import type { AnswerBudget } from '../messages/answer-budget.ts';
import type { Filter } from '../messages/filter.ts';
import { matchingMessages, type SearchBudget } from '../messages/scan-matching.ts';
import type { ChunkPick } from './lease.ts';

const FIRST_PAGE = 16;
const LARGEST_PAGE = 512;

export interface Search {
  filter: Filter;
  answerBudget: AnswerBudget;
  searchBudget: SearchBudget;
  generation: number;
}

export interface Found {
  picks: ChunkPick[];
  /** Every chunk that was looked at. */
  seen: Chunk[];
  /** Where to go on from, unless the search reached the end. */
  next?: string;
}

async function readPage(
  broker: Broker,
  partition: Partition,
  { correlationId }: Filter,
  from: string,
  limit: number,
): Promise<Page> {
  if (correlationId === undefined || !partition.point.destination.settings.indexCorrelationId) {
    return readReady(broker, partition, { from, to: END }, limit);
  }
  const { chunks, last } = await followPointers(broker, partition, {
    correlationId,
    after: from,
    limit,
  });
  return { chunks: chunks.filter(({ range }) => range !== 'delayed'), next: last && last + PAST };
}

/**
 * Looks through Ready, from a position, for waiting messages that match. Under strict order it stops
 * at the first group that has some, and passes over the groups that `isFree` rules out.
 */
export async function search(
  broker: Broker,
  partition: Partition,
  start: string,
  { filter, answerBudget, searchBudget, generation }: Search,
  isFree?: (lane: string) => Promise<boolean>,
): Promise<Found> {
  const found: Found = { picks: [], seen: [], next: start };
  let limit = FIRST_PAGE;
  let freeLane: string | undefined;
  while (found.next !== undefined && !searchBudget.spent) {
    const page = await readPage(broker, partition, filter, found.next, limit);
    if (await cleanUp(broker, page.chunks, generation)) continue;
    found.seen.push(...page.chunks);
    limit = Math.min(LARGEST_PAGE, limit * 4);

    let { next } = page;
    for await (const [chunk, matches] of matchingMessages(
      broker,
      page.chunks,
      filter,
      searchBudget,
    )) {
      const lane = laneOf(chunk.position);
      const isLeased = chunk.leases.length > 0;
      if (isFree && lane !== freeLane && found.picks.length > 0) return found;
      if (isFree && (isLeased || (lane !== freeLane && matches.length > 0))) {
        if (found.picks.length > 0) return found;
        freeLane = (await isFree(lane)) ? lane : undefined;
        if (!freeLane || isLeased) {
          // Either the group is busy, or its lease has just been ended and it must be read again.
          next = freeLane ?? lane + END;
          found.seen = found.seen.filter(({ position }) => laneOf(position) !== lane);
          break;
        }
      }
      const slots = matches
        .filter(([slot, { size }]) => answerBudget.admit(size, hasReachedLimit(chunk, slot)))
        .map(([slot]) => slot);
      if (slots.length > 0) found.picks.push({ chunk, slots, exact: true });
      found.next = answerBudget.spent ? chunk.position : chunk.position + PAST;
      if (answerBudget.spent || searchBudget.spent) return found;
    }
    found.next = next;
  }
  return found;
}
