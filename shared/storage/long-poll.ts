import { type Broker, remembered } from '../broker.ts';
import type { Queue } from '../catalog/destination.ts';
import { type Connection, checkConnected } from '../ports/connection.ts';

// A request that waits polls the store, less and less often. Within one process, those who wait for
// the same thing stand in a line: only the first polls, a change wakes it at once, and when it leaves
// the next takes its place. So they are served in turn. On Lambda every line has one member.

const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 500;

interface Seat {
  consumer?: string;
  /** Something has changed since the last attempt began. */
  woken: boolean;
  dismissed: boolean;
  interrupt?: () => void;
}

/** Lines by name, for each queue's uuid. */
const rooms = remembered(() => new Map<string, Map<string, Set<Seat>>>());

const firstIn = (line: Set<Seat>) => line.values().next().value;

function wake(seat: Seat | undefined): void {
  if (!seat) return;
  seat.woken = true;
  seat.interrupt?.();
}

export function wakeWaiters(broker: Broker, { uuid }: Pick<Queue, 'uuid'>): void {
  for (const line of rooms(broker).get(uuid)?.values() ?? []) wake(firstIn(line));
}

function dismiss(seat: Seat): void {
  seat.dismissed = true;
  seat.interrupt?.();
}

/** Ends the long polls of one consumer, or of all. */
export function dismissWaiters(broker: Broker, only?: { queue: Queue; consumer: string }): void {
  const all = rooms(broker);
  for (const room of only ? [all.get(only.queue.uuid)] : all.values()) {
    for (const seat of [...(room?.values() ?? [])].flatMap((line) => [...line])) {
      if (!only || seat.consumer === only.consumer) dismiss(seat);
    }
  }
}

export interface Wait {
  /** Requests with the same line must be interchangeable. */
  line: string;
  waitMs: number;
  consumer?: string;
  connection?: Connection;
  longestPauseMs?: number;
}

export interface Attempt {
  /** Zero on the first attempt, which should not block. */
  waitMs: number;
  /** An attempt that was costly sets this, and is not repeated sooner, whatever changes. */
  restMs: number;
}

/** Repeats `attempt` until it has a result, or the time is up. It is tried at least once, unless the caller has gone. */
export async function waitFor<T>(
  broker: Broker,
  { uuid }: Pick<Queue, 'uuid'>,
  wait: Wait,
  attempt: (attempt: Attempt) => Promise<T | undefined>,
): Promise<T | undefined> {
  const { connection } = wait;
  checkConnected(connection);
  connection?.releaseBody?.();
  if (wait.waitMs === 0) return attempt({ waitMs: 0, restMs: 0 });
  const { clock } = broker;
  const deadline = clock.now() + wait.waitMs;
  const room = rooms(broker).get(uuid) ?? new Map<string, Set<Seat>>();
  const line = room.get(wait.line) ?? new Set();
  const seat: Seat = { consumer: wait.consumer, woken: false, dismissed: false };
  rooms(broker).set(uuid, room.set(wait.line, line.add(seat)));
  const leave = () => dismiss(seat);
  connection?.signal.addEventListener('abort', leave);

  async function pause(until: number, isOver: () => boolean): Promise<void> {
    for (let ms = until - clock.now(); ms > 0 && !seat.dismissed && !isOver(); ) {
      await new Promise<void>((resolve) => {
        const cancel = clock.after(ms, resolve);
        seat.interrupt = () => {
          cancel();
          resolve();
        };
      });
      ms = until - clock.now();
    }
  }

  try {
    let pauseMs = 0;
    do {
      const startedAt = clock.now();
      const current = { waitMs: pauseMs && Math.max(0, deadline - startedAt), restMs: 0 };
      seat.woken = false;
      const result = await attempt(current);
      if (result !== undefined) return result;

      pauseMs = Math.min(pauseMs * 2 || FIRST_PAUSE_MS, wait.longestPauseMs ?? LONGEST_PAUSE_MS);
      const pollAt = startedAt + Math.min(pauseMs, LONGEST_PAUSE_MS) * (0.75 + Math.random() / 4);
      await pause(Math.min(deadline, clock.now() + current.restMs), () => false);
      await pause(deadline, () => firstIn(line) === seat);
      await pause(Math.min(deadline, pollAt), () => seat.woken);
      checkConnected(connection);
    } while (!seat.dismissed && clock.now() < deadline);
    return undefined;
  } finally {
    connection?.signal.removeEventListener('abort', leave);
    const wasFirst = firstIn(line) === seat;
    line.delete(seat);
    if (wasFirst) wake(firstIn(line));
    if (line.size === 0) room.delete(wait.line);
    if (room.size === 0) rooms(broker).delete(uuid);
  }
}
