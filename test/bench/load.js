import { orders } from '../support/random.js';

const RUN_MS = 3000;
export const CONSUMERS = 4;

const nextOrder = orders('bench');
const pool = Array.from({ length: 8192 }, nextOrder);
let drawn = 0;
export const order = () => pool[drawn++ % pool.length];

export const times = (count, work) =>
  Promise.all(Array.from({ length: count }, (_, index) => work(index)));

/** Messages a second. Producers run for a fixed time, and the clock stops when all is acknowledged. */
export async function endToEnd(producers, produce, consumers, consume) {
  const startedAt = performance.now();
  const tally = { sent: 0, acknowledged: 0, isSending: true, endedAt: 0 };
  const isDone = () => !tally.isSending && tally.acknowledged >= tally.sent;
  const consuming = times(consumers, () =>
    consume(isDone, (count) => {
      tally.acknowledged += count;
      if (count > 0) tally.endedAt = performance.now();
    }),
  );
  await times(producers, async (index) => {
    while (performance.now() - startedAt < RUN_MS) {
      const count = await produce(index);
      tally.sent += count;
    }
  });
  tally.isSending = false;
  await consuming;
  if (tally.acknowledged !== tally.sent)
    throw new Error(`Sent ${tally.sent}, but got ${tally.acknowledged}.`);
  return (1000 * tally.sent) / (tally.endedAt - startedAt);
}
