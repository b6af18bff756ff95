import type { Clock } from '../../ports/clock.ts';
import type { GroupToken, GroupTokens } from '../../ports/group-tokens.ts';
import { randomToken } from '../../records/ids.ts';

interface Group {
  name: string;
  notes: string[];
  /** Set while its first token is taken. */
  handle?: string;
  hiddenUntil: number;
}

class TokenQueue {
  readonly groups = new Map<string, Group>();
  /** In the order in which they became free. */
  readonly free = new Set<Group>();
  readonly taken = new Map<string, Group>();
}

/** Tokens do not survive a restart, and need not: receivers find a group that has none. */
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
    const tokens = this.#queues.get(queue) ?? new TokenQueue();
    const group = tokens.groups.get(name) ?? { name, notes: [], hiddenUntil: 0 };
    this.#queues.set(queue, tokens);
    tokens.groups.set(name, group);
    group.notes.push(note);
    if (!group.handle) tokens.free.add(group);
  }

  /** Never waits: in one process, the commit that frees a group wakes its receivers. */
  async take(queue: string, { hideMs }: { hideMs: number }): Promise<GroupToken | undefined> {
    const tokens = this.#queues.get(queue);
    if (!tokens) return undefined;
    const now = this.#clock.now();
    const back = [...tokens.taken.values()].find(({ hiddenUntil }) => hiddenUntil <= now);
    const group = back ?? tokens.free.values().next().value;
    if (!group) return undefined;
    tokens.free.delete(group);
    tokens.taken.delete(group.handle ?? '');
    group.handle = randomToken();
    group.hiddenUntil = now + hideMs;
    tokens.taken.set(group.handle, group);
    return { group: group.name, note: group.notes[0] ?? '', handle: group.handle };
  }

  async putBack(queue: string, handle: string, hideMs: number): Promise<void> {
    const group = this.#queues.get(queue)?.taken.get(handle);
    if (group) group.hiddenUntil = this.#clock.now() + hideMs;
  }

  async finish(queue: string, handle: string): Promise<void> {
    const tokens = this.#queues.get(queue);
    const group = tokens?.taken.get(handle);
    if (!tokens || !group) return;
    tokens.taken.delete(handle);
    group.handle = undefined;
    group.notes.shift();
    if (group.notes.length > 0) tokens.free.add(group);
    else tokens.groups.delete(group.name);
  }
}
