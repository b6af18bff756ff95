import type { Clock } from '../../ports/clock.ts';
import type { GroupToken, GroupTokens } from '../../ports/group-tokens.ts';
import { randomToken } from '../../records/ids.ts';

interface Group {
  name: string;
  notes: string[];
  /** Set while its first turn is taken. */
  handle?: string;
  hiddenUntil: number;
}

class TokenQueue {
  readonly groups = new Map<string, Group>();
  /** In the order in which they became free. */
  readonly free = new Set<Group>();
  readonly taken = new Map<string, Group>();
}

/** Turns do not survive a restart, and need not: receivers find a group that has none. */
export class MemoryGroupTokens implements GroupTokens {
  readonly #queues = new Map<string, TokenQueue>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async create(): Promise<void> {}

  async destroy(queue: string): Promise<void> {
    this.#queues.delete(queue);
  }

  async offer(queue: string, name: string, note: string): Promise<void> {
    const turns = this.#queues.get(queue) ?? new TokenQueue();
    const group = turns.groups.get(name) ?? { name, notes: [], hiddenUntil: 0 };
    this.#queues.set(queue, turns);
    turns.groups.set(name, group);
    group.notes.push(note);
    if (!group.handle) turns.free.add(group);
  }

  /** Never waits: in one process, the commit that frees a group wakes its receivers. */
  async take(queue: string, { hideMs }: { hideMs: number }): Promise<GroupToken | undefined> {
    const turns = this.#queues.get(queue);
    if (!turns) return undefined;
    const now = this.#clock.now();
    const back = [...turns.taken.values()].find(({ hiddenUntil }) => hiddenUntil <= now);
    const group = back ?? turns.free.values().next().value;
    if (!group) return undefined;
    turns.free.delete(group);
    turns.taken.delete(group.handle ?? '');
    group.handle = randomToken();
    group.hiddenUntil = now + hideMs;
    turns.taken.set(group.handle, group);
    return { group: group.name, note: group.notes[0] ?? '', handle: group.handle };
  }

  async putBack(queue: string, handle: string, hideMs: number): Promise<void> {
    const group = this.#queues.get(queue)?.taken.get(handle);
    if (group) group.hiddenUntil = this.#clock.now() + hideMs;
  }

  async finish(queue: string, handle: string): Promise<void> {
    const turns = this.#queues.get(queue);
    const group = turns?.taken.get(handle);
    if (!turns || !group) return;
    turns.taken.delete(handle);
    group.handle = undefined;
    group.notes.shift();
    if (group.notes.length > 0) turns.free.add(group);
    else turns.groups.delete(group.name);
  }
}
