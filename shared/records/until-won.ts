import type { Broker } from '../broker.ts';
import { BrokerError } from '../errors.ts';
import { SECOND_MS } from '../limits.ts';
import { backoffMs, sleep } from '../ports/clock.ts';

const ATTEMPTS = 40;
const PATIENCE_MS = 10 * SECOND_MS;

/** Repeats `attempt` while it answers undefined, which means that it lost a race. */
export async function untilWon<T>(
  { clock }: Broker,
  attempt: (losses: number) => Promise<T | undefined>,
): Promise<T> {
  const deadline = clock.now() + PATIENCE_MS;
  for (let losses = 0; losses < ATTEMPTS && clock.now() < deadline; losses++) {
    if (losses > 1) await sleep(clock, backoffMs(losses - 2, 100));
    const result = await attempt(losses);
    if (result !== undefined) return result;
  }
  throw new BrokerError('Unavailable', 'Too many requests are changing the same thing. Try again.');
}
