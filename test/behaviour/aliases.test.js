import { expect } from 'vitest';
import { bodies, numbered } from '../support/api.js';
import { comesToHold, refusal, test } from '../support/behaviour.js';

test('an alias inherits or overrides, the first along a chain wins, and so does a closed gate', async ({
  bus,
}) => {
  const queue = await bus.queue({ defaultPriority: 2, reliability: 'RELIABLE_PERSISTENT' });
  const inner = await bus.alias('inner', 'orders', { defaultPriority: 5, receiveAllowed: true });
  const outer = await bus.alias('outer', 'inner', { defaultPriority: 8, receiveAllowed: false });
  for (const one of [queue, inner, outer]) await one.send(one.name);
  expect(await refusal(outer.receive())).toMatchObject({ code: 'ReceiveNotAllowed' });
  expect(await inner.drain()).toMatchObject([
    { body: 'outer', priority: 8, reliability: 'RELIABLE_PERSISTENT' },
    { body: 'inner', priority: 5 },
    { body: 'orders', priority: 2 },
  ]);
  const view = await inner.show();
  expect([view.reliability, view.effective.reliability]).toEqual([
    undefined,
    'RELIABLE_PERSISTENT',
  ]);
  expect(await bus.queue(view, 'inner').then((one) => one.show())).toEqual(view);
  await queue.modify({ receiveAllowed: false, sendAllowed: false });
  expect(await refusal(inner.receive())).toMatchObject({ code: 'ReceiveNotAllowed' });
  expect(await refusal(inner.send('x'))).toMatchObject({ code: 'SendNotAllowed' });
});

test('loops, missing targets and settings of the wrong type are refused', async ({ bus }) => {
  const queue = await bus.queue();
  await bus.topicSpace();
  const first = await bus.alias('first', 'orders');
  await bus.alias('second', 'first');
  const mistakes = [
    [() => first.modify({ target: 'second' }), 'loop'],
    [() => bus.alias('self', 'self'), 'no destination named "self"'],
    [() => bus.alias('typo', 'ordres'), 'Did you mean "orders"?'],
    [() => bus.alias('empty'), 'target: An alias needs one'],
    [() => bus.alias('far', 'orders', { targetBus: 'paris' }), 'no link to a bus named "paris"'],
    [() => first.modify({ maxFailedDeliveries: 2 }), 'maxFailedDeliveries: An alias does not have'],
    [() => queue.modify({ target: 'first' }), 'target: A queue does not have'],
    [() => first.modify({ queuePoints: ['orders@east'] }), 'no point named "orders@east"'],
    [
      () => bus.alias('news', 'events', { queuePoints: ['events@main'] }),
      'Only an alias of a queue',
    ],
    [() => queue.modify({ exceptionDestination: 'second' }), 'cannot be its own'],
  ];
  for (const [attempt, cause] of mistakes)
    expect((await refusal(attempt())).detail).toContain(cause);
  await queue.delete();
  expect((await refusal(first.send('x'))).detail).toContain(
    'The target of "first" no longer exists',
  );
});

test('an alias is repointed live, and what was in flight can still be settled', async ({ bus }) => {
  const [blue, green] = [await bus.queue({}, 'blue'), await bus.queue({}, 'green')];
  const alias = await bus.alias('orders', 'blue');
  await alias.send(['acknowledged', 'committed', 'left']);
  const [first, second] = await alias.receive({ max: 2 });
  await alias.modify({ target: 'green' });
  await alias.send('new');
  expect(await refusal((await bus.alias('other', 'blue')).ack(first))).toMatchObject({
    status: 400,
  });
  await alias.ack(first);
  await bus.transact({ ack: [{ destination: 'orders', receipts: [second.receipt] }] });
  expect([await blue.contents(), await green.contents()]).toEqual([['left'], ['new']]);
  await alias.delete();
  expect(await green.contents()).toEqual(['new']);
});

