import { expect, test } from 'vitest';
import { itemBytes, metered } from '../../cli/cost/meter.ts';
import { sweep } from '../../shared/workers/sweep/sweep.ts';
import { numbered } from '../support/api.js';
import { fill, storedPayloads } from '../support/backlog.js';
import { inProcess } from '../support/in-process.js';
import { noise, orders } from '../support/random.js';

async function meteredQueue(onTestFinished, settings) {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const meter = metered(base.store);
  const catalog = metered(base.catalog);
  const warm = () => handler({ store: meter, catalog });
  const bus = warm();
  const queue = await bus.queue(settings);
  meter.reading();
  catalog.reading();
  return {
    base,
    clock,
    meter,
    catalog,
    queue,
    broker: bus.broker,
    cold: () => warm().at('orders'),
  };
}

function expectWithin(name, figures, budget) {
  // The manual's table of costs comes from these lines.
  if (process.env.BUSWAY_SHOW_COSTS) console.log(name, figures);
  for (const [measure, most] of Object.entries(budget))
    expect(figures[measure], measure).toBeLessThanOrEqual(most);
}

test('the meter follows the billing rules', async ({ onTestFinished }) => {
  const { meter } = await meteredQueue(onTestFinished);
  const key = { pk: 'a', sk: 'b' };
  const item = { ...key, v: noise(5000) };
  expect(itemBytes(item)).toBe(5007);
  await meter.write({ put: item });
  await meter.write({ update: key, set: { n: 1 }, if: [['v', 'absent']] });
  await meter.get(key);
  await meter.scan({ pk: 'none', limit: 1, eventual: true });
  await meter.commit([{ delete: key }, { delete: { pk: 'c', sk: 'd' } }]);
  expect(meter.reading()).toEqual({ calls: 5, writeUnits: 5 + 5 + 2 * (5 + 1), readUnits: 2.5 });
});

const scenarios = [
  ['unbatched', 1, {}, false, { calls: 4, writeUnits: 3, readUnits: 1 }],
  ['batches of 100', 100, {}, false, { writeUnits: 0.3 }],
  ['batches of 1,000', 1000, {}, false, { writeUnits: 0.05 }],
  ['unbatched, keyed', 1, {}, true, { calls: 4, writeUnits: 6, readUnits: 1 }],
  ['batches of 100, keyed', 100, {}, true, { writeUnits: 0.33 }],
  ['unbatched, with limits', 1, { maxMessages: 1e6 }, false, { writeUnits: 9.1 }],
  ['unbatched, strict order', 1, { maintainStrictMessageOrder: true }, false, { writeUnits: 16.1 }],
];

test.for(scenarios)(
  'send, receive and acknowledge: %s',
  async ([name, size, settings, isKeyed, budget], { onTestFinished }) => {
    const { clock, meter, catalog, queue } = await meteredQueue(onTestFinished, settings);
    const nextOrder = orders(name);
    const requests = size === 1 ? 200 : 10;
    const startedAt = clock.now();
    for (let sent = 0; sent < requests; sent++) {
      await queue.send(
        Array.from({ length: size }, nextOrder),
        {},
        isKeyed ? { 'idempotency-key': String(sent) } : {},
      );
      clock.advance(20);
    }
    for (let taken = 0; taken < requests; taken++) {
      const messages = await queue.receive({ max: size, consumer: 'one' });
      expect(messages.map(({ body }) => body.length)).toEqual(Array(size).fill(256));
      await queue.ack(messages);
      clock.advance(20);
    }
    expectWithin(name, meter.reading(requests * size), budget);
    // The key, the bus and the queue are each read once a second, whatever the traffic.
    expect(catalog.reading().calls).toBeLessThanOrEqual(
      3 * Math.ceil((clock.now() - startedAt) / 1000),
    );
  },
);

test('a cold handler pays no more for a message', async ({ onTestFinished }) => {
  const { meter, cold } = await meteredQueue(onTestFinished);
  const nextOrder = orders('cold');
  for (let count = 0; count < 20; count++) await cold().send(nextOrder());
  for (let count = 0; count < 20; count++) await cold().ack(await cold().receive());
  expectWithin('cold', meter.reading(20), { calls: 4, writeUnits: 3, readUnits: 1 });
});

/** Thirty receives a second, for twenty seconds. */
async function readUnitsOfAReceive({ clock, meter, queue }, { acknowledges = true } = {}) {
  const receives = 600;
  let readUnits = 0;
  for (let count = 0; count < receives; count++) {
    meter.reading();
    const messages = await queue.receive({ leaseMs: 3_600_000 });
    readUnits += meter.reading().readUnits;
    expect(messages).toHaveLength(1);
    if (acknowledges) await queue.ack(messages);
    clock.advance(33);
  }
  return { readUnits: readUnits / receives };
}

