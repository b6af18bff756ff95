import { expect } from 'vitest';
import { bodies, numbered } from '../support/api.js';
import {
  A_WHILE,
  afterSweep,
  comesToHold,
  eventually,
  refusal,
  rig,
} from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { test } from '../support/users.js';

const FRAGILE = { maxFailedDeliveries: 1 };

async function fail(queue, messages, reason) {
  await queue.send(messages);
  await queue.nack(await queue.receive({ max: 1000 }), { reason });
}

const exceptionsOf = async (api, queue) =>
  (await api.call('GET', `${queue.path}/exceptions`)).messages;

test.for(['queue', 'topicSpace'])(
  "a redrive publishes the refused copy from a %s on its bridge's topic, and bridges it no further",
  async (type, { bus }) => {
    const source = await bus.queue({ type }, 'source');
    const space = await bus.topicSpace({ sendAllowed: false });
    const [right, wrong] = [
      await space.subscribe('right', { topic: 'big' }),
      await space.subscribe('wrong', { topic: 'old' }),
    ];
    const further = await bus.queue({}, 'further');
    await bus.part('bridges', 'b', { source: 'source', target: 'events', targetTopic: 'big' });
    await bus.part('bridges', 'c', { source: 'events', target: 'further' });
    await source.send({ body: 'x', topic: type === 'queue' ? undefined : 'old' });
    const [dead] = await comesToHold(bus.system, ['x']);
    expect(dead.exception).toMatchObject({ destination: 'events', topic: 'big', bridged: true });
    await space.modify({ sendAllowed: true });
    await bus.system.post('redrive', {});
    expect(await comesToHold(right, ['x'])).toMatchObject([{ topic: 'big' }]);
    expect([await wrong.contents(), await further.contents()]).toEqual([[], []]);
  },
);

test('a redrive keeps what is left of a delay, after a refused hop and after a deletion', async ({
  bus,
}) => {
  const [intake, doomed] = [await bus.queue({}, 'intake'), await bus.queue({}, 'later')];
  await doomed.send({ body: 'moved', delayMs: 3_600_000 });
  const [{ dueAt }] = (await doomed.browse()).messages;
  await doomed.delete('?messages=move');
  await intake.send({ body: 'refused', delayMs: 7_200_000, forwardRoutingPath: ['later'] });
  await comesToHold(bus.system, ['moved', 'refused']);
  const later = await bus.queue({}, 'later');
  await bus.system.post('redrive', {});
  expect((await later.browse()).messages).toMatchObject([
    { body: 'moved', state: 'delayed', dueAt },
    { body: 'refused', state: 'delayed' },
  ]);
});

test('a delay that outlasted the time to live is kept too', async ({ backend, bus }) => {
  const queue = await bus.queue({ onExpiry: 'exception' });
  await queue.send({ body: 'x', timeToLiveMs: 500, delayMs: 3_600_000 });
  await backend.pass(2100);
  await afterSweep(backend, async () => expect(await bus.system.contents()).toEqual(['x']));
  await bus.system.post('redrive', {});
  const [{ sentAt, dueAt }] = (await queue.browse()).messages;
  expect(Date.parse(dueAt) - Date.parse(sentAt)).toBe(3_600_000);
});

test('a second move keeps the first failure, so a redrive goes to the origin', async ({
  api,
  bus,
}) => {
  const failed = await bus.queue(FRAGILE, 'failed');
  const orders = await bus.queue({ ...FRAGILE, exceptionDestination: 'failed' });
  await fail(orders, 'x', 'card declined');
  await failed.nack(await failed.receive(), { reason: 'no clerk' });
  expect(await exceptionsOf(api, orders)).toMatchObject([
    {
      queue: bus.system.name,
      exception: {
        destination: 'orders',
        detail: expect.stringContaining('card declined'),
        latest: { destination: 'failed', detail: expect.stringContaining('no clerk') },
      },
    },
  ]);
  await bus.system.post('redrive', {});
  expect(await orders.contents()).toEqual(['x']);
});

