import { type Broker, tolerate } from '../../broker.ts';
import type { LeasedChunk } from '../../storage/chunk.ts';
import { type Chunk, type LeaseTerms, label, leaseSlots, leaseToken } from '../../storage/chunk.ts';
import { blindTake, canTakeBlind, chunkKey, toChunk } from '../../storage/chunk-item.ts';
import { readyKey } from '../../storage/layout.ts';
import { UnitOfWork } from '../../storage/unit-of-work.ts';
import { hasReachedLimit, nextFailureReachesLimit } from '../failures/failures.ts';
import type { AnswerBudget } from '../messages/answer-budget.ts';
import { requireActiveConsumer } from './active-consumer.ts';
import { releaseLeases } from './settle.ts';

/** Leaves room in the commit for a group lock, an active consumer and the counters, and in a settlement for a move. */
export const CHUNKS_PER_COMMIT = 64;

const TRIES_FOR_A_CHUNK = 8;

export interface LeaseRequest {
  max: number;
  leaseMs: number;
  /** The active consumer's generation on an exclusive point; otherwise zero. */
  generation: number;
  /** Whether the consumer is attached to that point, so that its leases end when it is replaced. */
  isActiveConsumer: boolean;
  /** Whether the consumer has other messages in hand. */
  busy?: boolean;
  /** What the answer still has room for. */
  answerBudget(): AnswerBudget;
  /** Set while another point has messages in this lane: later lanes wait, and the first is reported. */
  lastLane?: { lane: string; onPassed(position: string): void };
}

export interface ChunkPick {
  chunk: Chunk;
  slots: number[];
  /** Whether it must be these very slots, rather than that many from the front. */
  exact?: boolean;
}

/** Takes waiting slots from the front of the chunks, for as long as the answer has room. */
export function pickFrom(chunks: Chunk[], answerBudget: AnswerBudget): ChunkPick[] {
  const picks: ChunkPick[] = [];
  for (const chunk of chunks) {
    if (answerBudget.spent) break;
    const slots = chunk.waiting.filter((slot) =>
      answerBudget.admit(label(chunk, 'size', slot), hasReachedLimit(chunk, slot)),
    );
    if (slots.length > 0) picks.push({ chunk, slots });
  }
  return picks;
}

/**
 * A scan can show a later chunk of a commit without an earlier one. Returns the picks up to the first
 * that has, in front of it, an unseen chunk that is wanted.
 */
export async function unbrokenPicks(
  { store }: Broker,
  picks: ChunkPick[],
  seen: Chunk[],
  isWanted = async (chunk: Chunk) => chunk.waiting.length > 0,
): Promise<ChunkPick[]> {
  const positions = new Set(seen.map(({ position }) => position));
  for (const [index, { chunk }] of picks.entries()) {
    const { partition, manifest, leasedAt } = chunk;
    if (!manifest.follows || leasedAt > 0 || positions.has(manifest.follows)) continue;
    const item = await store.get(readyKey(partition, manifest.follows));
    const unseen = item && toChunk(partition, item);
    // Under strict order, what is leased may yet come back.
    const isAhead =
      unseen &&
      ((partition.order !== 'priority' && unseen.leases.length > 0) || (await isWanted(unseen)));
    if (isAhead) return picks.slice(0, index);
  }
  return picks;
}

/** The chunks of a head that a drain may take in order. */
export async function unbrokenChunks(broker: Broker, chunks: Chunk[]): Promise<Chunk[]> {
  const picks = chunks.map((chunk) => ({ chunk, slots: chunk.waiting }));
  return (await unbrokenPicks(broker, picks, chunks)).map(({ chunk }) => chunk);
}

export function termsFor(
  { clock }: Broker,
  leaseRequest: LeaseRequest,
  picks: ChunkPick[],
): LeaseTerms {
  const { leaseMs, generation, isActiveConsumer } = leaseRequest;
  const now = clock.now();
  const [only] =
    picks.length === 1 && !leaseRequest.busy && leaseRequest.answerBudget().isEmpty ? picks : [];
  const isLast =
    only?.slots.length === 1 && nextFailureReachesLimit(only.chunk, only.slots[0] as number);
  return {
    token: leaseToken(isLast),
    now,
    until: now + leaseMs,
    generation: isActiveConsumer ? generation : 0,
  };
}

export function stageLeases(
  unit: UnitOfWork,
  picks: ChunkPick[],
  terms: LeaseTerms,
): LeasedChunk[] {
  // A lease lost to a power cut only means an earlier redelivery.
  unit.lazy = true;
  return picks.map(({ chunk, slots }) => {
    requireActiveConsumer(unit, chunk.partition.point, terms.generation);
    const draft = unit.edit(chunk);
    return { chunk: draft, lease: leaseSlots(draft, slots, terms) };
  });
}

async function leaseTogether(
  broker: Broker,
  picks: ChunkPick[],
  terms: LeaseTerms,
): Promise<LeasedChunk[]> {
  const unit = new UnitOfWork(broker);
  const leased = stageLeases(unit, picks, terms);
  return (await unit.commit()) ? leased : [];
}

/** Tries once, and returns the chunk as it is afterwards, with the lease or without. */
async function tryToLease(
  broker: Broker,
  pick: ChunkPick,
  terms: LeaseTerms,
): Promise<Chunk | undefined> {
  const { chunk, slots, exact } = pick;
  if (exact || !canTakeBlind(chunk)) {
    const [won] = await leaseTogether(broker, [pick], terms);
    const item = won ? undefined : await broker.store.get(chunkKey(chunk));
    return item ? toChunk(chunk.partition, item) : won?.chunk;
  }
  const { item } = await broker.store.write(blindTake(chunk, slots.length, terms), { lazy: true });
  return item && toChunk(chunk.partition, item);
}

/** A chunk also changes when its other slots are settled, and that is no reason to pass it over. */
async function leaseOne(
  broker: Broker,
  wanted: ChunkPick,
  terms: LeaseTerms,
): Promise<LeasedChunk[]> {
  let pick = wanted;
  for (let tries = 0; tries < TRIES_FOR_A_CHUNK && pick.slots.length > 0; tries++) {
    const chunk = await tryToLease(broker, pick, terms);
    if (!chunk) break;
    // The lease decides, not the outcome: a resent take fails because its first attempt succeeded.
    const lease = chunk.leases.find(({ token }) => token === terms.token);
    if (lease) return [{ chunk, lease }];
    const slots = pick.exact
      ? pick.slots.filter((slot) => chunk.waiting.includes(slot))
      : chunk.waiting.slice(0, pick.slots.length);
    pick = { ...pick, chunk, slots };
  }
  return [];
}

/** Leases the picks, and returns those that no rival took first. */
export async function leasePicks(
  broker: Broker,
  picks: ChunkPick[],
  leaseRequest: LeaseRequest,
): Promise<LeasedChunk[]> {
  const terms = termsFor(broker, leaseRequest, picks);
  if (leaseRequest.isActiveConsumer)
    return leaseTogether(broker, picks.slice(0, CHUNKS_PER_COMMIT), terms);

  const outcomes = await Promise.allSettled(picks.map((pick) => leaseOne(broker, pick, terms)));
  const leasedIn = (some: typeof outcomes) =>
    some.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (!failure) return leasedIn(outcomes);
  // Delivering what lies behind the chunk that could not be taken would break the order.
  const gap = outcomes.indexOf(failure);
  await tolerate(broker, 'release messages', releaseLeases(broker, leasedIn(outcomes.slice(gap))));
  const leased = leasedIn(outcomes.slice(0, gap));
  if (leased.length === 0) throw failure.reason;
  return leased;
}
