import { expect, test } from 'vitest';
import { metered } from '../../cli/cost/meter.ts';
import { numbered } from '../support/api.js';
import { inProcess } from '../support/in-process.js';

const UNITS_A_SECOND = 1000;
const HANDLERS = 16;
const ROUNDS = 8;
const EACH = 16;

/**
 * Messages a second, if nothing but DynamoDB's limit for one partition key held them back: each round
 * lasts as long as its hottest key needs. Lost races are paid for too.
 */
async function modelledRate(onTestFinished, points) {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const engines = await handler().engines(...numbered(points - 1));
  await handler().queue({ engines });
  const store = metered(base.store);
  const queues = numbered(HANDLERS).map(() => handler({ store }).at('orders'));
  const inParallel = (work) =>
    Promise.all(
      queues.map(async (queue) => {
        for (let count = 0; count < EACH; count++) await work(queue);
      }),
    );
  let [seconds, carried] = [0, 0];
  for (let round = 0; round < ROUNDS; round++) {
    await inParallel((queue) => queue.send('x'.repeat(256)));
    await inParallel(async (queue) => {
      const messages = await queue.receive();
      if (messages.length > 0) await queue.ack(messages);
      carried += messages.length;
    });
    seconds += store.hottestKey() / UNITS_A_SECOND;
    clock.advance(100);
  }
  expect(carried).toBeGreaterThan(0.95 * ROUNDS * HANDLERS * EACH);
  return carried / seconds;
}

test('a queue with 8 points carries at least 6 times what one point does', async ({
  onTestFinished,
}) => {
  const [one, eight] = [
    await modelledRate(onTestFinished, 1),
    await modelledRate(onTestFinished, 8),
  ];
  if (process.env.BUSWAY_SHOW_COSTS) console.log('Messages a second', { one, eight });
  expect(eight / one).toBeGreaterThanOrEqual(6);
});
