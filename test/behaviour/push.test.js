import { setTimeout } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { expect } from 'vitest';
import { numbered } from '../support/api.js';
import { afterSweep, test as base, eventually, refusal, rig } from '../support/behaviour.js';
import { startEndpoint } from '../support/endpoint.js';

const test = base.extend({
  hook: ({ bus, onTestFinished }, use) =>
    use(async (answer, name = 'hook') => {
      const endpoint = await startEndpoint(onTestFinished, answer);
      return {
        ...endpoint,
        ...(await bus.part('transports', name, { type: 'http', address: endpoint.url })),
      };
    }),
});

const emptied = (queue) =>
  eventually(async () => expect(await queue.stats()).toMatchObject({ depth: 0 }));
const failing = (events, wanted) => ({
  body: {
    batchItemFailures: events
      .filter(wanted)
      .map(({ id }) => ({ itemIdentifier: id, reason: 'declined' })),
  },
});

test('a backlog is pushed as signed CloudEvents, with its JSON untouched', async ({
  api,
  bus,
  hook,
}) => {
  const { requests, secret } = await hook();
  const queue = await bus.queue();
  const body = '{"serial": 9007199254740993}';
  const { messages } = await queue.send({
    body,
    contentType: 'application/json',
    type: 'Placed',
    properties: { n: 1 },
  });
  await queue.modify({ push: { transport: 'hook' } });
  await emptied(queue);
  const [{ raw, headers }] = requests;
  expect(headers['content-type']).toBe('application/cloudevents+json');
  expect(raw).toContain(`"data":${body}`);
  expect(new Webhook(secret).verify(raw, headers)).toMatchObject({
    specversion: '1.0',
    ...messages[0],
    type: 'Placed',
    properties: '{"n":1}',
  });
  expect((await api.call('GET', `${bus.path}/transports/hook`)).secret).toBeUndefined();
});

test('calls keep to the batch size and the concurrency', async ({ bus, hook }) => {
  const calls = { now: 0, most: 0 };
  const { requests, data } = await hook(async () => {
    calls.most = Math.max(calls.most, ++calls.now);
    await eventually(() => expect(calls.most).toBeGreaterThan(2));
    await setTimeout(200);
    calls.now--;
  });
  const queue = await bus.queue({ push: { transport: 'hook', batchSize: 4, concurrency: 3 } });
  await queue.send(numbered(24));
  await emptied(queue);
  expect([calls.most, requests.map(({ events }) => events.length)]).toEqual([3, Array(6).fill(4)]);
  expect(data().sort((a, b) => a - b)).toEqual(numbered(24));
});

test('a failure counts against its own message, and a backoff of seconds needs no sweep', async ({
  bus,
  hook,
}) => {
  const { requests, data } = await hook((events) =>
    failing(events, (event) => event.data === 'poison'),
  );
  const queue = await bus.queue({
    push: { transport: 'hook', batchSize: 10 },
    maxFailedDeliveries: 2,
    redeliveryDelayMs: 2000,
  });
  await queue.send(['a', 'poison', 'b']);
  await emptied(queue);
  expect(data()).toEqual(['a', 'poison', 'b', 'poison']);
  expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(2000);
  expect(requests[1].at - requests[0].at).toBeLessThan(9000);
  expect(await bus.system.receive()).toMatchObject([
    {
      body: 'poison',
      exception: { failedDeliveries: 2, detail: expect.stringContaining('declined') },
    },
  ]);
});

test('strict order holds through a failure in the middle of a batch', async ({ bus, hook }) => {
  const { data } = await hook((events) =>
    failing(events, ({ data, deliverycount }) => data === 'b' && deliverycount === 1),
  );
  const queue = await bus.queue({
    push: { transport: 'hook', batchSize: 3, concurrency: 4 },
    maintainStrictMessageOrder: true,
  });
  await queue.send(['a', 'b', 'c', 'd']);
  await emptied(queue);
  expect(data()).toEqual(['a', 'b', 'c', 'b', 'c', 'd']);
});

test('a redirect is a failure, and is not followed', async ({ bus, hook }) => {
  const elsewhere = await hook(undefined, 'elsewhere');
  await hook(() => ({ status: 307, headers: { location: elsewhere.url } }));
  const queue = await bus.queue({ push: { transport: 'hook' }, maxFailedDeliveries: 1 });
  await queue.send('a');
  await emptied(queue);
  expect((await bus.system.receive())[0].exception.detail).toContain('307');
  expect(elsewhere.requests).toEqual([]);
});

