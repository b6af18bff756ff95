import { expect } from 'vitest';
import { bodies, numbered } from '../support/api.js';
import { comesToHold, eventually, refusal, test } from '../support/behaviour.js';

const queues = (bus, ...names) => Promise.all(names.map((name) => bus.queue({}, name)));

test('a message passes through its forward path, and is stored only at the end', async ({
  bus,
}) => {
  const [a, c, d] = await queues(bus, 'a', 'c', 'd');
  const b = await bus.queue({ defaultForwardRoutingPath: ['d'] }, 'b');
  const { messages } = await a.send([
    { body: 'through', forwardRoutingPath: ['b', { bus: bus.name, destination: 'c' }] },
    'stays',
    { body: 'by default', forwardRoutingPath: ['b'] },
  ]);
  const stored = await Promise.all([c, a, d].map((queue) => queue.drain()));
  expect(stored.flat()).toMatchObject(
    ['through', 'stays', 'by default'].map((body, index) => ({ body, ...messages[index] })),
  );
  expect([stored[0][0].forwardRoutingPath, await b.contents()]).toEqual([undefined, []]);
});

test('a path can end on a topic space, but not go on from one', async ({ bus }) => {
  const [queue] = await queues(bus, 'orders');
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('eu', { topic: 'eu' });
  await queue.send([
    { body: 'published', topic: 'eu', forwardRoutingPath: ['events'] },
    { body: 'too far', forwardRoutingPath: ['events', 'orders'] },
  ]);
  await comesToHold(subscription, ['published']);
  expect(await bus.system.drain()).toMatchObject([{ body: 'too far', exception: { reason: 37 } }]);
  expect(
    (await refusal(space.send({ body: 'x', forwardRoutingPath: ['orders'] }))).detail,
  ).toContain('must end there');
  expect((await refusal(space.modify({ defaultForwardRoutingPath: ['orders'] }))).detail).toContain(
    'does not have',
  );
});

test("a bad hop goes to the previous hop's exception destination, and a redrive sends it on", async ({
  bus,
}) => {
  const [failed, end] = await queues(bus, 'failed', 'end');
  const queue = await bus.queue({ exceptionDestination: 'failed' });
  await bus.queue({ sendAllowed: false }, 'closed');
  await (await bus.queue({ maxMessages: 1 }, 'full')).send('first');
  const reasons = { missing: 37, closed: 17, full: 25 };
  for (const hop of Object.keys(reasons))
    await queue.send({ body: hop, forwardRoutingPath: hop === 'missing' ? [hop, 'end'] : [hop] });
  await queue.send({ body: 'far', forwardRoutingPath: [{ bus: 'paris', destination: 'x' }] });
  expect((await failed.browse()).messages.map(({ exception }) => exception)).toMatchObject([
    ...Object.entries(reasons).map(([destination, reason]) => ({ destination, reason })),
    { bus: 'paris', destination: 'x', reason: 38 },
  ]);
  await bus.queue({}, 'missing');
  expect(await failed.post('redrive', {})).toMatchObject({ count: 1 });
  expect([await end.contents(), await failed.contents()]).toEqual([
    ['missing'],
    ['closed', 'full', 'far'],
  ]);
});

test('replyDestination joins a reverse path that is not empty, and a reply walks it from its end', async ({
  bus,
  connect,
}) => {
  const [replies] = await queues(bus, 'replies');
  await bus.part('mediations', 'stamp', {
    handlers: [{ type: 'setProperties', properties: { stamped: true } }],
  });
  await bus.queue({ mediation: 'stamp' }, 'return');
  const queue = await bus.queue({ replyDestination: 'return' });
  const space = await bus.topicSpace({ replyDestination: 'audit', replyDestinationBus: 'paris' });
  const subscription = await space.subscribe('all');
  for (const one of [queue, space]) await one.send([{ body: 'asks', replyTo: 'replies' }, 'tells']);
  const [asks, tells] = await connect().queue('orders').receive({ max: 2 });
  expect([asks.reverseRoutingPath, asks.replyTo, tells.reverseRoutingPath]).toEqual([
    ['replies', 'return'],
    undefined,
    undefined,
  ]);
  await asks.reply('answer');
  await expect(tells.reply('answer')).rejects.toThrow('no replyTo');
  expect(await comesToHold(replies, ['answer'])).toMatchObject([
    { correlationId: asks.id, properties: { stamped: true } },
  ]);
  const [published] = await comesToHold(subscription, ['asks', 'tells']);
  expect(published.reverseRoutingPath).toEqual(['replies', { bus: 'paris', destination: 'audit' }]);
});

test('a message that would circle through paths, bridges and mediations ends at the hop limit', async ({
  bus,
}) => {
  const [failed] = await queues(bus, 'failed');
  const settings = { exceptionDestination: 'failed' };
  await bus.part('mediations', 'back', { handlers: [{ type: 'reroute', to: ['entry'] }] });
  const entry = await bus.queue({ ...settings, defaultForwardRoutingPath: ['events'] }, 'entry');
  await bus.topicSpace(settings);
  await bus.queue({ ...settings, mediation: 'back' }, 'mediated');
  await bus.part('bridges', 'round', { source: 'events', target: 'mediated' });
  const { messages } = await entry.send('dizzy');
  await eventually(async () =>
    expect((await failed.browse()).messages).toMatchObject([
      { ...messages[0], exception: { reason: 43, code: 'HopLimitReached' } },
    ]),
  );
  expect(await bus.at('mediated').stats()).toMatchObject({
    depth: 0,
    mediationPoints: [{ depth: 0 }],
  });
});

test('default paths that lead round end there too, in the one commit', async ({ bus }) => {
  const ping = await bus.queue({ defaultForwardRoutingPath: ['pong'] }, 'ping');
  await bus.queue({ defaultForwardRoutingPath: ['ping'] }, 'pong');
  await ping.send(numbered(3));
  const ended = await bus.system.drain();
  expect([bodies(ended), ended[0].exception.reason]).toEqual([numbered(3), 43]);
  expect(
    (await refusal(ping.send({ body: 'x', forwardRoutingPath: numbered(21) }))).detail,
  ).toContain('at most 20 hops');
});

test('a route too branched for any commit does not hold up the fan-out', async ({ bus }) => {
  const space = await bus.topicSpace();
  await queues(bus, 'hub');
  await bus.queue({ defaultForwardRoutingPath: ['hub'] }, 'spoke');
  await Promise.all(
    ['a', 'b', 'c'].map((name) => bus.part('bridges', name, { source: 'hub', target: 'spoke' })),
  );
  await space.subscribe('branched', { deliverTo: 'spoke' });
  const plain = await space.subscribe('plain');
  await space.send('published');
  await comesToHold(plain, ['published']);
  expect(await bus.system.drain()).toMatchObject([
    { exception: { code: 'TooLarge', destination: 'spoke' } },
  ]);
});