test('a receive behind 100,000 waiting messages', async ({ onTestFinished }) => {
  const rig = await meteredQueue(onTestFinished);
  await fill(rig.base, 'orders', 100_000);
  expectWithin('behind waiting', await readUnitsOfAReceive(rig), { readUnits: 4 });
});

test('a receive behind 100,000 delayed messages', async ({ onTestFinished }) => {
  const rig = await meteredQueue(onTestFinished);
  await fill(rig.base, 'orders', 100_000, { delayMs: 3_600_000 });
  await fill(rig.base, 'orders', 600);
  expectWithin('behind delayed', await readUnitsOfAReceive(rig), { readUnits: 4 });
});

test.for([true, false])(
  'a receive behind 10,000 leased messages, acknowledging: %s',
  async (acknowledges, { onTestFinished }) => {
    const rig = await meteredQueue(onTestFinished);
    await fill(rig.base, 'orders', 11_000);
    for (let leased = 0; leased < 10_000; )
      leased += (await rig.queue.receive({ max: 100, leaseMs: 3_600_000 })).length;
    rig.queue = rig.cold();
    expectWithin(
      `behind leased, acknowledging: ${acknowledges}`,
      await readUnitsOfAReceive(rig, { acknowledges }),
      { readUnits: 4 },
    );
    expect((await rig.queue.stats()).inFlight).toBe(acknowledges ? 10_000 : 10_600);
  },
);

test('with an index, a receive by correlation id does not scan', async ({ onTestFinished }) => {
  const { base, meter, queue } = await meteredQueue(onTestFinished, { indexCorrelationId: true });
  await fill(base, 'orders', 5000, { correlationId: 'other' });
  await queue.send({ body: 'reply', correlationId: 'mine' });
  meter.reading();
  expect(await queue.receive({ correlationId: 'mine' })).toMatchObject([{ body: 'reply' }]);
  expectWithin('by correlation id', meter.reading(), { calls: 4, readUnits: 3 });
});

test('a million waiting messages read as a million, and a second look is cheap', async ({
  onTestFinished,
}) => {
  const { base, clock, meter, queue } = await meteredQueue(onTestFinished);
  await fill(base, 'orders', 1000);
  expect(await queue.stats()).toMatchObject({ depth: 1000, estimated: false });
  await fill(base, 'orders', 999, { size: 1000, body: 'x' });
  expect(await queue.stats()).toMatchObject({ depth: 1_000_000, estimated: true });
  const first = meter.reading();
  expect(await queue.stats()).toMatchObject({ depth: 1_000_000, estimated: true });
  expect(meter.reading().readUnits).toBeLessThan(first.readUnits / 3);
  await queue.receive({ max: 1000, autoAck: true });
  clock.advance(5000);
  expect(await queue.stats()).toMatchObject({ depth: 999_000 });
});

test('fan-out of batches of 100 to 100 subscriptions, whose payloads are then collected', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const meter = metered(base.store);
  const bus = handler({ store: meter });
  const space = await bus.topicSpace();
  const subscriptions = [];
  for (const name of numbered(100))
    subscriptions.push(await space.subscribe(name, { shared: true }));
  const later = async (ms) => {
    clock.advance(ms);
    await sweep(bus.broker, 50_000);
  };
  await later(30_000);
  meter.reading();

  const nextOrder = orders('fan-out');
  for (let batch = 0; batch < 5; batch++) {
    await space.send(Array.from({ length: 100 }, nextOrder));
    await later(10_000);
  }
  expect(await storedPayloads(base)).toHaveLength(5);
  await later(2 * base.graceMs);
  for (const subscription of subscriptions)
    expect(await subscription.drain({ max: 100 })).toHaveLength(500);
  await later(86_400_000);
  await later(base.graceMs);
  expect(await storedPayloads(base, { lists: true })).toEqual([]);
  expectWithin('fan-out', meter.reading(5 * 100 * 100), { writeUnits: 0.05 });
});

test('the sweep of an idle broker reads only its list', async ({ onTestFinished }) => {
  const { base, broker, clock, meter, catalog } = await meteredQueue(onTestFinished);
  await fill(base, 'orders', 100);
  clock.advance(60_000);
  await sweep(broker, 50_000);
  expect([meter.reading(), catalog.reading().calls]).toEqual([
    { calls: 8, readUnits: 8, writeUnits: 0 },
    0,
  ]);
});
