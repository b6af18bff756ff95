import { expect } from 'vitest';
import { mediationHandler } from '../../client/index.ts';
import { DAY_MS, HOUR_MS } from '../../shared/limits.ts';
import { comesToHold, eventually, rig } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { startEndpoint } from '../support/endpoint.js';
import { queues, statuses, statusOf } from '../support/roles.js';
import { test as base } from '../support/users.js';

// Holding a request is the right to answer it, and no more than that.

const test = base.extend({
  /** `asker` may send anywhere, and `responder` may only receive from `prices`. */
  async desk({ bus, user }, use) {
    const [[prices, replies], asker, responder] = await Promise.all([
      queues(bus, 'prices', 'replies', 'vault'),
      user([['sender']]),
      user([['receiver', 'prices']]),
    ]);
    const ask = async (fields, to = 'prices') =>
      (await asker.at(to).send({ body: '?', replyTo: 'replies', ...fields })).messages[0].id;
    const take = async (request) =>
      (await responder.at('prices').receive({ waitMs: 25_000, ...request }))[0];
    const answer = (correlationId, fields, who = responder, to = 'replies') =>
      who.at(to).send({ body: '!', correlationId, ...fields });
    await use({ prices, replies, asker, responder, ask, take, answer });
  },
});

test('the client and the command line answer with no role on the reply queue', async ({
  backend,
  bus,
  desk: { asker, responder },
  connect,
}) => {
  const [asking, serving] = [asker, responder].map(({ key }) =>
    connect({ apiKey: key }).queue('prices'),
  );
  for (const [autoAck, acknowledge] of [
    [false, true],
    [false, false],
    [true, false],
  ]) {
    const reply = asking.request('?');
    const [request] = await serving.receive({ waitMs: 25_000, autoAck, leaseMs: 600_000 });
    await request.reply('12.50', { acknowledge });
    expect((await reply).body).toBe('12.50');
  }
  const reply = asking.request('?');
  const env = { BUSWAY_URL: backend.url, BUSWAY_API_KEY: responder.key };
  const words = `receive prices --wait-ms 25000 --reply 13 --bus ${bus.name}`.split(' ');
  expect(await runBusway(words, { env })).toMatchObject({ status: 0 });
  expect((await reply).body).toBe('13');
});

test('a request lets its holder send its reply, and nothing else', async ({ desk, user }) => {
  const { ask, take, answer, responder, replies } = desk;
  const other = await user([
    ['browser', 'prices'],
    ['receiver', 'prices'],
  ]);
  const [id] = [await ask({ correlationId: 'mine' }), await ask({ correlationId: 'waiting' })];
  expect(await statusOf(answer('mine'))).toBe(403);
  await other.at('prices').browse();
  await take();
  const reply = { body: '!', correlationId: 'mine' };
  const refused = await statuses(
    answer('waiting'),
    answer(undefined),
    answer('mine', {}, other),
    answer('mine', {}, responder, 'vault'),
    answer('mine', { forwardRoutingPath: ['vault'] }),
    answer('mine', { replyTo: 'vault' }),
    answer('mine', { topic: 'a' }),
    responder.at('replies').send([reply, 'more']),
    responder.transact({ send: [{ destination: 'replies', messages: [reply, { body: 'more' }] }] }),
    responder.at('replies').receive(),
  );
  expect(new Set(refused)).toEqual(new Set([403]));
  await answer('mine');
  await answer(id);
  expect(await replies.contents()).toEqual(['!', '!']);
});

test.skipIf(rig)(
  'the right lasts a day, or an hour from the first reply',
  async ({ backend, desk }) => {
    const { ask, take, answer } = desk;
    const [answered, left] = [await ask(), await ask()];
    await take({ max: 2, autoAck: true });
    await answer(answered);
    await backend.pass(HOUR_MS - 60_000);
    await answer(answered);
    await backend.pass(120_000);
    expect(await statusOf(answer(answered))).toBe(403);
    await backend.pass(DAY_MS - HOUR_MS);
    expect(await statusOf(answer(left))).toBe(403);
  },
);