test('a transport can name only what the deployment allows', async ({ bus }) => {
  const cases = [
    [{ type: 'http', address: 'https://unlisted.invalid/' }, 'allow-list'],
    [{ type: 'http', address: 'http://unlisted.invalid/' }, 'https'],
    [{ type: 'http', address: 'https://user:pass@127.0.0.1/' }, 'credentials'],
    [
      { type: 'lambda', address: 'arn:aws:lambda:us-east-1:000000000000:function:other' },
      'address: ',
    ],
    [{}, 'type: '],
  ];
  for (const [settings, cause] of cases)
    expect((await refusal(bus.part('transports', 't', settings))).detail).toContain(cause);
  expect((await refusal(bus.queue({ push: { transport: 't' } }))).detail).toContain(
    'no transport with an address',
  );
});

test('a stuck endpoint delays no other subscriber', async ({ bus, hook }) => {
  const gate = {};
  const released = new Promise((resolve) => Object.assign(gate, { resolve }));
  const [stuck, quick] = [await hook(() => released, 'stuck'), await hook(undefined, 'quick')];
  const space = await bus.topicSpace();
  const [waiting] = await Promise.all(
    ['stuck', 'quick'].map((transport) => space.subscribe(transport, { push: { transport } })),
  );
  for (const body of ['1', '2']) await space.send(body);
  await eventually(() => expect([stuck.data(), quick.data()]).toEqual([['1'], ['1', '2']]));
  gate.resolve();
  await emptied(waiting);
});

test('export sends the chosen topics out, except what was imported', async ({ api, bus, hook }) => {
  const { requests, data } = await hook();
  const space = await bus.topicSpace({
    import: ['hook'],
    topicPolicies: [{ topic: 'orders//.', export: ['hook'] }],
  });
  const all = await space.subscribe('all');
  const event = {
    specversion: '1.0',
    id: '1',
    source: 'shop',
    type: 'Placed',
    subject: 'orders/eu',
    data: 'imported',
    datacontenttype: 'text/plain',
  };
  await api.call('POST', `${bus.path}/transports/hook/events`, event);
  await space.send([
    { topic: 'news', body: 'private' },
    { topic: 'orders/uk', body: 'exported' },
  ]);
  await eventually(async () =>
    expect([await all.contents(), data()]).toEqual([
      ['imported', 'private', 'exported'],
      ['exported'],
    ]),
  );
  expect(requests[0].events[0]).toMatchObject({
    subject: 'orders/uk',
    source: expect.stringMatching(/subscriptions\/_SYSTEM.export.hook\/topics\/orders%2Fuk$/),
  });
  expect(
    (await refusal(api.call('DELETE', `${space.path}/subscriptions/_SYSTEM.export.hook`))).detail,
  ).toContain('End that first');
});

test('a long answer is a success, and a misplaced list of failures is not', async ({
  bus,
  hook,
}) => {
  await hook((events) => ({
    body: events[0].data === 'long' ? 'x'.repeat(300_000) : [failing(events, () => true).body],
  }));
  const queue = await bus.queue({ push: { transport: 'hook' }, maxFailedDeliveries: 1 });
  await queue.send(['long', 'misplaced']);
  await emptied(queue);
  expect(await bus.system.contents()).toEqual(['misplaced']);
});

test.for([429, 502, 503, 0])(
  'a target that answers %i costs no attempt, and the diagnosis says so',
  async (status, { api, bus, hook }) => {
    const target = { status };
    const { requests } = await hook(() => target);
    const queue = await bus.queue({
      push: { transport: 'hook', concurrency: 4 },
      maxFailedDeliveries: 1,
    });
    await queue.send(numbered(5));
    const codes = async () =>
      (await api.call('GET', `${queue.path}/diagnosis`)).findings.map(({ code }) => code);
    await eventually(async () => expect(await codes()).toContain('pushTargetDown'));
    target.status = 200;
    await emptied(queue);
    const events = requests.flatMap(({ events }) => events);
    expect(new Set(events.map(({ deliverycount }) => deliverycount))).toEqual(new Set([1]));
    expect(new Set(events.map(({ data }) => data))).toEqual(new Set(numbered(5)));
    expect([await bus.system.contents(), await codes()]).toEqual([[], []]);
  },
);

