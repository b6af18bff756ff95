import { expect } from 'vitest';
import { bodies, numbered } from '../support/api.js';
import { afterSweep, refusal, test } from '../support/behaviour.js';

const onThree = async (bus, settings) =>
  bus.queue({ engines: await bus.engines('b', 'c'), ...settings });

test('sends are balanced, a producer keeps to one point, and a receive gathers', async ({
  bus,
}) => {
  const queue = await onThree(bus);
  for (const body of numbered(24)) await queue.send(body);
  expect(Math.min(...Object.values(await queue.depths()))).toBeGreaterThan(0);
  expect((await queue.browse()).messages).toHaveLength(24);
  const gathered = await queue.receive({ max: 100 });
  expect(bodies(gathered).sort((a, b) => a - b)).toEqual(numbered(24));
  await queue.ack(gathered);
  for (const body of numbered(6)) await queue.send(body, { producer: 'till-7' });
  expect(Object.values(await queue.depths()).sort()).toEqual([0, 0, 6]);
  expect(bodies(await queue.drain({ max: 2 }))).toEqual(numbered(6));
});

test('priority holds across points, and a request can narrow them', async ({ bus }) => {
  const queue = await onThree(bus);
  const send = (engine, ...priorities) =>
    queue.send(
      priorities.map((priority) => ({
        body: String(priority),
        priority,
        properties: { priority },
      })),
      { engine },
    );
  const fill = () => Promise.all([send('main', 9, 4), send('b', 6, 2), send('c', 5, 0)]);
  await fill();
  expect(bodies(await queue.drain())).toEqual(['9', '6', '5', '4', '2', '0']);
  await fill();
  expect(bodies(await queue.drain({ queuePoint: 'orders@b' }))).toEqual(['6', '2']);
  expect(bodies(await queue.drain({ selector: 'priority = 0 OR priority = 9' })).sort()).toEqual([
    '0',
    '9',
  ]);
  expect(await queue.post('purge', { queuePoint: 'orders@c' })).toMatchObject({ count: 1 });
  expect(bodies(await queue.drain({ engine: 'c' }))).toEqual(['4']);
  expect(await refusal(queue.receive({ queuePoint: 'b' }))).toMatchObject({
    code: 'PointNotFound',
  });
});

test('a closed point redirects, and with none open the bus holds until one is', async ({ bus }) => {
  const queue = await bus.queue({ engines: await bus.engines('b') });
  await queue.send('before', { engine: 'main' });
  await queue.gate('main', false);
  await queue.send('redirected', { engine: 'main' });
  expect(await queue.depths()).toEqual({ 'orders@main': 1, 'orders@b': 1 });
  expect(await queue.gate('b', false)).toMatchObject({
    name: 'orders@b',
    sendAllowed: false,
    state: 'started',
  });
  await queue.send('held', { engine: 'main' });
  expect(bodies(await queue.drain()).sort()).toEqual(['before', 'redirected']);
  expect(await queue.stats()).toMatchObject({ depth: 1 });
  await queue.gate('b', true);
  expect(bodies(await queue.drain())).toEqual(['held']);
});

test("a sole closed point refuses a sender on its own engine, and holds others' messages in order", async ({
  bus,
}) => {
  const queue = await bus.queue({ maintainStrictMessageOrder: true });
  await queue.send('1');
  await queue.gate('main', false);
  expect(await refusal(queue.send('x', { engine: 'main' }))).toMatchObject({
    code: 'SendNotAllowed',
  });
  await queue.send('2');
  await queue.gate('main', true);
  await queue.send('3', { engine: 'main' });
  expect(bodies(await queue.drain())).toEqual(['1', '2', '3']);
});

test('a full point passes a send to another, and the last refuses', async ({ bus }) => {
  const queue = await onThree(bus, { maxMessages: 1 });
  for (const body of numbered(3)) await queue.send(body, { engine: 'b' });
  expect(Object.values(await queue.depths())).toEqual([1, 1, 1]);
  expect(await refusal(queue.send('3'))).toMatchObject({ code: 'DestinationFull' });
});

test('points come and go while traffic flows, and nothing is lost', async ({ backend, bus }) => {
  await bus.engines('b', 'c');
  const queue = await bus.queue();
  await queue.send('purged');
  await queue.post('purge', {});
  let sent = 0;
  let isFlowing = true;
  const received = [];
  const traffic = (async () => {
    while (isFlowing) {
      await queue.send([String(sent++), String(sent++)]);
      received.push(...(await queue.receive({ autoAck: true })));
    }
  })();
  await queue.modify({ engines: ['main', 'b', 'c'] });
  await queue.modify({ engines: ['c'] });
  isFlowing = false;
  await traffic;
  received.push(...(await queue.drain()));
  expect(bodies(received).sort((a, b) => a - b)).toEqual(numbered(sent));
  await backend.pass(5000);
  await afterSweep(backend, async () =>
    expect(await queue.points()).toMatchObject([{ name: 'orders@c' }]),
  );
  expect((await queue.stats()).discarded).toEqual({ purged: 1 });
});

test('a strict queue has one point, and keeps its order when that moves', async ({ bus }) => {
  const queue = await onThree(bus, { maintainStrictMessageOrder: true });
  expect(await queue.points()).toMatchObject([{ name: 'orders@main' }]);
  await queue.send(['1', '2']);
  await queue.modify({ engines: ['c'] });
  await queue.send('3');
  expect(await queue.points()).toMatchObject([
    { state: 'draining' },
    { name: 'orders@c', state: 'started' },
  ]);
  const held = await queue.receive({ max: 10 });
  expect([bodies(held), await queue.receive()]).toEqual([['1', '2'], []]);
  await queue.nack(held[0]);
  expect(bodies(await queue.drain())).toEqual(['1', '2', '3']);
});

test('exclusiveness is for each point, and a consumer holds all that it reads', async ({ bus }) => {
  const queue = await bus.queue({ engines: await bus.engines('b'), receiveExclusive: true });
  for (const engine of ['main', 'b']) await queue.send(engine, { engine });
  await queue.release(await queue.receive({ consumer: 'one', queuePoint: 'orders@b' }));
  expect(await refusal(queue.receive({ consumer: 'both' }))).toMatchObject({
    code: 'ExclusiveConsumerAttached',
  });
  await queue.release(await queue.receive({ consumer: 'two', queuePoint: 'orders@main' }));
  for (const consumer of ['one', 'two']) await queue.detach(consumer);
  const all = await queue.receive({ consumer: 'both', max: 10 });
  expect(await refusal(queue.receive({ consumer: 'one', queuePoint: 'orders@b' }))).toMatchObject({
    status: 409,
  });
  await queue.ack(all);
  expect([all.length, (await queue.stats()).depth]).toEqual([2, 0]);
});
