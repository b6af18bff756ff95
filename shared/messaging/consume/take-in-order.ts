import { LRUCache } from 'lru-cache';
import { type Broker, remembered, tolerate } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { SECOND_MS } from '../../limits.ts';
import type { Turn } from '../../ports/group-tokens.ts';
import type { Item } from '../../ports/store.ts';
import { END } from '../../ports/store.ts';
import { replaceDocument, toDocument } from '../../records/documents.ts';
import { mayHold } from '../../storage/blocks.ts';
import type { Chunk, Claim } from '../../storage/chunk.ts';
import { isChunk, toChunk } from '../../storage/chunk-item.ts';
import { type Fence, passTurn } from '../../storage/group-lock.ts';
import { finishTurn, noteOf, putTurnBack, turnQueueFor } from '../../storage/group-tokens.ts';
import { fenceKey, laneOf, laneOfFence, prefixOf, sortKey } from '../../storage/layout.ts';
import { Change } from '../../storage/unit-of-work.ts';
import { readReady, wholeLane } from '../../storage/walk.ts';
import { lapseOf, tidy } from '../failures/clean-up.ts';
import { freeGroup, type GroupState } from '../failures/free-group.ts';
import {
  CHUNKS_PER_COMMIT,
  type ChunkPick,
  pickFrom,
  stageClaims,
  termsFor,
  unbrokenPicks,
  type Wish,
} from './lease.ts';

/** A wait for a turn cannot notice a closed gate, or a turn that was lost, so it is kept short. */
const TURN_WAIT_MS = 2 * SECOND_MS;
const TURNS_TRIED = 10;
const PATROL_PAGE = 64;
const PATROL_PAGES = 32;

/** Leases picks from one group, unless it has a fence or any of `seen` was leased when read. */
export async function claimInOrder(
  broker: Broker,
  picks: ChunkPick[],
  seen: Chunk[],
  wish: Wish,
  turn?: string,
): Promise<Claim[]> {
  const [first] = picks;
  if (!first) return [];
  const lane = laneOf(first.chunk.position);
  // A message that was passed over because it was leased may be back by now.
  if (seen.some(({ position, leases }) => leases.length > 0 && laneOf(position) === lane))
    return [];

  const change = new Change(broker);
  const terms = termsFor(broker, wish, picks);
  const claims = stageClaims(change, picks.slice(0, CHUNKS_PER_COMMIT), terms);
  const { token, until, generation } = terms;
  const positions = claims.map(({ chunk }) => chunk.position);
  const fence: Fence = { token, until, generation, positions, turn };
  change.write(replaceDocument(fenceKey(first.chunk.partition, lane), undefined, fence));
  return (await change.commit()) ? claims : [];
}

/** Keeps a turn hidden for as long as its group is busy, where the settlement will find it. */
async function parkTurn(
  broker: Broker,
  partition: Partition,
  turn: Turn,
  busy: GroupState & { free: false },
) {
  const { fence, until } = busy;
  const parking = replaceDocument(fence.key, fence, { ...fence.value, turn: turn.handle });
  const { ok } = await broker.store.write(parking, { lazy: true });
  await putTurnBack(broker, partition, turn.handle, ok ? until : 0);
}

const takeTurn = (broker: Broker, queue: string, waitMs: number, hideMs: number) =>
  tolerate(broker, 'take a turn', broker.turns.take(queue, { waitMs, hideMs }));

/** A selector takes a group without its turn. This keeps the turns that nobody takes from piling up. */
export async function clearTurns(
  broker: Broker,
  partition: Partition,
  claimedLane: string,
): Promise<void> {
  const queue = turnQueueFor(partition);
  // A batch brings at most two: one when it is sent, and one when it is settled.
  for (let count = 0; queue && count < 2; count++) {
    const turn = await takeTurn(broker, queue, 0, 5 * SECOND_MS);
    if (!turn) return;
    if (turn.group === claimedLane) await finishTurn(broker, partition, turn.handle);
    else await passTurn(broker, partition, turn.group, turn.handle);
  }
}