test('a reply walks a reverse path through an alias and a reply destination, but skips no hop', async ({
  bus,
  desk: { replies, responder, answer },
  user,
  connect,
}) => {
  await Promise.all([
    bus.queue({}, 'log'),
    bus.alias('back', 'replies', { delegateAuthorizationCheckToTarget: false }),
  ]);
  await bus.queue({ replyDestination: 'log', defaultForwardRoutingPath: ['prices'] }, 'intake');
  const asker = await user(['intake', 'prices', 'back'].map((name) => ['sender', name]));
  await asker.at('intake').send({ body: '?', replyTo: 'back' });
  const [request] = await connect({ apiKey: responder.key }).queue('prices').receive();
  const shortCuts = ['log', 'back', 'replies'].map((to) => answer(request.id, {}, responder, to));
  expect(await statuses(...shortCuts)).toEqual([403, 403, 403]);
  await request.reply('12.50');
  expect(await replies.contents()).toEqual(['12.50']);
});

test.for([1, 3])(
  "MQ's REST API v%d answers with either id",
  async (version, { backend, bus, desk }) => {
    const mq = (method, queue, headers, body) =>
      fetch(
        `${backend.url}/ibmmq/rest/v${version}/messaging/qmgr/${bus.name}/queue/${queue}/message`,
        {
          method,
          body,
          headers: {
            authorization: `Bearer ${desk.responder.key}`,
            'ibm-mq-rest-csrf-token': '',
            'content-type': 'text/plain',
            ...headers,
          },
        },
      );
    await desk.ask({ correlationId: 'order-1' });
    const { headers } = await mq('DELETE', 'prices');
    const put = async (id) =>
      (await mq('POST', 'replies', { 'ibm-mq-md-correlationId': id }, '!')).status;
    expect([
      await put(headers.get('ibm-mq-md-correlationId')),
      await put(headers.get('ibm-mq-md-messageId')),
      await put('f'.repeat(48)),
    ]).toEqual([201, 201, 403]);
  },
);

test("a pushed request is answered by the queue's receivers", async ({
  bus,
  desk: { prices, replies, ask, answer },
  user,
  onTestFinished,
}) => {
  const { url, requests } = await startEndpoint(onTestFinished);
  await bus.part('transports', 'hook', { type: 'http', address: url });
  await prices.modify({ push: { transport: 'hook' } });
  const outsider = await user([['browser'], ['receiver', 'vault']]);
  await ask({ correlationId: 'c' });
  await eventually(() => expect(requests).toHaveLength(1));
  expect(await statuses(answer('c', {}, outsider), answer('d'), answer('c'))).toEqual([
    403,
    403,
    'ok',
  ]);
  expect(await replies.contents()).toEqual(['!']);
});

test('a reply address gives no right on a topic space', async ({ bus, desk }) => {
  await bus.topicSpace();
  const id = await desk.ask({ replyTo: 'events' });
  await desk.take();
  expect(await statusOf(desk.answer(id, {}, desk.responder, 'events'))).toBe(403);
});

test("a reply address that a handler wrote counts only if its message's sender may use it", async ({
  bus,
  desk: { prices, responder, take, answer },
  user,
  onTestFinished,
}) => {
  const handle = mediationHandler((message) => {
    message.reverseRoutingPath = [message.body];
  });
  const { url } = await startEndpoint(onTestFinished, async ([request]) => ({
    body: await handle(request),
  }));
  await bus.part('transports', 'hook', { type: 'http', address: url });
  await bus.part('mediations', 'm', { handlers: [{ type: 'transport', transport: 'hook' }] });
  await prices.modify({ mediation: 'm' });
  const asker = await user(['prices', 'replies'].map((name) => ['sender', name]));
  const outcomes = [];
  for (const to of ['vault', 'replies']) {
    await asker.at('prices').send(to);
    outcomes.push(await statusOf(answer((await take()).id, {}, responder, to)));
  }
  expect(outcomes).toEqual([403, 'ok']);
});