test.for([false, true])(
  'a message that breaks its batch fails alone, with strict order %s',
  async (maintainStrictMessageOrder, { bus, hook }) => {
    await hook((events) => ({ status: events.some(({ data }) => data === '5') ? 500 : 200 }));
    const queue = await bus.queue({
      push: { transport: 'hook', batchSize: 8, concurrency: 2 },
      maxFailedDeliveries: 1,
      maintainStrictMessageOrder,
    });
    await queue.send(numbered(20));
    await emptied(queue);
    expect(await bus.system.contents()).toEqual(['5']);
  },
);

test.for([
  [0, 1],
  [502, 4],
])(
  'a target that breaks off (%i) on two messages, and takes the rest in batches of %i, fails those two',
  async ([status, batchSize], { bus, hook }) => {
    const isPoison = ({ data }) => data === '0' || data === '1';
    await hook((events) => ({ status: events.some(isPoison) ? status : 200 }));
    const queue = await bus.queue({ maxFailedDeliveries: 1 });
    await queue.send(numbered(10));
    await queue.modify({ push: { transport: 'hook', batchSize, concurrency: 2 } });
    await emptied(queue);
    expect((await bus.system.contents()).sort()).toEqual(['0', '1']);
  },
);

test('under strict order nothing overtakes a message on which the target breaks off', async ({
  bus,
  hook,
}) => {
  let calls = 0;
  const { data } = await hook(() => ({ status: ++calls <= 3 ? 0 : 200 }));
  const settings = { maintainStrictMessageOrder: true, maxFailedDeliveries: 1 };
  const queue = await bus.queue({ ...settings, push: { transport: 'hook' } });
  await queue.send(numbered(3));
  await emptied(queue);
  expect(data()).toEqual(['0', '0', '0', '0', '1', '2']);
});

test('a slow call does not keep the others waiting once the target is back', async ({
  bus,
  hook,
}) => {
  let [finish, refusals] = [undefined, 1];
  const slow = new Promise((resolve) => {
    finish = resolve;
  });
  await hook(([{ data }]) => (data === 'slow' ? slow : { status: refusals-- > 0 ? 503 : 200 }));
  const queue = await bus.queue({ push: { transport: 'hook', concurrency: 2 } });
  await queue.send(['slow', ...numbered(3)]);
  await eventually(async () => expect(await queue.contents()).toEqual(['slow']));
  finish();
  await emptied(queue);
});

test('a subscription that is not durable outlasts a slow call', async ({ backend, bus, hook }) => {
  const consumerTimeoutMs = rig ? 8000 : 1500;
  const { requests } = await hook(() => setTimeout(2 * consumerTimeoutMs));
  const space = await bus.topicSpace();
  await space.subscribe('s', { durable: false, consumerTimeoutMs, push: { transport: 'hook' } });
  await space.send(['first', 'second']);
  await afterSweep(backend, () => expect(requests).toHaveLength(2));
});

test('another transport starts with a clean record', async ({ api, bus, hook }) => {
  await hook(() => ({ status: 503 }));
  const queue = await bus.queue({ push: { transport: 'hook' } });
  await queue.send('x');
  const codes = async () =>
    (await api.call('GET', `${queue.path}/diagnosis`)).findings.map(({ code }) => code);
  await eventually(async () => expect(await codes()).toContain('pushTargetDown'));
  await hook(undefined, 'other');
  await queue.modify({ push: { transport: 'other' }, receiveAllowed: false });
  expect(await codes()).not.toContain('pushTargetDown');
});

test('copies of one message are different events, however they were made', async ({
  bus,
  hook,
}) => {
  const { requests } = await hook();
  const out = await bus.queue({ push: { transport: 'hook' } }, 'out');
  const [orders, space] = [await bus.queue(), await bus.topicSpace()];
  for (const [name, target] of Object.entries({ a: 'out', b: 'out', c: 'events' }))
    await bus.part('bridges', name, { source: 'orders', target });
  for (const name of ['one', 'two']) await space.subscribe(name, { deliverTo: 'out' });
  const [{ id }] = (await orders.send('x')).messages;
  await out.post('load', { messages: [0, 1].map(() => ({ id, body: 'x' })) });
  await eventually(() => expect(requests).toHaveLength(6));
  const distinct = (read) => new Set(requests.map(read)).size;
  expect([
    distinct(({ events }) => events[0].id),
    distinct(({ headers }) => headers['webhook-id']),
  ]).toEqual([6, 6]);
  expect(requests.map(({ events }) => events[0].messageid)).toEqual(Array(6).fill(id));
});
