import { expect, test } from 'vitest';
import { metered } from '../../cli/cost/meter.ts';
import { prices } from '../../cli/cost/prices.ts';
import { scheduler, withSeededBroker } from '../simulation/scheduler.js';
import { numbered } from '../support/api.js';
import { inProcess, intercepted } from '../support/in-process.js';
import { dice, orders } from '../support/random.js';

const priceOf = ({ writeUnits, readUnits }) =>
  writeUnits * prices.writeUnit + readUnits * prices.readUnit;

/** For each message, by a model of its source code. It has no batches, and pays more under contention. */
const DYNAMO_MQ = priceOf({ writeUnits: 6, readUnits: 17 });

/** Each consumer is a handler of its own, and each call to the table takes 3 to 9 ms, so that they race. */
async function costOfAMessage({ consumers, size, isKeyed }, onTestFinished) {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const [time, { below }, meter, nextOrder] = [
    scheduler(clock),
    dice('latency'),
    metered(base.store),
    orders('peers'),
  ];
  const store = intercepted(meter, async (_, call) => {
    await time.sleep(2 + below(4));
    const result = await time.instantly(call);
    await time.sleep(1 + below(4));
    return result;
  });
  await handler().queue();
  const sender = handler({ store: meter }).at('orders');
  const requests = consumers * (size === 1 ? 60 : 5);
  for (const key of numbered(requests))
    await sender.send(
      Array.from({ length: size }, nextOrder),
      {},
      isKeyed ? { 'idempotency-key': key } : {},
    );

  let left = requests * size;
  async function consume() {
    const queue = handler({ store, clock: time }).at('orders');
    while (left > 0) {
      const messages = await queue.receive({ max: size, waitMs: 100 });
      left -= messages.length;
      if (messages.length > 0) await queue.ack(messages);
    }
  }
  await time.run(Promise.all(numbered(consumers).map(consume)));
  expect(left).toBe(0);
  return meter.reading(requests * size);
}

test.for([
  [{ consumers: 1, size: 1 }, 1 / 2],
  [{ consumers: 32, size: 1 }, 1 / 2],
  [{ consumers: 1, size: 100 }, 1 / 20],
  [{ consumers: 32, size: 100 }, 1 / 20],
  [{ consumers: 1, size: 1, isKeyed: true }, 0.7],
  [{ consumers: 32, size: 1, isKeyed: true }, 0.85],
  [{ consumers: 1, size: 100, isKeyed: true }, 1 / 20],
])(
  "with %j, a message costs at most %d of DynamoMQ's price",
  async ([load, most], { onTestFinished }) => {
    const figures = await withSeededBroker('peers', () => costOfAMessage(load, onTestFinished));
    const share = priceOf(figures) / DYNAMO_MQ;
    if (process.env.BUSWAY_SHOW_COSTS) console.log(load, { ...figures, share });
    expect(share).toBeLessThanOrEqual(most);
  },
);