test('a message that expires in its last attempt is not kept as a failure', async ({
  backend,
  bus,
}) => {
  const queue = await bus.queue(FRAGILE);
  await queue.send({ body: 'quote', timeToLiveMs: A_WHILE });
  const [message] = await queue.receive();
  await backend.pass(A_WHILE);
  await queue.nack(message);
  expect([await bus.system.contents(), (await queue.stats()).discarded]).toEqual([
    [],
    { expired: 1 },
  ]);
});

test('subscriptions, and their expiry, go by when a publication arrives', async ({
  backend,
  bus,
}) => {
  const intake = await bus.queue({}, 'intake');
  await intake.send({ body: 'x', topic: 'orders', forwardRoutingPath: ['events'] });
  await backend.pass(A_WHILE);
  const billing = await (await bus.topicSpace()).subscribe('billing', { expirationMs: 600_000 });
  await bus.system.post('redrive', {});
  const [{ sentAt, expiresAt }] = await comesToHold(billing, ['x']);
  expect(Date.parse(expiresAt) - Date.parse(sentAt)).toBeGreaterThanOrEqual(600_000 + A_WHILE);
});

test('a publication that expired in the outbox can be redriven', async ({ backend, bus }) => {
  const space = await bus.topicSpace({ onExpiry: 'exception' });
  const all = await space.subscribe('all');
  await space.send({ body: 'x', topic: 'a', delayMs: 1000, timeToLiveMs: 500 });
  await backend.pass(2100);
  await afterSweep(backend, async () => expect(await bus.system.contents()).toEqual(['x']));
  await space.post('exceptions/redrive', {});
  expect(await comesToHold(all, ['x'])).toMatchObject([{ topic: 'a' }]);
});

test("a team finds, counts, redrives and purges its own dead letters, and no other's", async ({
  bus,
  user,
  connect,
}) => {
  await bus.queue({}, 'parked');
  const [orders, others] = [await bus.queue(FRAGILE), await bus.queue(FRAGILE, 'others')];
  await fail(others, numbered(300));
  await fail(orders, ['a', 'b']);
  for (const exceptionDestination of ['parked', null]) {
    await orders.modify({ exceptionDestination });
    await fail(orders, `on ${exceptionDestination}`);
  }
  const team = await user([['admin', 'orders']]);
  expect((await refusal(team.system.browse())).code).toBe('Forbidden');
  const { exceptions } = connect({ apiKey: team.key }).queue('orders');
  const found = [];
  for await (const message of exceptions.browse({ limit: 1 })) found.push(message);
  expect(bodies(found).sort()).toEqual(['a', 'b', 'on null', 'on parked']);
  await bus.at('parked').receive();
  expect(await exceptions.count()).toBe(4);

  expect(
    await exceptions.purge({ ids: [found.find(({ body }) => body === 'a').id] }),
  ).toMatchObject({ count: 1 });
  expect(await exceptions.redrive()).toEqual({
    count: 2,
    examined: 3,
    skipped: [{ reason: 'In flight.', count: 1 }],
  });
  expect([await orders.contents(), await bus.system.contents()]).toEqual([
    ['b', 'on null'],
    numbered(300),
  ]);
});

test("a name that is created again has none of its predecessor's dead letters", async ({
  bus,
  user,
}) => {
  const orders = await bus.queue(FRAGILE);
  await fail(orders, 'salary');
  await orders.delete();
  await bus.queue();
  const team = await user([['admin', 'orders']]);
  expect(await exceptionsOf(team.api, orders)).toEqual([]);
  expect(await team.at('orders').post('exceptions/redrive', {})).toMatchObject({ count: 0 });
});

test('what a full queue refused is its dead letter, but not what was only passing through', async ({
  api,
  bus,
}) => {
  const [intake, full] = [
    await bus.queue({}, 'intake'),
    await bus.queue({ sendAllowed: false }, 'closed'),
  ];
  await intake.send([
    { body: 'staying', forwardRoutingPath: ['closed'] },
    { body: 'passing', forwardRoutingPath: ['closed', 'intake'] },
  ]);
  expect(bodies(await exceptionsOf(api, full))).toEqual(['staying']);
  expect(bodies(await exceptionsOf(api, intake)).sort()).toEqual(['passing', 'staying']);
});

