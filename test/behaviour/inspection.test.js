import { expect } from 'vitest';
import { bodies, numbered } from '../support/api.js';
import { refusal, test } from '../support/behaviour.js';

const withNumber = (body) => ({ body, properties: { n: Number(body) } });

async function failAll(queue, messages) {
  await queue.send(messages);
  await queue.nack(await queue.receive({ max: 1000 }));
}

test('browse pages through everything in delivery order, and changes no count', async ({ bus }) => {
  const queue = await bus.queue();
  await queue.send([...numbered(230), { body: 'urgent', priority: 9 }]);
  await queue.send(
    ['x', 'y'].map((body, index) => ({ body, delayMs: 7_200_000 - index * 3_600_000 })),
  );
  await queue.receive({ leaseMs: 600_000 });
  const seen = [];
  for (let cursor; seen.length === 0 || cursor; ) {
    const page = await queue.browse({ limit: 58, ...(cursor && { cursor }) });
    seen.push(...page.messages);
    cursor = page.cursor;
  }
  expect(bodies(seen)).toEqual(['urgent', ...numbered(230), 'y', 'x']);
  expect([seen[0], seen[1], seen.at(-1)].map(({ state }) => state)).toEqual([
    'inFlight',
    'waiting',
    'delayed',
  ]);
  expect(await queue.receive()).toMatchObject([{ body: '0', deliveryCount: 1 }]);
});

test('stats count each state exactly', async ({ backend, bus }) => {
  const queue = await bus.queue();
  expect(await queue.stats()).toMatchObject({ depth: 0, oldestAgeMs: 0 });
  await queue.send(['aa', 'bb', 'cc', { body: 'dd', delayMs: 3_600_000 }]);
  await queue.receive();
  await backend.pass(300);
  const stats = await queue.stats();
  expect(stats).toMatchObject({
    depth: 4,
    inFlight: 1,
    delayed: 1,
    bytes: 8,
    estimated: false,
    points: [{ name: 'orders@main', depth: 4 }],
  });
  expect(stats.oldestAgeMs).toBeGreaterThanOrEqual(300);
});

test('purge takes a selector, ids or nothing, has a dry run, and spares what is in flight', async ({
  bus,
}) => {
  const queue = await bus.queue();
  const { messages } = await queue.send([
    ...numbered(6).map(withNumber),
    { body: 'later', delayMs: 3_600_000 },
  ]);
  const held = await queue.receive();
  const purge = (request) => queue.post('purge', request);
  expect(await purge({ selector: 'n > 3', dryRun: true })).toMatchObject({ count: 2 });
  expect(await purge({ selector: 'n > 3' })).toMatchObject({ count: 2 });
  expect(await purge({ ids: [] })).toMatchObject({ count: 0 });
  expect(await purge({ ids: [messages[2].id] })).toMatchObject({ count: 1 });
  expect(await queue.contents()).toEqual(['0', '1', '3', 'later']);
  expect(await purge({})).toMatchObject({
    count: 3,
    skipped: [{ reason: 'In flight.', count: 1 }],
  });
  await queue.ack(held);
  expect(await queue.stats()).toMatchObject({ depth: 0, discarded: { purged: 6 } });
});

test.for(['purge', 'redrive'])(
  'a blank selector does not mean all to %s',
  async (verb, { bus }) => {
    const queue = await bus.queue();
    await queue.send('payment');
    for (const selector of ['', ' \t\r\n'])
      expect(await refusal(queue.post(verb, { selector }))).toMatchObject({
        code: 'InvalidRequest',
        detail: expect.stringContaining('selector: It is blank.'),
      });
    expect(await queue.contents()).toEqual(['payment']);
  },
);

test('purge reaches a message whose lease has lapsed', async ({ backend, bus }) => {
  const queue = await bus.queue({ maintainStrictMessageOrder: true });
  await queue.send(['a', 'b']);
  await queue.receive({ leaseMs: 200 });
  await backend.pass(250);
  expect(await queue.post('purge', {})).toMatchObject({ count: 2, skipped: [] });
});

test('redrive returns each message to its own origin, as it was sent', async ({ bus }) => {
  const orders = await bus.queue({ maxFailedDeliveries: 1 });
  const payments = await bus.queue(
    { maxFailedDeliveries: 1, maintainStrictMessageOrder: true },
    'payments',
  );
  await failAll(orders, numbered(700).map(withNumber));
  await failAll(payments, 'paid');
  const [{ id }] = (await bus.system.browse({ limit: 1 })).messages;
  const redrive = (request) => bus.system.post('redrive', request);

  expect(await redrive({ dryRun: true })).toMatchObject({ count: 701 });
  expect(await redrive({ ids: [id] })).toMatchObject({ count: 1 });
  const [back] = await orders.drain();
  expect([back.id, back.deliveryCount, back.exception, back.properties]).toEqual([
    id,
    1,
    undefined,
    { n: 0 },
  ]);
  expect(await redrive({ selector: 'n < 3' })).toMatchObject({ count: 2 });
  let [count, cursor] = [0];
  do {
    const answer = await redrive({ cursor });
    [count, cursor] = [count + answer.count, answer.cursor];
  } while (cursor);
  expect(count).toBe(698);
  expect(bodies(await orders.drain())).toEqual(numbered(699, 1));
  expect(bodies(await payments.drain())).toEqual(['paid']);
});

test('redrive fills what room an origin has, and says why the rest stayed', async ({
  bus,
  connect,
}) => {
  const full = await bus.queue({ maxFailedDeliveries: 1 }, 'full');
  const gone = await bus.queue({ maxFailedDeliveries: 1 }, 'gone');
  await failAll(full, numbered(10));
  await failAll(gone, 'orphan');
  await bus.system.send('direct');
  await Promise.all([full.modify({ maxMessages: 3, overflowPolicy: 'discardOld' }), gone.delete()]);
  const { count, skipped } = await connect().queue(bus.system.name).redrive();
  expect(count).toBe(3);
  expect(skipped).toEqual([
    { reason: '"full" is full.', count: 7 },
    { reason: '"gone" no longer exists.', count: 1 },
    { reason: expect.stringContaining('no origin'), count: 1 },
  ]);
  expect(await full.contents()).toEqual(numbered(3));
  expect(await bus.system.stats()).toMatchObject({ depth: 9 });
});
