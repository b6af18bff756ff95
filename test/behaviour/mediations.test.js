import { Webhook } from 'standardwebhooks';
import { expect } from 'vitest';
import { mediationHandler } from '../../client/index.ts';
import { bodies, numbered } from '../support/api.js';
import { test as base, comesToHold, eventually, refusal } from '../support/behaviour.js';
import { startEndpoint } from '../support/endpoint.js';

const test = base.extend({
  /** A mediation named `checks`, whose first handler is an endpoint. `outage` may answer in its place. */
  endpoint: ({ bus, onTestFinished }, use) =>
    use(async (mediate, { outage, after = [], ...settings } = {}) => {
      const handle = mediationHandler(mediate);
      const endpoint = await startEndpoint(
        onTestFinished,
        async ([request]) => outage?.(request) ?? { body: await handle(request) },
      );
      const { secret } = await bus.part('transports', 'hook', {
        type: 'http',
        address: endpoint.url,
      });
      await bus.part('mediations', 'checks', {
        handlers: [{ type: 'transport', transport: 'hook' }, ...after],
        ...settings,
      });
      return { ...endpoint, secret };
    }),
});

const stateBecomes = (queue, expected) =>
  eventually(async () =>
    expect((await queue.points()).at(-1)).toMatchObject({ type: 'mediation', ...expected }),
  );

test('built-in handlers run in order, on the messages that the selector picks', async ({ bus }) => {
  const large = await bus.queue({}, 'large');
  await bus.part('mediations', 'sort', {
    selector: 'amount IS NOT NULL',
    handlers: [
      { type: 'filter', selector: 'amount > 0' },
      { type: 'SETPROPERTIES', properties: { band: 'high' }, when: 'amount > 100' },
      { type: 'removeProperties', names: ['card'] },
      { type: 'reroute', to: ['large'], when: "band = 'high'" },
    ],
  });
  const queue = await bus.queue({ mediation: 'sort' });
  const order = (amount) => ({ body: String(amount), properties: { amount, card: '4111' } });
  const { messages } = await queue.send([order(5), order(0), order(500), order(undefined)]);
  const stayed = await comesToHold(queue, ['5', 'undefined']);
  expect(stayed.map(({ id, properties }) => [id, properties])).toEqual([
    [messages[0].id, { amount: 5 }],
    [messages[3].id, { card: '4111' }],
  ]);
  expect((await large.drain())[0].properties).toEqual({ amount: 500, band: 'high' });
  expect((await queue.stats()).discarded).toEqual({ mediation: 1 });
});

test('an endpoint changes, discards and sends, with signed requests and context', async ({
  bus,
  endpoint,
}) => {
  const audit = await bus.queue({}, 'audit');
  const { requests, secret } = await endpoint(
    (message, { properties, destination, send }) => {
      if (properties.seen) return void Object.assign(message.properties, properties);
      properties.seen = true;
      send('audit', `${message.body} on ${destination}`);
      message.body = message.body.toUpperCase();
      return message.topic !== 'spam';
    },
    {
      contextProperties: { tier: 'bronze', region: 'EU' },
      after: [{ type: 'transport', transport: 'hook' }],
    },
  );
  const space = await bus.topicSpace({ mediation: 'checks', contextProperties: { tier: 'gold' } });
  const subscription = await space.subscribe('all');
  await space.send([
    { topic: 'spam', body: 'buy' },
    { topic: 'orders', body: 'placed', replyTo: 'audit' },
  ]);
  expect(await comesToHold(subscription, ['PLACED'])).toMatchObject([
    { topic: 'orders', replyTo: 'audit', properties: { tier: 'gold', region: 'EU', seen: true } },
  ]);
  expect(await audit.contents()).toEqual(['buy on events', 'placed on events']);
  expect(new Webhook(secret).verify(requests[0].raw, requests[0].headers)).toMatchObject({
    mediation: 'checks',
  });
});

test('a failure sends the original to the exception destination, and a redrive mediates it again', async ({
  bus,
  endpoint,
}) => {
  let isMended = false;
  const crashes = ({ messages }) =>
    !isMended && messages.some(({ message }) => message.body === 'crashes');
  await endpoint(
    (message) => {
      const { body } = message;
      message.body += '!';
      if (!isMended && body === 'throws') throw new Error('no such account');
      if (!isMended && body === 'malformed') message.priority = 12;
    },
    { outage: (request) => (crashes(request) ? { status: 500 } : undefined) },
  );
  const queue = await bus.queue({ mediation: 'checks' });
  await queue.send(['throws', 'fine', 'malformed', 'crashes']);
  const failed = await comesToHold(bus.system, ['throws', 'malformed', 'crashes']);
  expect(failed.map(({ exception }) => exception)).toMatchObject([
    { reason: 101, destination: 'orders', detail: expect.stringContaining('no such account') },
    { reason: 102, detail: expect.stringContaining('priority') },
    { reason: 101, detail: expect.stringContaining('500') },
  ]);
  isMended = true;
  await bus.system.post('redrive', {});
  await comesToHold(queue, ['fine!', 'throws!', 'malformed!', 'crashes!']);
});

