import { type Broker, remembered } from '../broker.ts';
import type { Destination } from '../catalog/destination.ts';
import { type Connection, checkConnected } from '../ports/connection.ts';

// A request that waits polls the store, less and less often. Within one process, those who wait for
// the same thing stand in a line: only the first polls, a change wakes it at once, and when it leaves
// the next takes its place. So they are served in turn. On Lambda every line has one member.

const FIRST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 500;

interface Waiter {
  consumer?: string;
  /** Something has changed since the last attempt began. */
  woken: boolean;
  dismissed: boolean;
  interrupt?: () => void;
}

/** Lines by name, for each destination's uuid. */
const waitersByDestination = remembered(() => new Map<string, Map<string, Set<Waiter>>>());

const firstIn = (line: Set<Waiter>) => line.values().next().value;

function wake(waiter: Waiter | undefined): void {
  if (!waiter) return;
  waiter.woken = true;
  waiter.interrupt?.();
}

export function wakeWaiters(broker: Broker, { uuid }: Pick<Destination, 'uuid'>): void {
  for (const line of waitersByDestination(broker).get(uuid)?.values() ?? []) wake(firstIn(line));
}

function dismiss(waiter: Waiter): void {
  waiter.dismissed = true;
  waiter.interrupt?.();
}

/** Ends the long polls of one consumer, or of all. */
export function dismissWaiters(
  broker: Broker,
  only?: { destination: Destination; consumer: string },
): void {
  const all = waitersByDestination(broker);
  for (const room of only ? [all.get(only.destination.uuid)] : all.values()) {
    for (const waiter of [...(room?.values() ?? [])].flatMap((line) => [...line])) {
      if (!only || waiter.consumer === only.consumer) dismiss(waiter);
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
  { uuid }: Pick<Destination, 'uuid'>,
  wait: Wait,
  attempt: (attempt: Attempt) => Promise<T | undefined>,
): Promise<T | undefined> {
  const { connection } = wait;
  checkConnected(connection);
  connection?.releaseBody?.();
  if (wait.waitMs === 0) return attempt({ waitMs: 0, restMs: 0 });
  const { clock } = broker;
  const deadline = clock.now() + wait.waitMs;
  const room = waitersByDestination(broker).get(uuid) ?? new Map<string, Set<Waiter>>();
  const line = room.get(wait.line) ?? new Set();
  const waiter: Waiter = { consumer: wait.consumer, woken: false, dismissed: false };
  waitersByDestination(broker).set(uuid, room.set(wait.line, line.add(waiter)));
  const leave = () => dismiss(waiter);
  connection?.signal.addEventListener('abort', leave);

  async function pause(until: number, isOver: () => boolean): Promise<void> {
    for (let ms = until - clock.now(); ms > 0 && !waiter.dismissed && !isOver(); ) {
      await new Promise<void>((resolve) => {
        const cancel = clock.after(ms, resolve);
        waiter.interrupt = () => {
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
      waiter.woken = false;
      const result = await attempt(current);
      if (result !== undefined) return result;

      pauseMs = Math.min(pauseMs * 2 || FIRST_PAUSE_MS, wait.longestPauseMs ?? LONGEST_PAUSE_MS);
      const pollAt = startedAt + Math.min(pauseMs, LONGEST_PAUSE_MS) * (0.75 + Math.random() / 4);
      await pause(Math.min(deadline, clock.now() + current.restMs), () => false);
      await pause(deadline, () => firstIn(line) === waiter);
      await pause(Math.min(deadline, pollAt), () => waiter.woken);
      checkConnected(connection);
    } while (!waiter.dismissed && clock.now() < deadline);
    return undefined;
  } finally {
    connection?.signal.removeEventListener('abort', leave);
    const wasFirst = firstIn(line) === waiter;
    line.delete(waiter);
    if (wasFirst) wake(firstIn(line));
    if (line.size === 0) room.delete(wait.line);
    if (room.size === 0) waitersByDestination(broker).delete(uuid);
  }
}
