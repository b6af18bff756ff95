import { expect } from 'vitest';
import { bodies, numbered, receipts } from '../support/api.js';
import { A_WHILE, afterSweep, eventually, refusal, test } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { noise } from '../support/random.js';

const on = (topic, body = topic, fields) => ({ topic, body, ...fields });

/** Publishes, and waits until the fan-out has emptied the outbox. */
async function publish(space, ...request) {
  const answer = await space.send(...request);
  await eventually(async () => expect(await space.stats()).toMatchObject({ depth: 0 }));
  return answer;
}

test('each subscription gets its own copy of what it matches, from its creation on', async ({
  bus,
}) => {
  const space = await bus.topicSpace();
  await publish(space, on('sport/golf', 'too early'));
  const [all, sport, urgent] = await Promise.all([
    space.subscribe('all'),
    space.subscribe('sport', { topic: 'sport//.' }),
    space.subscribe('urgent', { topic: '*/*', selector: 'JMSPriority > 5' }),
  ]);
  const { messages } = await publish(space, [
    on('sport/golf'),
    on('news/uk', 'news/uk', { priority: 9 }),
    on('sport'),
  ]);
  expect(bodies(await all.drain())).toEqual(['news/uk', 'sport/golf', 'sport']);
  expect(await sport.drain()).toMatchObject([
    { topic: 'sport/golf', ...messages[0] },
    { topic: 'sport', ...messages[2] },
  ]);
  expect(await urgent.drain()).toMatchObject([{ body: 'news/uk', ...messages[1] }]);
  expect((await space.stats()).points).toEqual([{ name: 'events@main', depth: 0 }]);
});

test('a large publication outlives the subscribers who have finished with it', async ({ bus }) => {
  const space = await bus.topicSpace({ topicSyntax: 'MQ' });
  const subscriptions = await Promise.all(
    ['a', 'b'].map((name) => space.subscribe(name, { topic: 'files/#' })),
  );
  const bodyBase64 = noise(100_000).toString('base64');
  await space.send({ topic: 'files', bodyBase64 });
  for (const subscription of subscriptions) {
    const received = await subscription.receive({ waitMs: 25_000 });
    expect(received).toMatchObject([{ bodyBase64 }]);
    await subscription.ack(received);
  }
});

test('what does not fit a topic space, a subscription or a queue is refused', async ({ bus }) => {
  const space = await bus.topicSpace();
  const queue = await bus.queue();
  const cases = [
    [() => space.send(on('a/*')), 'not a topic in the sib syntax'],
    [() => space.subscribe('s', { topic: 'a*' }), 'not a pattern'],
    [() => space.subscribe('s', { selector: 'a =' }), 'position 4'],
    [() => space.subscribe('s', { deliverTo: 'events' }), 'no queue named'],
    [() => space.subscribe('s', { noLocal: true }), 'noLocal needs'],
    [
      () => space.subscribe('s', { sendAllowed: false }),
      'A subscription cannot have the setting "sendAllowed"',
    ],
    [() => space.receive(), 'Receive from a subscription'],
    [() => space.modify({ topicSyntax: 'ems' }), 'cannot be changed'],
    [() => space.modify({ type: 'queue' }), 'cannot be changed'],
    [() => space.modify({ receiveExclusive: true }), 'does not have this setting'],
    [() => queue.modify({ topicSyntax: 'ems' }), 'does not have this setting'],
    [() => queue.modify({ exceptionDestination: 'events' }), 'not a queue'],
    [() => queue.send(on('a')), 'is a queue'],
    [() => queue.subscribe('s'), 'is a queue'],
  ];
  for (const [attempt, cause] of cases)
    expect(await refusal(attempt())).toMatchObject({
      status: 400,
      detail: expect.stringContaining(cause),
    });
});

test('a subscription counts its own failures, and redrive returns a message to it alone', async ({
  bus,
}) => {
  const space = await bus.topicSpace({ maxFailedDeliveries: 1 });
  const [failing, patient] = await Promise.all([
    space.subscribe('failing'),
    space.subscribe('patient', { maxFailedDeliveries: 2 }),
  ]);
  expect((await failing.show()).sources).toMatchObject({ maxFailedDeliveries: 'topicSpace' });
  await publish(space, on('a'));
  for (const subscription of [failing, patient])
    await subscription.nack(await subscription.receive());
  const { messages } = await bus.system.browse({
    selector: "JMS_IBM_ExceptionProblemSubscription = 'failing'",
  });
  expect(messages).toMatchObject([
    { topic: 'a', exception: { destination: 'events', subscription: 'failing' } },
  ]);
  await bus.system.post('redrive', {});
  expect(await failing.drain()).toMatchObject([{ deliveryCount: 1 }]);
  expect(await patient.drain()).toMatchObject([{ deliveryCount: 2 }]);
});