test('through an outage messages wait, and keep their strict order', async ({ bus, endpoint }) => {
  let isDown = true;
  await endpoint(() => {}, { batchSize: 3, outage: () => (isDown ? { status: 503 } : undefined) });
  const queue = await bus.queue({ mediation: 'checks', maintainStrictMessageOrder: true });
  await queue.send(numbered(8).map((body) => ({ body, priority: Number(body) })));
  await stateBecomes(queue, { state: 'waiting', reason: expect.stringContaining('503') });
  expect([await queue.receive(), await bus.system.contents()]).toEqual([[], []]);
  await queue.modify({ mediation: null });
  await queue.send('8');
  isDown = false;
  await comesToHold(queue, numbered(9));
});

test('a stopped point keeps its messages, and one with nowhere to put a failure stops on error', async ({
  bus,
  endpoint,
}) => {
  await endpoint(({ body }) => {
    if (body === 'poison') throw new Error('unreadable');
  });
  const queue = await bus.queue({ mediation: 'checks', exceptionDestination: '' });
  expect(await queue.post('mediation-points/main/stop')).toMatchObject({ state: 'stopped' });
  const { messages } = await queue.send(['first', 'poison', 'last']);
  const mediationPoint = 'orders@main';
  expect(await queue.stats()).toMatchObject({
    depth: 0,
    mediationPoints: [{ name: mediationPoint, depth: 3 }],
  });
  expect(await refusal(queue.delete())).toMatchObject({ code: 'DestinationNotEmpty' });
  await queue.post('mediation-points/main/start');
  await stateBecomes(queue, {
    state: 'stoppedOnError',
    reason: expect.stringContaining('unreadable'),
  });
  expect(bodies((await queue.browse({ mediationPoint })).messages)).toEqual(['poison', 'last']);
  await queue.post('purge', { mediationPoint, ids: [messages[1].id] });
  await queue.post('mediation-points/main/start');
  await comesToHold(queue, ['first', 'last']);
});

test('a full queue makes its mediation wait, and a sole closed point stops it', async ({ bus }) => {
  await bus.part('mediations', 'none', {});
  const queue = await bus.queue({ mediation: 'none', maxMessages: 1 });
  await queue.send('1');
  await comesToHold(queue, ['1']);
  await queue.send('2');
  await stateBecomes(queue, { state: 'waiting' });
  expect(await refusal(queue.send('3'))).toMatchObject({ code: 'DestinationFull' });
  await queue.gate('main', false);
  await stateBecomes(queue, { state: 'stoppedOnError' });
  await queue.drain();
  await queue.gate('main', true);
  await queue.post('mediation-points/main/start');
  await comesToHold(queue, ['2']);
});

test("an alias's scope, and a delay, last through the mediation", async ({ bus }) => {
  await bus.part('mediations', 'none', {});
  const queue = await bus.queue({ engines: await bus.engines('b'), mediation: 'none' });
  const alias = await bus.alias('scoped', 'orders', {
    mediationPoints: ['orders@b'],
    queuePoints: ['orders@main'],
  });
  await queue.post('mediation-points/b/stop');
  await alias.send({ body: 'later', delayMs: 3_600_000 }, { engine: 'main' });
  expect((await queue.stats()).mediationPoints).toEqual([
    { name: 'orders@main', depth: 0 },
    { name: 'orders@b', depth: 1 },
  ]);
  await queue.post('mediation-points/b/start');
  expect(await comesToHold(alias, ['later'])).toMatchObject([{ state: 'delayed' }]);
});

test('what a mediation names must exist, and one in use is not deleted', async ({ api, bus }) => {
  const mistakes = [
    [
      { handlers: [{ type: 'transport', transport: 'nowhere' }] },
      'no function or endpoint named "nowhere"',
    ],
    [{ handlers: [{ type: 'log' }] }, 'Expected a type of'],
    [{ handlers: [{ type: 'filter', selector: 'a =' }] }, 'selector'],
  ];
  for (const [settings, cause] of mistakes)
    expect((await refusal(bus.part('mediations', 'm', settings))).detail).toContain(cause);
  expect((await refusal(bus.queue({ mediation: 'm' }))).detail).toContain('no mediation named "m"');
  await bus.part('mediations', 'm', {});
  await bus.queue({ mediation: 'm' });
  expect(await refusal(api.call('DELETE', `${bus.path}/mediations/m`))).toMatchObject({
    code: 'InUse',
  });
});
