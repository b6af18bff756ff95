import { expect } from 'vitest';
import { bodies, busApi, httpApi, numbered } from '../support/api.js';
import { A_WHILE, comesToHold, eventually, refusal } from '../support/behaviour.js';
import { test } from '../support/users.js';

const comesToDiscard = (queue, discarded) =>
  eventually(async () => expect((await queue.stats()).discarded).toEqual(discarded));

test('a publication that nothing wanted is counted', async ({ bus }) => {
  const space = await bus.topicSpace();
  await space.subscribe('eu', { topic: 'orders', selector: "region = 'EU'" });
  await space.send([
    { body: 'wanted', topic: 'orders', properties: { region: 'EU' } },
    { body: 'retained', topic: 'prices', retain: true },
    { body: 'other region', topic: 'orders' },
    { body: 'other topic', topic: 'news' },
  ]);
  await comesToDiscard(space, { noSubscribers: 2 });
});

test("a copy that its subscription's owner may not read is counted", async ({ bus, user }) => {
  const space = await bus.topicSpace();
  const ann = await user([
    ['receiver', 'events'],
    ['receiver', 'events', { topic: 'sport' }],
  ]);
  const all = await ann.at('events').subscribe('all');
  await space.send(['sport', 'pay'].map((topic) => ({ body: topic, topic })));
  await comesToHold(all, ['sport']);
  await comesToDiscard(all, { forbidden: 1 });
});

test('a full rejectIncoming subscription refuses a path, a bridge and a link as it does a publisher', async ({
  bus,
  otherBus,
}) => {
  const space = await bus.topicSpace();
  const full = await space.subscribe('full', { maxMessages: 2, overflowPolicy: 'rejectIncoming' });
  const [intake, source] = [await bus.queue({}, 'intake'), await bus.queue({}, 'source')];
  await bus.part('bridges', 'b', { source: 'source', target: 'events' });
  await otherBus.part('links', bus.name, {});
  const foreign = await otherBus.queue({ type: 'foreign', targetBus: bus.name }, 'events');
  await space.send('direct');
  await comesToHold(full, ['direct']);
  await intake.send(['fits', 'by path'].map((body) => ({ body, forwardRoutingPath: ['events'] })));
  await comesToHold(full, ['direct', 'fits']);
  await source.send('by bridge');
  await foreign.send('by link');
  const dead = await comesToHold(bus.system, ['by path', 'by bridge', 'by link']);
  expect(new Set(dead.map(({ exception }) => exception.code))).toEqual(
    new Set(['DestinationFull']),
  );
  expect(await bus.system.post('redrive', {})).toMatchObject({ count: 0, skipped: [{ count: 3 }] });
  expect((await full.stats()).discarded).toEqual({});
});

test.for(['default', 'rejectIncoming', 'discardOld'])(
  'what has expired takes no room under %s, on a subscription or at the end of a path',
  async (overflowPolicy, { backend, bus }) => {
    const limits = { maxMessages: 2, overflowPolicy };
    const space = await bus.topicSpace();
    const [subscription, end] = [
      await space.subscribe('s', limits),
      await bus.queue(limits, 'end'),
    ];
    const intake = await bus.queue({ defaultForwardRoutingPath: ['end'] }, 'intake');
    for (const entrance of [space, intake])
      await entrance.send(['old', { body: 'brief', timeToLiveMs: A_WHILE }]);
    await comesToHold(subscription, ['old', 'brief']);
    await backend.pass(A_WHILE);
    for (const entrance of [space, intake]) await entrance.send('new');
    for (const queue of [subscription, end]) {
      await comesToHold(queue, ['old', 'new']);
      await comesToDiscard(queue, { expired: 1 });
    }
  },
);

test('a repeated key evicts nothing behind a bridge', async ({ bus }) => {
  const orders = await bus.queue();
  const recent = await bus.queue({ maxMessages: 12, overflowPolicy: 'discardOld' }, 'recent');
  await bus.part('bridges', 'b', { source: 'orders', target: 'recent' });
  for (const body of numbered(12)) await orders.send(body);
  const send = () => orders.send(numbered(10, 12), {}, { 'idempotency-key': 'k' });
  const first = await send();
  // Evicting ten chunks takes a commit of its own, ahead of the sender's.
  for (const body of numbered(12, 22)) await orders.send(body);
  expect(await send()).toEqual(first);
  expect(await recent.contents()).toEqual(numbered(12, 22));
});

