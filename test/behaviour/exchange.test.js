import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { bodies, numbered } from '../support/api.js';
import { eventually, refusal, test } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { noise } from '../support/random.js';

const on = (topic, body = topic, fields) => ({ topic, body, ...fields });
const holds = (queue, expected) =>
  eventually(async () => expect(await queue.contents()).toEqual(expected));

test('CloudEvents are imported in all three modes, once each, with their numbers intact', async ({
  api,
  bus,
}) => {
  await bus.part('transports', 'in', { type: 'http' });
  const post = (body, headers) =>
    api.call('POST', `${bus.path}/transports/in/events`, body, headers);
  const event = (id, rest = '') =>
    `{"specversion":"1.0","id":"${id}","source":"shop","type":"Placed"${rest}}`;
  expect(await refusal(post(event('early')))).toMatchObject({ code: 'DestinationNotFound' });
  const queue = await bus.queue({ import: ['in'] });
  const first = event(1, ',"priority":3,"data":{"serial":9007199254740993,"note":"1 \\"2\\""}');
  await post(first);
  expect(await post(`[${first},${event(2, ',"data_base64":"AP8="')}]`)).toEqual({ imported: 2 });
  const headers = {
    'ce-specversion': '1.0',
    'ce-id': '3',
    'ce-source': 'shop',
    'ce-type': 'Caf%C3%A9',
    'content-type': 'text/plain',
  };
  await post('binary mode', headers);
  for (const bad of ['{', '{"id":"4"}', `[${event(5)},null]`])
    expect(await refusal(post(bad))).toMatchObject({ status: 400 });
  expect(await queue.drain()).toMatchObject([
    {
      body: '{"serial":9007199254740993,"note":"1 \\"2\\""}',
      priority: 3,
      type: 'Placed',
      properties: { JMS_TIBCO_IMPORTED: true },
    },
    { bodyBase64: 'AP8=' },
    { body: 'binary mode', type: 'Café' },
  ]);
});

test('bridges copy between queues and topics, by selector, and do not chain', async ({ bus }) => {
  const [orders, archive, alerts] = await Promise.all(
    ['orders', 'archive', 'alerts'].map((name) => bus.queue({}, name)),
  );
  const [events, mirror] = [
    await bus.topicSpace(),
    await bus.topicSpace({ topicSyntax: 'ems' }, 'mirror'),
  ];
  const [seen, mirrored] = await Promise.all([events.subscribe('s'), mirror.subscribe('s')]);
  const bridges = [
    { source: 'orders', target: 'archive' },
    { source: 'archive', target: 'orders' },
    { source: 'orders', target: 'events', targetTopic: 'big/orders', selector: 'amount > 100' },
    { source: 'events', topic: 'big//.', target: 'alerts' },
    { source: 'events', target: 'mirror', targetTopic: 'all.events' },
  ];
  await Promise.all(bridges.map((bridge, index) => bus.part('bridges', `b${index}`, bridge)));
  const { messages } = await orders.send([
    { body: 'small', properties: { amount: 5 } },
    { body: 'big', properties: { amount: 500 } },
  ]);
  await events.send([on('big/news'), on('other')]);
  await holds(seen, ['big', 'big/news', 'other']);
  await holds(mirrored, ['big/news', 'other']);
  expect(await archive.drain()).toMatchObject(messages);
  expect([await orders.contents(), await alerts.contents()]).toEqual([
    ['small', 'big'],
    ['big/news'],
  ]);
  expect([(await seen.receive())[0].topic, (await mirrored.receive())[0].topic]).toEqual([
    'big/orders',
    'all.events',
  ]);
});