test('expiry is for each subscription, and a delay for all', async ({ backend, bus }) => {
  const space = await bus.topicSpace({ expirationMs: 100 });
  const [brief, lasting] = await Promise.all([
    space.subscribe('brief'),
    space.subscribe('lasting', { expirationMs: 0 }),
  ]);
  await publish(space, on('a'));
  await space.send(on('later', 'later', { delayMs: A_WHILE }));
  expect(await lasting.contents()).toEqual(['a']);
  await backend.pass(A_WHILE + 1000);
  await afterSweep(backend, async () => expect(await lasting.contents()).toEqual(['a', 'later']));
  expect(await brief.receive()).toEqual([]);
});

test('changing a topic or a selector keeps the backlog, and so does a change of order', async ({
  bus,
}) => {
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('s', { topic: 'a', shared: true });
  await publish(space, on('a'));
  await subscription.modify({ topic: 'b' });
  await space.modify({ maintainStrictMessageOrder: true, orderScope: 'group' });
  await publish(space, [
    on('a', 'unwanted'),
    ...numbered(60).map((body) => on('b', body, { priority: body % 10, groupId: `g${body % 20}` })),
  ]);
  const all = bodies(await subscription.drain());
  expect([all[0], all.length]).toEqual(['a', 61]);
  expect(all.filter((body) => body % 20 === 3)).toEqual(['3', '23', '43']);
});

test('only a shared subscription takes a second consumer', async ({ bus }) => {
  const space = await bus.topicSpace();
  const [own, shared] = await Promise.all([
    space.subscribe('own'),
    space.subscribe('shared', { shared: true }),
  ]);
  await publish(space, ['a', 'b']);
  for (const subscription of [own, shared]) await subscription.receive({ consumer: 'one' });
  expect(await refusal(own.receive({ consumer: 'two' }))).toMatchObject({
    code: 'ExclusiveConsumerAttached',
  });
  expect(bodies(await shared.receive({ consumer: 'two' }))).toEqual(['b']);
});

test('a subscription that is not durable goes once its consumer falls silent', async ({
  backend,
  bus,
}) => {
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('s', {
    durable: false,
    shared: true,
    consumerTimeoutMs: 2 * A_WHILE,
  });
  for (let round = 0; round < 2; round++) {
    await subscription.receive();
    await backend.pass(1.2 * A_WHILE);
    await backend.sweep();
  }
  await publish(space, 'unread');
  await backend.pass(A_WHILE);
  await afterSweep(backend, async () =>
    expect(await refusal(subscription.show())).toMatchObject({ code: 'SubscriptionNotFound' }),
  );
  expect(await bus.system.contents()).toEqual([]);
});

test('an administrative subscription delivers to a queue, or else to the exception destination', async ({
  bus,
}) => {
  const space = await bus.topicSpace();
  const queue = await bus.queue({ maintainStrictMessageOrder: true });
  await Promise.all(
    ['first', 'second'].map((name) => space.subscribe(name, { deliverTo: 'orders' })),
  );
  await publish(space, ['a', 'b']);
  expect(bodies(await queue.drain())).toEqual(['a', 'b', 'a', 'b']);
  await queue.modify({ sendAllowed: false });
  await publish(space, 'refused');
  expect(await bus.system.drain()).toMatchObject(
    Array(2).fill({ body: 'refused', exception: { reason: 17, destination: 'orders' } }),
  );
});

test.for([
  ['default', ['1', '2'], ['3'], undefined],
  ['discardOld', ['2', '3'], ['3'], undefined],
  ['rejectIncoming', ['1', '2'], [], 'DestinationFull'],
])(
  'one full subscriber, under %s',
  async ([overflowPolicy, slowHolds, fastHolds, code], { bus }) => {
    const space = await bus.topicSpace({ maxMessages: 2, overflowPolicy });
    const [slow, fast] = await Promise.all(['slow', 'fast'].map((name) => space.subscribe(name)));
    await publish(space, ['1', '2']);
    await fast.drain();
    expect((await publish(space, '3').catch((error) => error)).code).toBe(code);
    expect([await slow.contents(), await fast.contents()]).toEqual([slowHolds, fastHolds]);
    expect((await slow.stats()).discarded).toEqual(code ? {} : { overflow: 1 });
  },
);

test('flow control slows publishers of what the slow subscriber matches, and no others', async ({
  bus,
}) => {
  const space = await bus.topicSpace();
  const slow = await space.subscribe('slow', { topic: 'a', flowControlBytes: 1 });
  await publish(space, on('a'));
  expect(await refusal(space.send(on('a')))).toMatchObject({ code: 'FlowControlled' });
  await publish(space, on('b'));
  await slow.drain();
  await publish(space, on('a', 'again'));
  expect(await slow.contents()).toEqual(['again']);
});

