import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { SECOND_MS } from '../../limits.ts';
import type { GroupToken } from '../../ports/group-tokens.ts';
import type { Item } from '../../ports/store.ts';
import { END } from '../../ports/store.ts';
import { replaceDocument, toDocument } from '../../records/documents.ts';
import { mayBlock } from '../../storage/blocks.ts';
import type { Chunk, LeasedChunk } from '../../storage/chunk.ts';
import { isChunk, toChunk } from '../../storage/chunk-item.ts';
import type { GroupLock } from '../../storage/group-lock.ts';
import { finishToken, noteOf, putTokenBack, tokenQueueFor } from '../../storage/group-tokens.ts';
import { groupLockKey, laneOf, laneOfLock, prefixOf, sortKey } from '../../storage/layout.ts';
import { UnitOfWork } from '../../storage/unit-of-work.ts';
import { readReady, wholeLane } from '../../storage/walk.ts';
import { cleanUp, lapseOf } from '../failures/clean-up.ts';
import { freeGroup } from '../failures/free-group.ts';
import { parkToken, takeToken } from './group-tokens.ts';
import {
  CHUNKS_PER_COMMIT,
  type ChunkPick,
  type LeaseRequest,
  pickFrom,
  stageLeases,
  termsFor,
  unbrokenPicks,
} from './lease.ts';

/** A wait for a group token cannot notice that receiving was stopped, or a token that was lost, so it is kept short. */
const TOKEN_WAIT_MS = 2 * SECOND_MS;
const TOKENS_TRIED = 10;
const SCAN_PAGE = 64;
const SCAN_PAGES = 32;

/** Leases picks from one group, unless it is locked or any of `seen` was leased when read. */
export async function leaseInOrder(
  broker: Broker,
  picks: ChunkPick[],
  seen: Chunk[],
  leaseRequest: LeaseRequest,
  tokenHandle?: string,
): Promise<LeasedChunk[]> {
  const [first] = picks;
  if (!first) return [];
  const lane = laneOf(first.chunk.position);
  // A message that was passed over because it was leased may be back by now.
  if (seen.some(({ position, leases }) => leases.length > 0 && laneOf(position) === lane))
    return [];

  const unit = new UnitOfWork(broker);
  const terms = termsFor(broker, leaseRequest, picks);
  const leased = stageLeases(unit, picks.slice(0, CHUNKS_PER_COMMIT), terms);
  const { token, until, generation } = terms;
  const positions = leased.map(({ chunk }) => chunk.position);
  const lock: GroupLock = { token, until, generation, positions, turn: tokenHandle };
  unit.write(replaceDocument(groupLockKey(first.chunk.partition, lane), undefined, lock));
  return (await unit.commit()) ? leased : [];
}

async function takeGroup(
  broker: Broker,
  partition: Partition,
  lane: string,
  leaseRequest: LeaseRequest,
  groupToken?: GroupToken,
): Promise<LeasedChunk[]> {
  const limit = Math.min(leaseRequest.max, CHUNKS_PER_COMMIT) + 1;
  const deadline = broker.clock.now() + 3 * SECOND_MS;
  for (let races = 0, isFirst = true; races < 4 && broker.clock.now() < deadline; isFirst = false) {
    const state = await freeGroup(broker, partition, lane, leaseRequest.generation);
    if (!state.free) {
      if (groupToken) await parkToken(broker, partition, groupToken, state);
      return [];
    }
    const { chunks } = await readReady(broker, partition, wholeLane(lane), limit);
    const [head] = chunks;
    // Whoever moved the head past this token's message has offered a newer token.
    if (!head || (groupToken && isFirst && groupToken.note < noteOf(head))) {
      if (groupToken) await finishToken(broker, partition, groupToken.handle);
      return [];
    }
    if (await cleanUp(broker, chunks)) continue;
    const wanted = pickFrom(chunks, leaseRequest.answerBudget());
    const picks = await unbrokenPicks(broker, wanted, chunks);
    const leased = await leaseInOrder(broker, picks, chunks, leaseRequest, groupToken?.handle);
    if (leased.length > 0) return leased;
    races++;
  }
  if (groupToken) await putTokenBack(broker, partition, groupToken.handle, 0);
  return [];
}

interface GroupScan {
  /** The position after which to look next, so that every group is reached in time. */
  from: string;
  at: number;
}

const groupScans = remembered(() => new LRUCache<string, GroupScan>({ max: 2000 }));

/** Whether a page alone shows that a group lock is still in force, which saves reading its group. */
function isLockedIn(
  page: Item[],
  partition: Partition,
  lock: GroupLock,
  now: number,
  leaseRequest: LeaseRequest,
): boolean {
  const { positions, hold: block } = lock;
  if (positions.length > 0) return !lapseOf(lock, now, leaseRequest.generation);
  const blocking = block && page.find(({ sk }) => sk === sortKey('ready', block.position));
  return Boolean(
    blocking &&
      mayBlock(partition, block, now) &&
      toChunk(partition, blocking).waiting.includes(block.slot),
  );
}

/** Looks in the store for a free group, since its token may have been lost. */
async function takeWithoutToken(
  broker: Broker,
  partition: Partition,
  leaseRequest: LeaseRequest,
  scan: GroupScan,
) {
  if (partition.order === 'destination') return takeGroup(broker, partition, '0', leaseRequest);
  scan.at = broker.clock.now();
  let wraps = scan.from === '' ? 1 : 0;
  for (let pages = 0; pages < SCAN_PAGES && broker.clock.now() < scan.at + SECOND_MS; pages++) {
    const range = { from: sortKey('ready', scan.from), to: prefixOf.ready + END };
    const items = await broker.store.scan({ pk: partition.id, ...range, limit: SCAN_PAGE });
    for (const item of items) {
      if (item.sk < sortKey('ready', scan.from)) continue;
      const lane = isChunk(item) ? laneOf(item.sk.slice(1)) : laneOfLock(item);
      scan.from = lane + END;
      const lock = isChunk(item) ? undefined : toDocument<GroupLock>(item).value;
      const isBusy = lock && isLockedIn(items, partition, lock, scan.at, leaseRequest);
      const leased = isBusy ? [] : await takeGroup(broker, partition, lane, leaseRequest);
      if (leased.length > 0) return leased;
    }
    if (items.length === SCAN_PAGE) continue;
    scan.from = '';
    if (wraps++ > 0) break;
  }
  return [];
}

/** Leases the next messages of one free group. */
export async function takeInOrder(
  broker: Broker,
  partition: Partition,
  leaseRequest: LeaseRequest,
  waitMs: number,
): Promise<LeasedChunk[]> {
  const now = broker.clock.now();
  const scan = groupScans(broker).get(partition.id) ?? { from: '', at: now };
  groupScans(broker).set(partition.id, scan);
  // Under steady load there is always some token, so a group that lost its own needs looking for.
  if (partition.order === 'group' && now - scan.at > 5 * SECOND_MS) {
    const leased = await takeWithoutToken(broker, partition, leaseRequest, scan);
    if (leased.length > 0) return leased;
  }

  const tokenQueue = tokenQueueFor(partition);
  for (let tried = 0; tokenQueue && tried < TOKENS_TRIED; tried++) {
    const groupToken = await takeToken(
      broker,
      tokenQueue,
      tried ? 0 : Math.min(waitMs, TOKEN_WAIT_MS),
      leaseRequest.leaseMs,
    );
    if (!groupToken) break;
    const leased = await takeGroup(broker, partition, groupToken.group, leaseRequest, groupToken);
    if (leased.length > 0) return leased;
  }
  return takeWithoutToken(broker, partition, leaseRequest, scan);
}