test('the command line has them under --exceptions, as a diagnosis says', async ({
  api,
  backend,
  bus,
}) => {
  const orders = await bus.queue(FRAGILE);
  await fail(orders, ['a', 'b']);
  const env = { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey };
  const run = async (verb) =>
    (
      await runBusway([verb, 'orders', '--exceptions', '--json', '--bus', bus.name], { env })
    ).json();
  expect([await run('stats'), bodies(await run('browse'))]).toEqual([[{ count: 2 }], ['a', 'b']]);
  const { findings } = await api.call('GET', `${orders.path}/diagnosis`);
  expect(findings[0].remedy).toContain('busway redrive orders --exceptions');
  expect(await run('redrive')).toMatchObject([{ count: 2 }]);
});

test('load takes an origin only from one who may send there', async ({ bus, user }) => {
  await Promise.all([bus.queue({}, 'mine'), bus.queue({}, 'payments')]);
  const team = await user([['admin', 'mine']]);
  const at = '2026-01-01T00:00:00.000Z';
  const from = (destination, forwardRoutingPath) => ({
    messages: [
      {
        body: 'x',
        exception: {
          reason: 35,
          code: 'FailureLimitReached',
          detail: '',
          destination,
          forwardRoutingPath,
          failedDeliveries: 1,
          at,
        },
      },
    ],
  });
  expect((await refusal(team.at('mine').post('load', from('payments')))).detail).toContain(
    '"payments", the origin',
  );
  expect((await refusal(team.at('mine').post('load', from('mine', ['payments'])))).status).toBe(
    403,
  );
  expect(await team.at('mine').post('load', from('mine'))).toMatchObject({ loaded: 1 });
});

test("past its origin, a redriven message has its sender's rights and not the redriver's", async ({
  api,
  bus,
  user,
}) => {
  const [intake, checks, payments] = [
    await bus.queue({}, 'intake'),
    await bus.queue({ sendAllowed: false }, 'checks'),
    await bus.queue({}, 'payments'),
  ];
  const shop = await user(['intake', 'checks', 'payments'].map((name) => ['sender', name]));
  await shop.at(intake.name).send({ body: 'x', forwardRoutingPath: ['checks', 'payments'] });
  await api.call('DELETE', `${bus.path}/grants/${shop.granted[2].id}`);
  await checks.modify({ sendAllowed: true });
  await bus.system.post('redrive', {});
  await eventually(async () =>
    expect((await bus.system.browse()).messages).toMatchObject([
      { exception: { code: 'Forbidden', destination: 'payments' } },
    ]),
  );
  expect(await payments.contents()).toEqual([]);
});

test('a dead letter that its topic space refuses holds back none on another path or topic', async ({
  bus,
}) => {
  const intake = await bus.queue({}, 'intake');
  const space = await bus.topicSpace();
  const full = await space.subscribe('full', {
    topic: 'a',
    maxMessages: 1,
    overflowPolicy: 'rejectIncoming',
  });
  const open = await space.subscribe('open', { topic: 'b' });
  await space.send({ body: 'fills it', topic: 'a' });
  await comesToHold(full, ['fills it']);
  await space.modify({ sendAllowed: false });
  await intake.send({ body: 'goes past', topic: 'b', forwardRoutingPath: ['events', 'intake'] });
  await intake.send({ body: 'has no room', topic: 'a', forwardRoutingPath: ['events'] });
  await intake.send({ body: 'sound', topic: 'b', forwardRoutingPath: ['events'] });
  await space.modify({ sendAllowed: true });
  expect(await bus.system.post('redrive', {})).toMatchObject({ count: 1 });
  await comesToHold(open, ['sound']);
  expect((await bus.system.contents()).sort()).toEqual(['goes past', 'has no room']);
});