test.for(['local', 'remote'])(
  'a reply crosses a %s link with no role on the link or on the reply queue',
  async (kind, { api, backend, bus, otherBus, user, connect }) => {
    const grantThere = (who, ...grants) =>
      Promise.all(
        [['connector'], ...grants].map(([role, destination]) =>
          api.call('POST', `${otherBus.path}/grants`, { user: who.user, role, destination }),
        ),
      );
    const [asker, responder, forger, linker] = await Promise.all([
      user([['sender', 'prices']]),
      user([], { connects: false }),
      user([], { connects: false }),
      user([['sender', '_SYSTEM.Inbound.far']]),
    ]);
    const remote = kind === 'remote' && { address: backend.url, apiKey: linker.key };
    await Promise.all([
      bus.part('links', 'far', { remoteBus: otherBus.name, knownAs: 'far', ...remote }),
      otherBus.part('links', 'far', { remoteBus: bus.name, knownAs: 'far', ...remote }),
      otherBus.queue({}, 'prices'),
      grantThere(remote ? linker : asker, ['sender', 'prices'], ['sender', '_SYSTEM.Inbound.far']),
      grantThere(responder, ['receiver', 'prices']),
      grantThere(forger, ['sender', '_SYSTEM.Link.far'], ['receiver', 'prices']),
    ]);
    await bus.queue({ type: 'foreign', targetBus: 'far' }, 'prices');
    const there = ({ key }) => connect({ apiKey: key, bus: otherBus.name });
    // The second has a role on the link, which alone does not reach the reply queue.
    for (const serving of [responder, forger]) {
      const reply = connect({ apiKey: asker.key }).queue('prices').request('?');
      const [request] = await there(serving).queue('prices').receive({ waitMs: 25_000 });
      await request.reply('12.50', { acknowledge: true });
      expect((await reply).body).toBe('12.50');
      const forging = request.reply({ body: 'forged', correlationId: 'another' });
      expect(await statusOf(forging)).toBe(serving === forger ? 'ok' : 403);
    }
    expect(await comesToHold(bus.system, ['forged'])).toMatchObject([
      { exception: { reason: 18 } },
    ]);
  },
);

test('a reply address that a link refused gives no right to whoever reads the dead letter', async ({
  api,
  bus,
  otherBus,
  desk: { responder, answer },
}) => {
  await otherBus.part('links', bus.name, {});
  for (const [role, destination] of [['connector'], ['sender', `_SYSTEM.Link.${bus.name}`]])
    await api.call('POST', `${otherBus.path}/grants`, { user: responder.user, role, destination });
  await responder.grant('receiver', bus.system.name);
  const there = (destination) => ({ bus: bus.name, destination });
  const send = [
    { destination: there('prices'), messages: [{ body: '?', replyTo: there('vault') }] },
  ];
  await responder.api.call('POST', `${otherBus.path}/transactions`, { send });
  const [{ id }] = await responder.at(bus.system.name).receive({ waitMs: 25_000 });
  expect(await statusOf(answer(id, {}, responder, 'vault'))).toBe(403);
});

test("a requester's temporary queue cannot hold a responder back", async ({ bus }) => {
  const replies = await bus.queue({ temporary: true, flowControlBytes: 1 }, '_Q.slow');
  await replies.send('first');
  await expect(replies.send('second')).rejects.toMatchObject({ code: 'DestinationFull' });
});

test('a reply does not follow an alias that has been pointed elsewhere since its request', async ({
  backend,
  bus,
  user,
  desk: { take, answer },
}) => {
  const [back, asker] = await Promise.all([
    bus.alias('back', 'replies'),
    user([
      ['sender', 'prices'],
      ['sender', 'replies'],
    ]),
  ]);
  await asker.at('prices').send({ body: '?', replyTo: 'back' });
  await backend.pass(10);
  await back.modify({ target: 'vault' });
  const { id } = await take();
  expect(await statusOf(answer(id, {}, undefined, 'back'))).toBe(403);
});
