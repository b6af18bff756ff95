import { setTimeout } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { numbered, SYSTEM } from '../support/api.js';
import { comesToHold, eventually, refusal, rig, test } from '../support/behaviour.js';

/** A promise, and the function that resolves it. */
function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

const isEmptied = (queue) =>
  eventually(async () => expect(await queue.stats()).toMatchObject({ depth: 0 }));

test('a return acknowledges, and a throw nacks with its reason and is reported', async ({
  bus,
  connect,
  onTestFinished,
}) => {
  const queue = await bus.queue({ maxFailedDeliveries: 2 });
  await queue.send(['good', 'bad', 'odd']);
  const log = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const client = connect();
  const processing = client.queue('orders').process(({ body }) => {
    if (body === 'bad') throw new Error(`declined ${'😀'.repeat(2000)}`);
    if (body === 'odd') return Promise.reject(Object.create(null));
  });
  const [bad] = await comesToHold(bus.at(SYSTEM), ['bad', 'odd']);
  await client.close();
  await processing;
  expect(bad.exception).toMatchObject({
    failedDeliveries: 2,
    detail: expect.stringContaining('Error: declined'),
  });
  expect(await queue.contents()).toEqual([]);
  expect(log.mock.calls.filter(([text]) => text.includes(bad.id))).toHaveLength(2);
});

test('it runs as many at once as it may, fetches no more, and finishes them on closing', async ({
  bus,
  connect,
}) => {
  const queue = await bus.queue();
  await queue.send(numbered(5));
  const [client, work, begun] = [connect(), gate(), []];
  const processing = client.queue('orders').process(
    async ({ body }) => {
      begun.push(body);
      await work.opened;
    },
    { concurrency: 3 },
  );
  await eventually(() => expect(begun).toEqual(numbered(3)));
  expect(await queue.stats()).toMatchObject({ inFlight: 3 });
  const closed = client.close();
  work.open();
  await Promise.all([closed, processing]);
  expect(await queue.drain()).toMatchObject([
    { body: '3', deliveryCount: 1 },
    { body: '4', deliveryCount: 1 },
  ]);
});

test('it keeps the lease of a slow message, on a subscription too', async ({ bus, connect }) => {
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('audit');
  const client = connect();
  await client.topicSpace('events').publish('a', 'slow');
  const [leaseMs, counts] = [rig ? 6000 : 1200, []];
  await client
    .topicSpace('events')
    .subscription('audit')
    .process(
      async ({ deliveryCount }) => {
        counts.push(deliveryCount);
        await setTimeout(1.5 * leaseMs);
        await client.close();
      },
      { leaseMs, concurrency: 2 },
    );
  expect(counts).toEqual([1]);
  expect(await subscription.stats()).toMatchObject({ depth: 0 });
});

test('under strict order groups run side by side, each in order through a failure', async ({
  bus,
  connect,
}) => {
  const queue = await bus.queue({ maintainStrictMessageOrder: true, orderScope: 'group' });
  for (const groupId of ['a', 'b'])
    await queue.send(numbered(3).map((body) => ({ body, groupId })));
  const [seen, both] = [{ a: [], b: [] }, gate()];
  void connect()
    .queue('orders')
    .process(
      async ({ groupId, body, deliveryCount }) => {
        seen[groupId].push(`${body}/${deliveryCount}`);
        if (seen.a.length > 0 && seen.b.length > 0) both.open();
        await both.opened;
        if (groupId + body === 'a1' && deliveryCount === 1) throw new Error('Not yet.');
        seen[groupId].push('done');
      },
      { concurrency: 8, onError() {} },
    );
  await isEmptied(queue);
  expect(seen).toEqual({
    a: ['0/1', 'done', '1/1', '1/2', 'done', '2/1', 'done'],
    b: ['0/1', 'done', '1/1', 'done', '2/1', 'done'],
  });
});

test('what a handler has settled is left as it is', async ({ bus, connect }) => {
  const queue = await bus.queue();
  await bus.queue({}, 'invoices');
  await queue.send(['later', 'invoice']);
  const [client, errors] = [connect(), []];
  await client.queue('orders').process(
    async (message) => {
      if (message.body === 'later') return message.nack({ delayMs: 3_600_000 });
      await client.transaction({
        ack: [message],
        send: [{ destination: 'invoices', messages: ['paid'] }],
      });
      await client.close();
    },
    { onError: (error) => errors.push(error) },
  );
  expect(errors).toEqual([]);
  expect(await queue.stats()).toMatchObject({ depth: 1, delayed: 1 });
});

test('it ends at a refusal, at a throw from onError, and at a wrong concurrency', async ({
  bus,
  connect,
}) => {
  const queue = await bus.queue();
  await queue.send(['a', 'b']);
  const client = connect();
  const fail = (error) => Promise.reject(error);
  expect(await refusal(client.queue('ordres').process(fail))).toMatchObject({
    code: 'DestinationNotFound',
  });
  await expect(client.queue('orders').process(fail, { concurrency: 0 })).rejects.toThrow(
    'concurrency must be',
  );
  await expect(
    client.queue('orders').process(() => fail(new Error('Stop.')), { onError: fail }),
  ).rejects.toThrow('Stop.');
  expect((await queue.drain()).map(({ deliveryCount }) => deliveryCount)).toEqual([2, 1]);
});

test('a message that has reached its limit beside others is handled with none in hand', async ({
  backend,
  bus,
  connect,
}) => {
  const queue = await bus.queue({ maxFailedDeliveries: 2 });
  await queue.send('suspect');
  await queue.nack(await queue.receive());
  await queue.receive({ busy: true, leaseMs: 500 });
  await backend.pass(500);
  await queue.send({ body: 'slow', priority: 9 });
  const [seen, slow] = [[], gate()];
  void connect()
    .queue('orders')
    .process(
      async ({ body, deliveryCount }) => {
        seen.push(`${body}/${deliveryCount}`);
        if (body === 'slow') await slow.opened;
        seen.push(`${body} done`);
      },
      { concurrency: 4 },
    );
  await eventually(() => expect(seen).toContain('slow/1'));
  await setTimeout(rig ? 3000 : 300);
  expect(await queue.stats()).toMatchObject({ depth: 2, inFlight: 1 });
  slow.open();
  await isEmptied(queue);
  expect(seen).toEqual(['slow/1', 'slow done', 'suspect/3', 'suspect done']);
});

test('the handlers of two loops can both wait for the client to close', async ({
  bus,
  connect,
}) => {
  const queues = [await bus.queue({}, 'a'), await bus.queue({}, 'b')];
  for (const queue of queues) await queue.send('x');
  const [client, both] = [connect(), gate()];
  let begun = 0;
  async function handler() {
    if (++begun === 2) both.open();
    await both.opened;
    await client.close({ drainMs: 600_000 });
  }
  await Promise.all(queues.map(({ name }) => client.queue(name).process(handler)));
  for (const queue of queues) expect(await queue.stats()).toMatchObject({ depth: 0 });
});
