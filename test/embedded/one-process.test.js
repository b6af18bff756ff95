import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { reliabilities } from '../../shared/api/values/reliability.ts';
import { bodies } from '../support/api.js';
import { afterSweep, test } from '../support/behaviour.js';

test('a restart discards the three nonpersistent levels, and counts them', async ({
  backend,
  bus,
}) => {
  const queue = await bus.queue();
  await queue.send(reliabilities.map((reliability) => ({ body: reliability, reliability })));
  await backend.restart();
  expect(await queue.contents()).toEqual(['RELIABLE_PERSISTENT', 'ASSURED_PERSISTENT']);
  await afterSweep(backend, async () =>
    expect((await queue.stats()).discarded).toEqual({ engineStopped: 3 }),
  );
  expect(bodies(await queue.drain())).toEqual(['RELIABLE_PERSISTENT', 'ASSURED_PERSISTENT']);
});

test.for([
  [false, 1],
  [true, 2],
])(
  'with persistRedeliveryCount %s, delivery %i follows a restart',
  async ([persistRedeliveryCount, deliveryCount], { backend, bus }) => {
    const queue = await bus.queue({ persistRedeliveryCount });
    await queue.send(['at once', 'delayed']);
    const [first, second] = await queue.receive({ max: 2 });
    await queue.nack(first);
    await queue.nack(second, { delayMs: 5000 });
    await backend.restart();
    await backend.pass(5000);
    expect(await queue.drain()).toMatchObject([{ deliveryCount }, { deliveryCount }]);
  },
);

test('a lease and a strict order both survive a restart', async ({ backend, bus }) => {
  const queue = await bus.queue({ maintainStrictMessageOrder: true, orderScope: 'group' });
  await queue.send(['a1', 'a2'].map((body) => ({ body, groupId: 'a' })));
  const held = await queue.receive();
  await queue.send({ body: 'b1', groupId: 'b' });
  await backend.restart();
  expect(bodies(await queue.drain())).toEqual(['b1']);
  await queue.ack(held);
  expect(bodies(await queue.drain())).toEqual(['a2']);
});

test('waiting consumers get messages exactly in turn', async ({ bus }) => {
  const queue = await bus.queue();
  const polls = [];
  const join = async () => {
    polls.push(queue.receive({ waitMs: 20_000 }));
    await setTimeout(50);
  };
  for (let count = 0; count < 3; count++) await join();
  for (const [index, body] of ['a', 'b', 'c', 'd', 'e'].entries()) {
    await queue.send(body);
    expect(bodies(await polls[index])).toEqual([body]);
    if (polls.length < 5) await join();
  }
});

test('a poll whose caller has hung up takes nothing', async ({ backend, bus }) => {
  const queue = await bus.queue();
  const headers = { authorization: `Bearer ${backend.apiKey}` };
  const poll = {
    method: 'POST',
    headers,
    body: '{"waitMs": 20000}',
    signal: AbortSignal.timeout(200),
  };
  await expect(fetch(`${backend.url}${queue.path}/receive`, poll)).rejects.toThrow();
  await setTimeout(100);
  await queue.send('a');
  await setTimeout(100);
  expect(await queue.receive()).toMatchObject([{ deliveryCount: 1 }]);
});

test('an idempotency key lasts 24 hours', async ({ backend, bus }) => {
  const queue = await bus.queue();
  for (const ms of [0, 86_390_000, 20_000]) {
    await backend.pass(ms);
    await queue.send('a', {}, { 'idempotency-key': 'k' });
  }
  expect(await queue.contents()).toEqual(['a', 'a']);
});

test('consume rides out a restart', async ({ backend, bus, connect }) => {
  await bus.queue();
  const queue = connect().queue('orders');
  const loop = queue.consume();
  const next = loop.next();
  await setTimeout(100);
  let sent;
  await backend.restart(async () => {
    sent = queue.send('after');
    await setTimeout(200);
  });
  expect((await next).value).toMatchObject({ id: (await sent).id });
  await loop.return();
});