test('what a bridge cannot deliver goes to the exception destination, and a faulty bridge is refused', async ({
  bus,
}) => {
  const orders = await bus.queue();
  await bus.queue({ sendAllowed: false }, 'closed');
  await bus.part('bridges', 'b', { source: 'orders', target: 'closed' });
  await orders.send('a');
  expect(await bus.system.drain()).toMatchObject([
    { body: 'a', exception: { code: 'SendNotAllowed', destination: 'closed' } },
  ]);
  for (const settings of [
    { target: 'nowhere' },
    { target: 'orders' },
    { target: 'closed', topic: 'a' },
    { target: 'closed', selector: '(' },
  ]) {
    expect(
      await refusal(bus.part('bridges', 'c', { source: 'orders', ...settings })),
    ).toMatchObject({ status: 400 });
  }
});

test('topic policies limit and expire some topics, unless the subscription says otherwise', async ({
  bus,
}) => {
  const topicPolicies = [
    { topic: 'ticks//.', maxMessages: 2 },
    { topic: '*/fx', maxMessages: 9, expirationMs: 3_600_000 },
    { topic: 'pay', maxMessages: 3, overflowPolicy: 'rejectIncoming' },
  ];
  const space = await bus.topicSpace({ topicPolicies });
  const [plain, roomy] = await Promise.all([
    space.subscribe('plain'),
    space.subscribe('roomy', { maxMessages: 100 }),
  ]);
  await space.send([...numbered(3).map((n) => on('ticks/fx', n)), on('news')]);
  await holds(plain, ['0', '1', 'news']);
  await holds(roomy, ['0', '1', '2', 'news']);
  expect((await plain.browse()).messages.map(({ expiresAt }) => Boolean(expiresAt))).toEqual([
    true,
    true,
    false,
  ]);
  expect(await refusal(space.send(on('pay')))).toMatchObject({ code: 'DestinationFull' });
});

async function broadcast({ api, bus }, settings) {
  await bus.part('channels', 'prices', settings);
  const space = await bus.topicSpace({ topicPolicies: [{ topic: 'price//.', channel: 'prices' }] });
  const listen = (query) =>
    api.call('GET', `${bus.path}/channels/prices/messages?${new URLSearchParams(query)}`);
  const drained = () =>
    eventually(async () => expect(await space.stats()).toMatchObject({ depth: 0 }));
  return { space, listen, drained, start: (await listen()).cursor };
}

test('listeners read a channel from their own cursors, and subscriptions still get their copies', async ({
  api,
  bus,
}) => {
  const { space, listen, drained, start } = await broadcast({ api, bus }, { retentionMs: 600_000 });
  const subscription = await space.subscribe('s', { topic: 'price/a' });
  const large = noise(30_000).toString('hex');
  await space.send([
    on('news'),
    ...numbered(150).map((n) => on(`price/${n}`, n)),
    on('price/a', large),
  ]);
  await drained();
  await subscription.drain().then((copies) => expect(bodies(copies)).toEqual([large]));
  for (const limit of [40, 1000]) {
    const heard = [];
    for (let cursor = start; heard.length < 151; ) {
      const answer = await listen({ cursor, limit });
      expect([answer.missed, answer.messages.length > 0]).toEqual([0, true]);
      heard.push(...bodies(answer.messages));
      cursor = answer.cursor;
    }
    expect(heard).toEqual([...numbered(150), large]);
  }
  expect((await listen()).messages).toEqual([]);
  expect(await refusal(listen({ cursor: `${start}x` }))).toMatchObject({ status: 400 });
});

test('a listener that falls behind is told how many it missed', async ({ api, backend, bus }) => {
  const { space, listen, drained, start } = await broadcast({ api, bus }, { retentionMs: 100 });
  await space.send(numbered(3).map((n) => on('price', n)));
  await drained();
  await api.call('PATCH', `${bus.path}/channels/prices`, { retentionMs: 600_000 });
  await backend.pass(200);
  await space.send(on('price', 'fresh'));
  await drained();
  expect(await listen({ cursor: start })).toMatchObject({
    missed: 3,
    messages: [{ body: 'fresh' }],
  });
});