test('an alias of a topic space publishes and subscribes', async ({ bus }) => {
  const space = await bus.topicSpace();
  const alias = await bus.alias('news', 'events', { defaultPriority: 7 });
  const subscription = await alias.subscribe('all');
  await alias.send({ topic: 'a/b', body: 'published' });
  await comesToHold(subscription, ['published']);
  expect(await subscription.drain()).toMatchObject([{ topic: 'a/b', priority: 7 }]);
  expect(await (await space.subscribe('all')).stats()).toMatchObject({ depth: 0 });
});

test('a list of points scopes sending and receiving, and its flag removes the scope', async ({
  bus,
}) => {
  const queue = await bus.queue({ engines: await bus.engines('b') });
  const alias = await bus.alias('scoped', 'orders', { queuePoints: ['orders@b'] });
  expect(await alias.show()).toMatchObject({ useAllQueuePoints: false });
  await alias.send('scoped', { engine: 'main' });
  await queue.send('other', { engine: 'main' });
  expect(bodies(await alias.drain())).toEqual(['scoped']);
  expect(await alias.modify({ useAllQueuePoints: true })).toMatchObject({ queuePoints: [] });
  expect(await alias.contents()).toEqual(['other']);
  await alias.modify({ queuePoints: ['orders@b'] });
  await queue.modify({ engines: ['main'] });
  expect(await refusal(alias.send('x'))).toMatchObject({ code: 'SendNotAllowed' });
  expect(await alias.modify({ queuePoints: [] })).toMatchObject({ useAllQueuePoints: true });
});

test("requesters who reconnect find every one of their replies, and nobody else's", async ({
  bus,
  connect,
}) => {
  const engines = await bus.engines('b', 'c');
  const replies = await bus.queue({ engines }, 'replies');
  await bus.queue({ engines }, 'requests');
  for (const engine of engines) {
    await bus.alias(`replies.${engine}`, 'replies', { queuePoints: [`replies@${engine}`] });
    const requester = connect({ engine });
    await requester
      .queue('requests')
      .sendBatch(numbered(5).map((n) => ({ body: engine + n, replyTo: `replies.${engine}` })));
    await requester.close();
  }
  for (const request of await connect({ engine: 'b' }).queue('requests').receive({ max: 100 })) {
    await request.reply(`re ${request.body}`, { acknowledge: true });
  }
  expect(Object.values(await replies.depths())).toEqual([5, 5, 5]);
  for (const [index, engine] of engines.entries()) {
    const elsewhere = connect({ engine: engines.at(index - 1) });
    const found = await elsewhere.queue(`replies.${engine}`).receive({ max: 100 });
    expect(bodies(found)).toEqual(numbered(5).map((n) => `re ${engine}${n}`));
  }
});

test.for([
  ['useAllQueuePoints', 'queuePoints'],
  ['useAllMediationPoints', 'mediationPoints'],
])('%s can be false only with a list', async ([flag, list], { api, bus }) => {
  await bus.part('mediations', 'm', { handlers: [] });
  await bus.queue({ mediation: 'm' });
  const alias = await bus.alias('scoped', 'orders');
  const put = (view) => api.call('PUT', alias.path, view);
  const refused = { code: 'InvalidRequest', detail: expect.stringContaining(`set ${list} to`) };
  expect(await refusal(alias.modify({ [flag]: false }))).toMatchObject(refused);
  expect(await refusal(put({ ...(await alias.show()), [flag]: false }))).toMatchObject(refused);

  const scope = { [flag]: false, [list]: ['orders@main'] };
  expect(await alias.modify(scope)).toMatchObject(scope);
  expect(await alias.modify({ [flag]: false })).toMatchObject(scope);
  const view = await alias.show();
  expect(await put(view)).toMatchObject(scope);
  expect(await put({ ...view, [list]: [] })).toMatchObject({ [flag]: true, [list]: [] });
});
