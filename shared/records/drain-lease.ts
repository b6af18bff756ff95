import { type Broker, tolerate } from '../broker.ts';
import { SECOND_MS } from '../limits.ts';
import type { Condition, Key } from '../ports/store.ts';
import { randomToken } from './ids.ts';

const LEASE_MS = 5 * SECOND_MS;

/**
 * Repeats a step until it answers false, while no other handler does the same. Returns false if another
 * has the lease. It saves duplicate work; safety never depends on it. A slow step may outlast the lease,
 * which is then renewed beside it.
 */
export async function underLease(
  broker: Broker,
  update: Key,
  step: () => Promise<boolean>,
  { isSlow = false } = {},
): Promise<boolean> {
  const token = randomToken();
  const mine: Condition = ['holder', 'equals', token];
  const lazy = { lazy: true };
  let until = 0;
  async function takeOrRenew(): Promise<boolean> {
    const now = broker.clock.now();
    if (until - now >= LEASE_MS / 2) return true;
    const set = { holder: token, until: now + LEASE_MS, s: randomToken() };
    const { ok } = await broker.store.write(
      { update, set, if: [until ? mine : ['until', 'absentOrAtMost', now]] },
      lazy,
    );
    until = ok ? set.until : 0;
    return ok;
  }
  let renewal: Promise<unknown> | undefined;
  const renew = () => {
    renewal = tolerate(broker, 'renew a lease', takeOrRenew());
  };
  const timer = isSlow ? setInterval(renew, LEASE_MS / 5) : undefined;
  try {
    do if (!(await takeOrRenew())) return false;
    while (await step());
    return true;
  } finally {
    clearInterval(timer);
    await renewal;
    if (until)
      await tolerate(
        broker,
        'give up a lease',
        broker.store.write({ delete: update, if: [mine] }, lazy),
      );
  }
}
