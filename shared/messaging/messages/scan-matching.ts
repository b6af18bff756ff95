import type { Broker } from '../../broker.ts';
import { SECOND_MS } from '../../limits.ts';
import type { Connection } from '../../ports/connection.ts';
import { filterInSteps, paced } from '../../ports/pace.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { bytesOf, slotRange } from '../../storage/chunk.ts';
import type { StoredMessage } from '../../storage/message.ts';
import { messageAt } from '../../storage/message.ts';
import { loadContents, sliceOf } from '../../storage/payloads.ts';
import type { Filter } from './filter.ts';

/** Bounds what one request may search. Beyond it, the caller gets a cursor. */
export class SearchBudget {
  chunks = 0;
  #messages = 0;
  #bytes = 0;
  readonly #broker: Broker;
  readonly #deadline: number;

  constructor(broker: Broker) {
    this.#broker = broker;
    this.#deadline = broker.clock.now() + 2 * SECOND_MS;
  }

  get spent(): boolean {
    const isLate = this.#broker.clock.now() > this.#deadline;
    return isLate || this.chunks >= 2000 || this.#messages >= 20_000 || this.#bytes >= 32 * MIB;
  }

  examine(chunk: Chunk, slots: number[]): void {
    this.chunks++;
    this.#messages += slots.length;
    this.#bytes += bytesOf(chunk, slots);
  }
}

/** What bounds a search: part of what a queue holds, an effort that several queues share, and the caller's patience. */
export interface SearchBounds {
  only?: Filter;
  searchBudget?: SearchBudget;
  connection?: Connection;
  /** When the work began, if that was on another queue. */
  startedAt?: number;
}

const MIB = 1024 * 1024;
const FETCHED_TOGETHER = 16;

/** As many chunks, from the first, as are worth fetching at once. */
function nextFetch(chunks: Chunk[], start: number): Chunk[] {
  let fetches = 0;
  let bytes = 0;
  let end = start;
  for (; end < chunks.length && fetches < FETCHED_TOGETHER && bytes < 2 * MIB; end++) {
    const chunk = chunks[end] as Chunk;
    if (sliceOf(chunk)) fetches++;
    bytes += bytesOf(chunk, slotRange(0, chunk.manifest.slots));
  }
  return chunks.slice(start, end);
}

type Match = [slot: number, message: StoredMessage];

/** Yields every chunk, in order, with those of its slots that match. */
export async function* matchingMessages(
  broker: Broker,
  chunks: Chunk[],
  filter: Filter,
  searchBudget: SearchBudget,
  slotsOf = (chunk: Chunk) => chunk.waiting,
): AsyncGenerator<[Chunk, Match[]]> {
  for (let start = 0; start < chunks.length; ) {
    const group = nextFetch(chunks, start);
    start += group.length;
    const slots = new Map(
      group.map((chunk) => [
        chunk,
        slotsOf(chunk).filter((slot) => filter.mayMatch?.(chunk, slot) ?? true),
      ]),
    );
    const wanted = group.filter((chunk) => slots.get(chunk)?.length);
    const loaded = await loadContents(broker, wanted);
    const contentsOf = new Map(wanted.map((chunk, index) => [chunk, loaded[index]]));
    for (const [chunk, candidates] of slots) {
      searchBudget.examine(chunk, candidates);
      const contents = contentsOf.get(chunk);
      const all = contents
        ? candidates.map((slot): Match => [slot, messageAt(chunk, contents, slot)])
        : [];
      const matching = filterInSteps(all, ([, message]) => filter.matches(message));
      yield [chunk, await paced(broker, matching)];
    }
  }
}