test('a key outlasts a cut-over, but not the queue that it was stored on', async ({ bus }) => {
  const [blue, green] = [await bus.queue({}, 'blue'), await bus.queue({}, 'green')];
  const alias = await bus.alias('orders', 'blue');
  const send = () => alias.send('x', {}, { 'idempotency-key': 'k' });
  const transact = () =>
    bus.transact(
      {
        send: ['blue', 'green'].map((destination) => ({
          destination,
          messages: [{ body: 'both' }],
        })),
      },
      { 'idempotency-key': 't' },
    );
  await send();
  await alias.modify({ target: 'green' });
  await send();
  await transact();
  expect([await blue.contents(), await green.contents()]).toEqual([['x', 'both'], ['both']]);

  await blue.delete('?messages=discard');
  await bus.queue({}, 'blue');
  await alias.modify({ target: 'blue' });
  expect(await send()).toEqual(await send());
  expect((await refusal(transact())).detail).toContain('created again');
  expect([await blue.contents(), await green.contents()]).toEqual([['x'], ['both']]);
});

test('a busy group does not starve the others of a consumer with a selector', async ({ bus }) => {
  const queue = await bus.queue({ maintainStrictMessageOrder: true, orderScope: 'group' });
  const groups = ['a', 'b', 'c'];
  await queue.send(
    groups.flatMap((groupId) => numbered(40).map(() => ({ body: groupId, groupId }))),
  );
  const served = new Set();
  for (let round = 0; round < 40 && served.size < groups.length; round++)
    served.add(bodies(await queue.receive({ selector: 'TRUE', autoAck: true }))[0]);
  expect([...served].sort()).toEqual(groups);
});

test('after strict order is turned on, a message in its redelivery delay still goes first', async ({
  backend,
  bus,
}) => {
  const queue = await bus.queue({ redeliveryDelayMs: 2 * A_WHILE });
  await queue.send(['1', { body: 'next year', delayMs: 360 * 86_400_000 }]);
  await queue.nack(await queue.receive());
  await queue.modify({ maintainStrictMessageOrder: true });
  await queue.send('2');
  expect(await queue.receive()).toEqual([]);
  await backend.pass(2 * A_WHILE);
  expect(bodies(await queue.drain())).toEqual(['1', '2']);
});

test('an older retained publication does not replace a newer one when its engine starts', async ({
  bus,
}) => {
  await bus.engines('east');
  const space = await bus.topicSpace();
  const price = (body) => space.send({ body, topic: 'price', retain: true });
  for (const engine of ['east', 'main']) await bus.engine(engine, 'stop');
  await price('old');
  await bus.engine('east', 'start');
  await price('new');
  await comesToHold(space, ['old']);
  const early = await space.subscribe('early', { engines: ['east'] });
  await bus.engine('main', 'start');
  await comesToDiscard(space, { noSubscribers: 1 });
  for (const subscription of [early, await space.subscribe('late')])
    await comesToHold(subscription, ['new']);
});

test('a pause does not delete what is temporary', async ({ backend, bus }) => {
  const terms = { consumerTimeoutMs: A_WHILE, receiveAllowed: false };
  const space = await bus.topicSpace(terms);
  const both = [
    await space.subscribe('s', { durable: false }),
    await bus.queue({ ...terms, temporary: true }),
  ];
  for (const entrance of [space, both[1]]) await entrance.send('x');
  await backend.pass(1.5 * A_WHILE);
  await backend.sweep();
  for (const queue of both) await comesToHold(queue, ['x']);
});

test("a user who is created again does not inherit its predecessor's keys", async ({
  api,
  backend,
  bus,
}) => {
  const orders = await bus.queue();
  const path = `/v1/users/${bus.name}`;
  for (const body of ['first user', 'second user']) {
    await api.call('PUT', path, { groups: ['_SYSTEM.Administrators'] });
    const { key } = await api.call('POST', `${path}/keys`);
    await busApi(httpApi({ url: backend.url, apiKey: key }), bus.name)
      .at('orders')
      .send(body, {}, { 'idempotency-key': 'k' });
    await api.call('DELETE', path);
  }
  expect(await orders.contents()).toEqual(['first user', 'second user']);
});

test('a key outlasts the link that its message crossed', async ({ api, bus, otherBus }) => {
  const far = await otherBus.queue();
  await bus.part('links', otherBus.name, {});
  const near = await bus.queue({ type: 'foreign', targetBus: otherBus.name });
  const send = () => near.send('x', {}, { 'idempotency-key': 'pay' });
  const first = await send();
  await comesToHold(far, ['x']);
  await api.call('DELETE', `${bus.path}/links/${otherBus.name}`);
  await bus.part('links', otherBus.name, {});
  expect(await send()).toEqual(first);
});
