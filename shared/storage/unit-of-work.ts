import type { DiscardReason } from '../api/values/discard-reasons.ts';
import { type Broker, tolerate } from '../broker.ts';
import type { Destination, Partition, Point } from '../catalog/destination.ts';
import { isForwarded } from '../catalog/points.ts';
import { BrokerError, hasCode, outcomeUnknown } from '../errors.ts';
import { limits } from '../limits.ts';
import { type Condition, type Key, keyOf, MAX_COMMIT_WRITES, type Write } from '../ports/store.ts';
import { unchanged } from '../records/documents.ts';
import { untilWon } from '../records/until-won.ts';
import {
  bytesOf,
  type Chunk,
  draftOf,
  firstDeadline,
  isEmpty,
  nameOf,
  remainingSlots,
  removeSlots,
} from './chunk.ts';
import { chunkKey, toItem } from './chunk-item.ts';
import { discardCounter, type Load } from './counters.ts';
import { renewToken } from './group-lock.ts';
import { laneOf, pointStateKey } from './layout.ts';
import { removeLeftovers, removePayloads } from './leftovers.ts';
import { wakeWaiters } from './long-poll.ts';
import type { StoredMessage } from './message.ts';
import { addToMetric, type Metric } from './metrics.ts';
import { Tracer } from './tracer.ts';

interface CountersEntry {
  point: Point;
  discarded: Record<string, number>;
  conditions: Condition[];
}

/**
 * One atomic change to the messages table. Rules edit drafts of chunks; the unit works out the
 * writes, keeps the counters true, and commits only if nothing that it read has changed since.
 */
export class UnitOfWork {
  readonly broker: Broker;
  /** Set when nothing here needs to survive a power cut. */
  lazy = false;
  /** Set when the commit seems to have lost, but perhaps only to itself. */
  mayBeStored = false;
  /** Set until it is known that the request is new. Its prerequisites then wait for the next attempt. */
  mayBeRepeat = false;
  /** By point: what has been discarded for this unit in commits of its own, over all attempts. */
  readonly discardedAhead: Map<string, number>;
  readonly inserted: Chunk[] = [];
  readonly tracer: Tracer;
  readonly #chunks = new Map<string, { before?: Chunk; draft: Chunk }>();
  readonly #writes = new Map<string, Write>();
  readonly #counters = new Map<string, CountersEntry>();
  readonly #prerequisites: (() => Promise<unknown>)[] = [];
  readonly #announcements = new Map<string, () => Promise<unknown>>();
  readonly #counts: [Destination, Metric, number][] = [];
  readonly #afterwards: (() => Promise<unknown>)[] = [];

  constructor(broker: Broker, discardedAhead = new Map<string, number>()) {
    this.broker = broker;
    this.tracer = new Tracer(broker);
    this.discardedAhead = discardedAhead;
  }

  get chunkCount(): number {
    return this.#chunks.size;
  }

  /** An upper bound, for a unit that moves no chunk between ranges. */
  get writeCount(): number {
    const counted = this.inserted.filter(({ counted }) => counted).length;
    return this.#chunks.size + this.#writes.size + this.#counters.size + counted;
  }

  /** The chunk as this unit would leave it. */
  current(chunk: Chunk): Chunk {
    return this.#chunks.get(nameOf(chunk))?.draft ?? chunk;
  }

  edit(chunk: Chunk): Chunk {
    const name = nameOf(chunk);
    const entry = this.#chunks.get(name) ?? { before: chunk, draft: draftOf(chunk) };
    entry.draft.counted ||= chunk.partition.point.destination.limitedSince !== undefined;
    this.#chunks.set(name, entry);
    return entry.draft;
  }

  /** The last chunk that this unit adds to a lane of Ready. */
  lastInserted({ id }: Partition, lane: string): Chunk | undefined {
    return this.inserted.findLast(
      ({ partition, range, position }) =>
        partition.id === id && range === 'ready' && laneOf(position) === lane,
    );
  }