async function takeGroup(
  broker: Broker,
  partition: Partition,
  lane: string,
  wish: Wish,
  turn?: Turn,
): Promise<Claim[]> {
  const limit = Math.min(wish.max, CHUNKS_PER_COMMIT) + 1;
  const deadline = broker.clock.now() + 3 * SECOND_MS;
  for (let races = 0, isFirst = true; races < 4 && broker.clock.now() < deadline; isFirst = false) {
    const state = await freeGroup(broker, partition, lane, wish.generation);
    if (!state.free) {
      if (turn) await parkTurn(broker, partition, turn, state);
      return [];
    }
    const { chunks } = await readReady(broker, partition, wholeLane(lane), limit);
    const [head] = chunks;
    // Whoever moved the head past this turn's message has offered a newer turn.
    if (!head || (turn && isFirst && turn.note < noteOf(head))) {
      if (turn) await finishTurn(broker, partition, turn.handle);
      return [];
    }
    if (await tidy(broker, chunks)) continue;
    const wanted = pickFrom(chunks, wish.allowance());
    const picks = await unbrokenPicks(broker, wanted, chunks);
    const claims = await claimInOrder(broker, picks, chunks, wish, turn?.handle);
    if (claims.length > 0) return claims;
    races++;
  }
  if (turn) await putTurnBack(broker, partition, turn.handle, 0);
  return [];
}

interface Patrol {
  /** The position after which to look next, so that every group is reached in time. */
  from: string;
  at: number;
}

const patrols = remembered(() => new LRUCache<string, Patrol>({ max: 2000 }));

/** Whether a page alone shows that a fence still stands, which saves reading its group. */
function standsIn(
  page: Item[],
  partition: Partition,
  fence: Fence,
  now: number,
  wish: Wish,
): boolean {
  const { positions, hold } = fence;
  if (positions.length > 0) return !lapseOf(fence, now, wish.generation);
  const held = hold && page.find(({ sk }) => sk === sortKey('ready', hold.position));
  return Boolean(
    held && mayHold(partition, hold, now) && toChunk(partition, held).waiting.includes(hold.slot),
  );
}

/** Looks in the store for a free group, since a turn may have been lost. */
async function takeWithoutTurn(broker: Broker, partition: Partition, wish: Wish, patrol: Patrol) {
  if (partition.order === 'destination') return takeGroup(broker, partition, '0', wish);
  patrol.at = broker.clock.now();
  let wraps = patrol.from === '' ? 1 : 0;
  for (let pages = 0; pages < PATROL_PAGES && broker.clock.now() < patrol.at + SECOND_MS; pages++) {
    const range = { from: sortKey('ready', patrol.from), to: prefixOf.ready + END };
    const items = await broker.store.scan({ pk: partition.id, ...range, limit: PATROL_PAGE });
    for (const item of items) {
      if (item.sk < sortKey('ready', patrol.from)) continue;
      const lane = isChunk(item) ? laneOf(item.sk.slice(1)) : laneOfFence(item);
      patrol.from = lane + END;
      const fence = isChunk(item) ? undefined : toDocument<Fence>(item).value;
      const isBusy = fence && standsIn(items, partition, fence, patrol.at, wish);
      const claims = isBusy ? [] : await takeGroup(broker, partition, lane, wish);
      if (claims.length > 0) return claims;
    }
    if (items.length === PATROL_PAGE) continue;
    patrol.from = '';
    if (wraps++ > 0) break;
  }
  return [];
}

/** Leases the next messages of one free group. */
export async function takeInOrder(
  broker: Broker,
  partition: Partition,
  wish: Wish,
  waitMs: number,
): Promise<Claim[]> {
  const now = broker.clock.now();
  const patrol = patrols(broker).get(partition.id) ?? { from: '', at: now };
  patrols(broker).set(partition.id, patrol);
  // Under steady load there is always some turn, so a group that lost its own needs looking for.
  if (partition.order === 'group' && now - patrol.at > 5 * SECOND_MS) {
    const claims = await takeWithoutTurn(broker, partition, wish, patrol);
    if (claims.length > 0) return claims;
  }

  const queue = turnQueueFor(partition);
  for (let tried = 0; queue && tried < TURNS_TRIED; tried++) {
    const turn = await takeTurn(
      broker,
      queue,
      tried ? 0 : Math.min(waitMs, TURN_WAIT_MS),
      wish.leaseMs,
    );
    if (!turn) break;
    const claims = await takeGroup(broker, partition, turn.group, wish, turn);
    if (claims.length > 0) return claims;
  }
  return takeWithoutTurn(broker, partition, wish, patrol);
}
