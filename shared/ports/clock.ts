export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Calls back after `ms`, unless the returned function is called first. */
  after(ms: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  now: Date.now,
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** Whether work that could go on for long may start another step. */
export type HasTime = () => boolean;

export const before =
  (clock: Clock, deadline: number): HasTime =>
  () =>
    clock.now() < deadline;

export const within = (clock: Clock, ms: number) => before(clock, clock.now() + ms);

export async function sleep(clock: Clock, ms: number): Promise<void> {
  if (ms > 0) await new Promise<void>((resolve) => clock.after(ms, resolve));
}

/** Waits for the work, but no longer than `ms`. */
export async function atMost(clock: Clock, ms: number, work: Promise<unknown>): Promise<void> {
  let cancel = () => {};
  const tick = new Promise<void>((resolve) => {
    cancel = clock.after(ms, resolve);
  });
  await Promise.race([tick, work]).finally(cancel);
}

/** A random wait that grows with each attempt, so that rivals fall out of step. */
export function backoffMs(attempt: number, capMs: number): number {
  return Math.random() * Math.min(capMs, 4 * 2 ** attempt);
}

const recentTimes = new Map<number, string>();

/** The messages of a chunk share their times, and formatting one is slow. */
export function isoTime(time: number): string {
  if (recentTimes.size > 64) recentTimes.clear();
  const text = recentTimes.get(time) ?? new Date(time).toISOString();
  recentTimes.set(time, text);
  return text;
}
