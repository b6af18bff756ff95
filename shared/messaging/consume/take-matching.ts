import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { digest } from '../../digest.ts';
import { SECOND_MS } from '../../limits.ts';
import { END } from '../../ports/store.ts';
import { randomToken } from '../../records/ids.ts';
import type { Chunk, LeasedChunk } from '../../storage/chunk.ts';
import { laneOf } from '../../storage/layout.ts';
import { freeGroup } from '../failures/free-group.ts';
import type { Filter } from '../messages/filter.ts';
import { matchingMessages, SearchBudget } from '../messages/scan-matching.ts';
import { clearTokens } from './group-tokens.ts';
import { type LeaseRequest, leasePicks, unbrokenPicks } from './lease.ts';
import { readHead } from './read-head.ts';
import { search } from './search.ts';
import { leaseInOrder } from './take-in-order.ts';

/** Where a search stands. */
export interface SearchPosition {
  partition: number;
  position: string;
  /** How many chunks it has read since it left the head. */
  read: number;
  /** Once it delivers: when to go back to the head, for what is urgent or has been returned. */
  restartAt?: number;
  /** It began among the groups, so from the end it goes on at the first. */
  wraps?: boolean;
}

export interface Taken {
  leased: LeasedChunk[];
  next?: SearchPosition;
  /** After a search in vain: a pause in proportion to its cost. */
  restMs: number;
  /** Whether a strict group was passed over, because it is leased or blocked. */
  metBusyGroup?: boolean;
}

const RACES = 8;

/** By partition and filter: where the next search starts, which is past the group that was served last. */
const starts = remembered(() => new LRUCache<string, string>({ max: 2000 }));

/** Leases the next messages that pass a filter, searching from `resumeAt` or from the head. */
export async function takeMatching(
  broker: Broker,
  partition: Partition,
  leaseRequest: LeaseRequest,
  filter: Filter,
  resumeAt: SearchPosition | undefined,
): Promise<Taken> {
  const isStrict = partition.order !== 'priority';
  const head = isStrict ? undefined : await readHead(broker, partition, 8, leaseRequest.generation);
  const taken: Taken = { leased: [], restMs: 0 };
  if (head?.blocked) return taken;

  const searchBudget = new SearchBudget(broker);
  async function isFree(lane: string): Promise<boolean> {
    const { free } = await freeGroup(broker, partition, lane, leaseRequest.generation);
    taken.metBusyGroup ||= !free;
    return free;
  }
  async function hasMatch(chunk: Chunk): Promise<boolean> {
    const { value } = await matchingMessages(broker, [chunk], filter, searchBudget).next();
    return value[1].length > 0;
  }

  // A busy group would starve the others if every search met it first. A new handler starts anywhere.
  const startKey = partition.order === 'group' && digest(partition.id + filter.name, 20);
  const start = startKey ? (starts(broker).get(startKey) ?? randomToken()) : '';
  let from = resumeAt?.position ?? start;
  let wraps = resumeAt ? resumeAt.wraps : start !== '';
  for (let races = 0; races < RACES; races++) {
    const terms = {
      filter,
      answerBudget: leaseRequest.answerBudget(),
      searchBudget,
      generation: leaseRequest.generation,
    };
    const found = await search(broker, partition, from, terms, isStrict ? isFree : undefined);
    const picks = await unbrokenPicks(broker, found.picks, found.seen, hasMatch);
    taken.leased = isStrict
      ? await leaseInOrder(broker, picks, found.seen, leaseRequest)
      : await leasePicks(broker, picks, leaseRequest);

    const first = found.picks[0]?.chunk;
    if (first && taken.leased.length === 0) {
      // A group's earlier matches may have come back while a rival had it leased.
      from = isStrict ? laneOf(first.position) : first.manifest.follows || first.position;
      continue;
    }
    if (!first && found.next === undefined && wraps) {
      [from, wraps] = ['', false];
      continue;
    }
    if (startKey) starts(broker).set(startKey, first ? laneOf(first.position) + END : '');
    const read = (resumeAt?.read ?? 0) + searchBudget.chunks;
    const at = (position: string | undefined, restartAt?: number) =>
      position === undefined
        ? undefined
        : { partition: partition.number, position, read, restartAt, wraps };
    if (!first) {
      // What has come due but is not yet promoted may hold a match.
      const next = at(found.next ?? (head?.moreDue ? '' : undefined), resumeAt?.restartAt);
      return { ...taken, next, restMs: 2 * read };
    }
    if (isStrict) await clearTokens(broker, partition, laneOf(first.position));
    if (isStrict || !resumeAt) return taken;

    // Deep in a backlog, a consumer goes on from where it is for a time in proportion to that depth.
    const now = broker.clock.now();
    const { restartAt = now + SECOND_MS + 10 * read } = resumeAt;
    const won = new Set(taken.leased.map(({ chunk }) => chunk.position));
    const missed = found.picks.find(({ chunk }) => !won.has(chunk.position))?.chunk.position;
    return { ...taken, next: now < restartAt ? at(missed ?? found.next, restartAt) : undefined };
  }
  return taken;
}