test('a dead letter goes back to its point, and a scoped alias reaches only its own', async ({
  api,
  bus,
}) => {
  const engines = await bus.engines('b');
  await bus.queue({ engines, ...FRAGILE }, 'replies');
  const [main, b] = await Promise.all(
    engines.map((engine) =>
      bus.queue({ type: 'alias', target: 'replies', queuePoints: [`replies@${engine}`] }, engine),
    ),
  );
  await fail(b, 'for b');
  expect(await exceptionsOf(api, main)).toEqual([]);
  expect(await main.post('exceptions/purge', {})).toMatchObject({ count: 0 });
  expect(await exceptionsOf(api, b)).toMatchObject([{ exception: { queuePoint: 'replies@b' } }]);
  for (let round = 0; round < 3; round++) {
    await bus.at('replies').post('exceptions/redrive', {});
    expect([await main.contents(), await b.contents()]).toEqual([[], ['for b']]);
    await b.nack(await b.receive());
  }
});

test('a later subscription of the name gets a dead letter only if it would get its publication', async ({
  bus,
  user,
}) => {
  const space = await bus.topicSpace(FRAGILE);
  const first = await space.subscribe('worker', { topic: 'pay' });
  await space.send({ body: 'x', topic: 'pay' });
  await first.nack(await first.receive({ waitMs: 20_000 }));
  const stranger = await user([
    ['receiver', 'events'],
    ['receiver', 'events', { topic: 'news' }],
  ]);
  const redrivenTo = async (owner, topic) => {
    await first.delete();
    await owner.at('events').subscribe('worker', { topic });
    return (await bus.system.post('redrive', {})).count;
  };
  expect(await redrivenTo(stranger, 'news')).toBe(0);
  expect(await redrivenTo(stranger, '//.')).toBe(0);
  expect(await redrivenTo(bus, 'news')).toBe(0);
  expect(await redrivenTo(bus, 'pay')).toBe(1);
});

test('a later temporary queue of the name gets no dead letter', async ({ bus }) => {
  const make = () => bus.queue({ temporary: true, ...FRAGILE }, '_Q.replies');
  const first = await make();
  await fail(first, 'x');
  await first.delete();
  await make();
  expect(await bus.system.post('redrive', {})).toMatchObject({
    count: 0,
    skipped: [{ reason: expect.stringContaining('later temporary queue') }],
  });
});

test('a dead letter that does not name its topic is kept', async ({ bus, connect }) => {
  await bus.topicSpace();
  await fail(await bus.queue(FRAGILE), 'x');
  const system = connect().queue(bus.system.name);
  const { value } = await system.dump().next();
  await bus.system.post('purge', {});
  await system.load([
    { ...value, exception: { ...value.exception, destination: 'events', inTransit: true } },
  ]);
  expect(await system.redrive()).toMatchObject({ count: 0 });
  expect(await bus.system.contents()).toEqual(['x']);
});

// It takes thousands for a redrive to outlast a failure.
test.skipIf(rig)('a redrive leaves those that fail again meanwhile', async ({ bus, connect }) => {
  const orders = await bus.queue(FRAGILE);
  for (let count = 0; count < 3; count++) await fail(orders, numbered(1000));
  let isOver = false;
  const redriving = connect()
    .queue('orders')
    .exceptions.redrive()
    .finally(() => {
      isOver = true;
    });
  while (!isOver) {
    const batch = await orders.receive({ max: 1000, waitMs: 100 });
    if (batch.length > 0) await orders.nack(batch);
  }
  expect(await redriving).toMatchObject({ count: 3000 });
});

test('a dead letter does not expire beyond a link', async ({ bus, otherBus }) => {
  const dead = await otherBus.queue({ expirationMs: 60_000 }, 'dead');
  await bus.part('links', otherBus.name, {});
  const exceptionDestination = { bus: otherBus.name, destination: 'dead' };
  await fail(await bus.queue({ ...FRAGILE, exceptionDestination }), 'x');
  const [{ expiresAt }] = await comesToHold(dead, ['x']);
  expect(expiresAt).toBeUndefined();
});