test("a channel's rate slows its publishers, and no others, until it is raised", async ({
  api,
  bus,
}) => {
  const { space, drained } = await broadcast({ api, bus }, { maxBytesPerSecond: 10 });
  await space.send(on('price', 'x'.repeat(1000)));
  await drained();
  expect(await refusal(space.send(on('price')))).toMatchObject({ code: 'FlowControlled' });
  await space.send(on('news'));
  await api.call('PATCH', `${bus.path}/channels/prices`, { maxBytesPerSecond: 1_000_000 });
  await space.send(on('price'));
});

test('the client and the command line listen, import and bridge', async ({
  backend,
  bus,
  connect,
}) => {
  const env = { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey };
  const busway = async (words, input) =>
    (await runBusway([...words.split(' '), '--bus', bus.name], { env, input })).stdout;
  await busway('create channel news');
  expect(await busway('create transport in type=http topic=inbox')).toContain('whsec_');
  await busway('create topic-space events channel=news import=in');
  await connect().queue('copies').create();
  await connect().bridge('b').create({ source: 'events', target: 'copies' });
  expect(await busway('list bridges')).toMatch(/^b +.*"copies"/m);

  const listening = Promise.all([
    busway('listen news --max 1'),
    connect().channel('news').listen().next(),
  ]);
  // Listening starts when the first request arrives, so events are sent until both have heard one.
  for (let id = 0; !(await Promise.race([listening, setTimeout(300)])); id++) {
    await busway(
      'send-events in',
      JSON.stringify({ specversion: '1.0', id: String(id), source: 's', type: 't', data: 7 }),
    );
  }
  expect(await listening).toMatchObject(['7\n', { value: { body: '7', topic: 'inbox' } }]);
  expect(await bus.at('copies').receive({ waitMs: 10_000 })).toMatchObject([{ body: '7' }]);
});

test("one topic's discardOld costs no message on another", async ({ bus }) => {
  const space = await bus.topicSpace({
    topicPolicies: [{ topic: 'tick//.', maxMessages: 2, overflowPolicy: 'discardOld' }],
  });
  const [all, ticks] = await Promise.all([
    space.subscribe('all'),
    space.subscribe('ticks', { topic: 'tick/*' }),
  ]);
  await space.send([
    on('pay', 'p1'),
    on('pay', 'p2'),
    ...numbered(3).map((n) => on('tick/a', n)),
    on('pay', 'p3'),
  ]);
  await holds(all, ['p1', 'p2', 'p3']);
  await holds(ticks, ['1', '2']);
});

test('an import keeps numeric attributes, reaches those that take it, and ends a loop', async ({
  api,
  bus,
}) => {
  await bus.part('transports', 'in', { type: 'http', topic: 'other' });
  const closed = await bus.queue({ import: ['in'], sendAllowed: false }, 'a');
  const subscription = await (await bus.topicSpace({ import: ['in'] })).subscribe('s');
  const event = {
    specversion: '1.0',
    id: '1',
    source: 's',
    type: 't',
    subject: '/not/a topic',
    groupid: 42,
    properties: { n: 1 },
    datacontenttype: 'text/plain',
    data: 5,
  };
  const post = (fields) =>
    api.call('POST', `${bus.path}/transports/in/events`, { ...event, ...fields });
  expect(await refusal(post())).toMatchObject({ code: 'SendNotAllowed' });
  await holds(subscription, ['5']);
  await closed.modify({ sendAllowed: true });
  await post();
  expect(await closed.contents()).toEqual(['5']);
  expect(await subscription.drain()).toMatchObject([
    { topic: 'other', groupId: '42', properties: { n: 1 } },
  ]);
  expect(
    (await refusal(post({ id: '2', properties: { JMS_BUSWAY_IMPORTS: 20 } }))).detail,
  ).toContain('loop');
});

test('a bridge whose source has changed its syntax holds nobody up', async ({ bus }) => {
  await bus.queue();
  const old = await bus.topicSpace({ topicSyntax: 'mq' });
  await bus.part('bridges', 'b', { source: 'events', topic: 'c:d*/#', target: 'orders' });
  await old.delete();
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('s');
  await space.send('a');
  await holds(subscription, ['a']);
});