test('a new subscription gets the last retained publication of each topic that it matches', async ({
  api,
  bus,
}) => {
  const space = await bus.topicSpace();
  const retained = (topic, body) => on(topic, body, { retain: true });
  await publish(space, [
    retained('price/a', 'old'),
    retained('price/a', 'older'),
    retained('news', 'other'),
  ]);
  await publish(space, [
    retained('price/a', 'a'),
    on('price/a', 'passing'),
    ...numbered(40).map((n) => retained(`price/${n}`, n)),
  ]);
  expect(await api.call('DELETE', `${space.path}/retained?topic=price/39`)).toEqual({ count: 1 });
  const subscription = await space.subscribe('late', { topic: 'price/*' });
  await publish(space, retained('price/a', 'live'));
  const received = await subscription.drain();
  expect(bodies(received.filter((one) => one.retained)).sort()).toEqual(
    [...numbered(39), 'a'].sort(),
  );
  expect(received.filter((one) => !one.retained)).toEqual([received.at(-1)]);
});

test('a transaction acknowledges on a subscription and publishes', async ({ bus }) => {
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('s');
  await publish(space, 'first');
  const ack = [
    { destination: 'events', subscription: 's', receipts: receipts(await subscription.receive()) },
  ];
  await bus.transact({ ack, send: [{ destination: 'events', messages: [{ body: 'second' }] }] });
  await eventually(async () => expect(await subscription.contents()).toEqual(['second']));
});

test('a topic space is deleted after its subscriptions, and those only if told about their messages', async ({
  api,
  bus,
}) => {
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('audit');
  await publish(space, on('a', 'a', { retain: true }));
  expect((await api.call('GET', `${space.path}/subscriptions`)).subscriptions).toMatchObject([
    { name: 'audit', durable: true, shared: false },
  ]);
  expect(
    (await refusal(api.call('GET', `${space.path}/subscriptions/adit/stats`))).detail,
  ).toContain('Did you mean "audit"?');
  expect((await refusal(space.delete('?messages=discard'))).detail).toContain('"audit"');
  expect(await refusal(subscription.delete())).toMatchObject({ code: 'DestinationNotEmpty' });
  await subscription.delete('?messages=move');
  await space.delete();
  expect(await bus.system.drain()).toMatchObject([
    { body: 'a', exception: { subscription: 'audit' } },
  ]);
});

test("the client publishes and consumes, and noLocal leaves out the client's own", async ({
  connect,
}) => {
  const [mine, theirs] = [connect(), connect()].map((client) => client.topicSpace('chat'));
  await mine.create({ topicSyntax: 'ems' });
  await mine.subscription('me').create({ topic: 'room.>', noLocal: true });
  await mine.publish('room.1', 'mine');
  await theirs.publish('room.1', 'theirs');
  for await (const message of mine.subscription('me').consume()) {
    expect([message.topic, message.text(), message.subscription]).toEqual([
      'room.1',
      'theirs',
      'me',
    ]);
    await message.acknowledge();
    break;
  }
});

test('the command line subscribes, publishes and receives', async ({ backend, bus }) => {
  const env = { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey };
  const busway = async (words) =>
    (await runBusway([...words.split(' '), '--bus', bus.name], { env })).stdout;
  await busway('create topic-space events');
  await busway('create subscription events audit topic=orders//.');
  await busway('send events placed --topic orders/eu --retain');
  expect(await busway('receive events --subscription audit --wait-ms 25000')).toBe('placed\n');
  expect(await busway('list subscriptions events')).toMatch(/^audit +orders\/\/\. +true +false$/m);
  expect(await busway('clear-retained events orders/eu')).toBe('Cleared 1.\n');
});

test('copies that outgrow the chunk of their publications all arrive', async ({ bus }) => {
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('all');
  // These fill one chunk almost to the byte, and each copy counts more for its topic's escapes.
  const publications = ['1', '2', '3', '4'].map((digit) => on('r&d', digit.repeat(131_057)));
  const { messages } = await publish(space, publications);
  expect((await subscription.drain()).map(({ id }) => ({ id }))).toEqual(messages);
});

test('a bridge copies all of a batch that mixes delays and priorities', async ({ bus }) => {
  const space = await bus.topicSpace();
  await bus.queue({}, 'replies');
  // A reply destination rewrites the copies, so they no longer share their publications' chunk.
  const queue = await bus.queue({ replyDestination: 'replies' });
  await bus.part('bridges', 'copy', { source: 'events', target: 'orders' });
  const { messages } = await publish(space, [
    on('news', 'plain'),
    on('news', 'delayed', { priority: 9, delayMs: 1 }),
    on('news', 'urgent', { priority: 9 }),
  ]);
  expect(await queue.drain()).toMatchObject([
    { body: 'urgent', ...messages[2] },
    { body: 'delayed', ...messages[1] },
    { body: 'plain', ...messages[0] },
  ]);
});

test('a retained publication that comes round again does not stop the fan-out', async ({ bus }) => {
  const space = await bus.topicSpace();
  await bus.queue({ defaultForwardRoutingPath: ['events'] }, 'back');
  await bus.part('bridges', 'round', { source: 'events', target: 'back' });
  const { messages } = await publish(space, on('price', '9.99', { retain: true }));
  expect(await bus.system.drain()).toMatchObject([{ exception: { code: 'HopLimitReached' } }]);
  const late = await space.subscribe('late');
  expect(await late.receive({ max: 10, waitMs: 25_000 })).toMatchObject([
    { ...messages[0], retained: true },
  ]);
});