  insert(draft: Chunk): void {
    // The second would silently replace the first, and its messages would be lost.
    if (this.#chunks.has(nameOf(draft)))
      throw new Error(`Two chunks have the position ${draft.position} in ${draft.partition.id}.`);
    const before =
      draft.range === 'ready' && this.lastInserted(draft.partition, laneOf(draft.position));
    if (before && before.position < draft.position) draft.manifest.follows = before.position;
    this.inserted.push(draft);
    this.#chunks.set(nameOf(draft), { draft });
  }

  /** Replaces any earlier write to the same item. */
  write(write: Write): void {
    const { pk, sk } = keyOf(write);
    this.#writes.set(`${pk}\n${sk}`, write);
  }

  discard(chunk: Chunk, slots: number[], reason: DiscardReason, user?: string): void {
    if (slots.length === 0) return;
    this.tracer.noteSlots(chunk, slots, {
      event: reason === 'expired' ? reason : 'discarded',
      detail: reason,
      user,
    });
    removeSlots(this.edit(chunk), slots);
    this.#countDiscards(chunk.partition.point, slots.length, reason);
  }

  /** Discards messages that are in no chunk. */
  drop(point: Point, messages: StoredMessage[], reason: DiscardReason): void {
    if (messages.length === 0) return;
    this.tracer.note(point.destination, messages, { event: 'discarded', detail: reason });
    this.#countDiscards(point, messages.length, reason);
  }

  /** For the metrics, once the unit is committed. */
  count(destination: Destination, counter: Metric, amount: number): void {
    this.#counts.push([destination, counter, amount]);
  }

  /** Every discard comes through here, and so is counted in the commit that makes it. */
  #countDiscards(point: Point, count: number, reason: DiscardReason): void {
    this.count(point.destination, `discarded:${reason}`, count);
    const { discarded } = this.#countersOf(point);
    const counter = discardCounter(reason);
    discarded[counter] = (discarded[counter] ?? 0) + count;
  }

  /** Commits only if the point's counters, before this unit, meet the condition. */
  requireCounters(point: Point, condition: Condition): void {
    this.#countersOf(point).conditions.push(condition);
  }

  /** How much this unit adds to the point's counters so far. */
  growth(point: Point): Load {
    const load = { messages: 0, bytes: 0 };
    const add = (chunk: Chunk | undefined, sign: number) => {
      if (!chunk?.counted || chunk.partition.point.id !== point.id) return;
      const slots = remainingSlots(chunk);
      load.messages += sign * slots.length;
      load.bytes += sign * bytesOf(chunk, slots);
    };
    for (const { before, draft } of this.#chunks.values()) {
      add(draft, 1);
      add(before, -1);
    }
    return load;
  }

  /** Runs once the unit is committed. Its failure does not fail the request. */
  afterwards(task: () => Promise<unknown>): void {
    this.#afterwards.push(task);
  }

