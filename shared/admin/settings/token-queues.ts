import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { sleep } from '../../ports/clock.ts';
import { stalenessMs } from '../../records/cache.ts';
import { jobWrite, referenceTo } from '../../storage/due-work.ts';
import { tokenQueueOf } from '../../storage/group-tokens.ts';

// The SQS queue of a destination's group tokens, which comes and goes with a change of order.

/** If the order changes, creates the queue that the new one needs, and has the sweep retire the old order. */
export async function prepareNewOrder(
  broker: Broker,
  before: Destination | undefined,
  after: Destination,
  now: number,
): Promise<void> {
  if (before?.record.generations.length === after.record.generations.length) return;
  const tokenQueue = tokenQueueOf(after);
  if (tokenQueue) await broker.groupTokens.create(tokenQueue);
  // SQS asks for a second before a new queue is used. A change waits that long for the caches anyway.
  if (tokenQueue && !before && !after.space) await sleep(broker.clock, stalenessMs(broker));
  if (before)
    await broker.store.write(
      jobWrite({ type: 'retire', queue: referenceTo(after) }, now + broker.graceMs),
    );
}

/** Destroys the queue of `old`, unless `kept` uses it too. */
export async function destroyTokenQueue(
  broker: Broker,
  old: Destination,
  kept?: Destination,
): Promise<void> {
  const tokenQueue = tokenQueueOf(old);
  if (tokenQueue && tokenQueue !== (kept && tokenQueueOf(kept)))
    await broker.groupTokens.destroy(tokenQueue);
}
