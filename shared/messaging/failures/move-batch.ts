import type { Message } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';

// Each edited chunk and each new one may take two of a commit's hundred writes.
const MOST_CHUNKS = 16;
const MOST_LANES = 16;
const MOST_MESSAGES = 500;
const MOST_BYTES = 2 * 1024 * 1024;

/** Collects the messages that one unit of work moves, by target, and knows when the commit is full. */
export class MoveBatch<Target> {
  readonly byTarget = new Map<Target, Message[]>();
  readonly #unit: UnitOfWork;
  readonly #lanes = new Map<Target, Set<string>>();
  #laneCount = 0;
  #messages = 0;
  #bytes = 0;

  constructor(unit: UnitOfWork) {
    this.#unit = unit;
  }

  /** Whether to leave further chunks for the next commit. */
  get full(): boolean {
    return this.#unit.chunkCount >= MOST_CHUNKS || !this.hasRoom;
  }

  get hasRoom(): boolean {
    const lanes = this.#laneCount < MOST_LANES;
    return lanes && this.#messages < MOST_MESSAGES && this.#bytes < MOST_BYTES;
  }

  add(target: Target, message: Message): void {
    const messages = this.byTarget.get(target) ?? [];
    const lanes = this.#lanes.get(target) ?? new Set();
    this.byTarget.set(target, messages);
    this.#lanes.set(target, lanes);
    messages.push(message);
    // The target may keep order by group, so each group counts as a lane.
    this.#laneCount -= lanes.size;
    this.#laneCount += lanes.add(
      `${message.priority}/${message.dueAt}/${message.content.groupId}`,
    ).size;
    this.#messages++;
    this.#bytes += message.size;
  }
}