  /** Like `afterwards`, but once for each name, and side by side with the others. */
  announce(name: string, task: () => Promise<unknown>): void {
    if (this.#announcements.size === 0)
      this.afterwards(() => Promise.all([...this.#announcements.values()].map((one) => one())));
    this.#announcements.set(name, task);
  }

  /** Work that this unit needs first, and that must not be done for a request that is then refused. */
  retryAfter(work: () => Promise<unknown>): void {
    this.#prerequisites.push(work);
  }

  /** False if another unit got in first. Nothing has happened then, unless `mayBeStored` is set. */
  async commit(): Promise<boolean> {
    const entries = [...this.#chunks.values()];
    const writes = [
      ...entries.flatMap(({ before, draft }) => chunkWrites(before, draft)),
      ...this.#counterWrites(),
      ...this.#writes.values(),
    ];
    if (writes.length > MAX_COMMIT_WRITES) {
      await this.abandon();
      throw tooManyWrites();
    }
    const isReady = this.#prerequisites.length === 0;
    const writeTrace =
      isReady && this.tracer.nextIndex > 0
        ? await tolerate(this.broker, 'prepare a trace', this.tracer.prepare())
        : undefined;
    if (writeTrace) this.afterwards(writeTrace);
    if (!(isReady && (await this.#store(writes, entries.length === 1 && !entries[0]?.before)))) {
      await this.abandon();
      for (const work of this.mayBeRepeat ? [] : this.#prerequisites) await work();
      return false;
    }
    for (const counted of this.#counts) addToMetric(this.broker, ...counted);
    for (const { draft } of entries) wakeWaiters(this.broker, draft.partition.point.destination);
    const gone = entries.map(({ draft }) => draft).filter(isEmpty);
    if (gone.length > 0) this.afterwards(() => removeLeftovers(this.broker, gone));
    const headless = new Map(
      entries
        .filter(losesItsHead)
        .map(({ draft }) => [laneOf(draft.position) + draft.partition.id, draft]),
    );
    const renew = ({ partition, position }: Chunk) =>
      renewToken(this.broker, partition, laneOf(position));
    if (headless.size > 0) this.afterwards(() => Promise.all([...headless.values()].map(renew)));
    for (const task of this.#afterwards)
      await tolerate(this.broker, 'finish a unit of work', task());
    return true;
  }

  /** Only for a unit that is known not to be stored: after an error it may yet be. */
  async abandon(): Promise<void> {
    // Pointers stay: a rival that has won may have written the very same.
    await tolerate(this.broker, 'remove a payload', removePayloads(this.broker, this.inserted));
  }

  async #store(writes: Write[], isLoneInsert: boolean): Promise<boolean> {
    const { store } = this.broker;
    const [first, second] = writes;
    if (!first) return true;
    if (second) return store.commit(writes, { lazy: this.lazy });
    const { ok, mayBeStored = false } = await store.write(first, { lazy: this.lazy });
    this.mayBeStored = mayBeStored;
    // Nothing else has a new chunk's key, so whatever is there is this write's own first attempt.
    return ok || isLoneInsert;
  }

  #countersOf(point: Point): CountersEntry {
    const entry = this.#counters.get(point.id) ?? { point, discarded: {}, conditions: [] };
    this.#counters.set(point.id, entry);
    return entry;
  }

  #counterWrites(): Write[] {
    for (const { draft } of this.#chunks.values()) {
      if (draft.counted) this.#countersOf(draft.partition.point);
    }
    return [...this.#counters.values()].flatMap(({ point, discarded, conditions }) => {
      const add = { ...this.growth(point), ...discarded };
      if (conditions.length === 0 && Object.values(add).every((amount) => amount === 0)) return [];
      return { update: pointStateKey(point, 'counters'), add, if: conditions };
    });
  }
}

export const tooManyWrites = () =>
  new BrokerError(
    'TooLarge',
    `The request needs more than ${MAX_COMMIT_WRITES} writes in one commit. Split it, so that it ` +
      `holds at most ${limits.batchLanes} distinct priorities, delays and groups, and receipts, together; fewer with bridges.`,
  );

/** Whether a strict chunk's first waiting message is removed, as by expiry or a purge. */
function losesItsHead({ before, draft }: { before?: Chunk; draft: Chunk }): boolean {
  const head = before?.waiting[0];
  const { order, point } = draft.partition;
  return (
    order !== 'priority' &&
    !point.destination.closed &&
    !isForwarded(point) &&
    head !== undefined &&
    !remainingSlots(draft).includes(head)
  );
}

function chunkWrites(before: Chunk | undefined, draft: Chunk): Write[] {
  if (!before) return isEmpty(draft) ? [] : [{ put: toItem(draft), if: unchanged(undefined) }];
  const oldKey: Key = chunkKey(before);
  const removal = { delete: oldKey, if: unchanged(before) };
  if (isEmpty(draft)) return [removal];
  // Nobody looks in the InFlight range before the deadline that the chunk had when it was put there.
  if (draft.range === 'inFlight' && before.range === 'inFlight') {
    const needed = draft.waiting.length > 0 || firstDeadline(draft) < firstDeadline(before);
    if (needed) draft.range = 'ready';
  }
  const put = toItem(draft);
  return draft.range === before.range ? [{ put, if: unchanged(before) }] : [removal, { put }];
}

/**
 * Builds a unit of work from fresh reads and commits it, again and again until no rival intervenes. With `mayRepeat`, the
 * rival may have been an earlier attempt at this very unit.
 */
export async function atomically<T>(
  broker: Broker,
  build: (unit: UnitOfWork, losses: number, mayRepeat: boolean) => Promise<T>,
): Promise<T> {
  const discardedAhead = new Map<string, number>();
  let mayRepeat = false;
  const { result } = await untilWon(broker, async (losses) => {
    const unit = new UnitOfWork(broker, discardedAhead);
    const result = await build(unit, losses, mayRepeat).catch(async (error) => {
      await unit.abandon();
      throw mayRepeat && hasCode(error, 'LeaseLost') ? outcomeUnknown() : error;
    });
    if (await unit.commit()) return { result };
    mayRepeat ||= unit.mayBeStored;
    return undefined;
  });
  return result;
}
