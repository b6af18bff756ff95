import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { metered } from '../../cli/cost/meter.ts';
import { BrokerError } from '../../shared/errors.ts';
import { NotReached, TimedOut } from '../../shared/ports/outbound.ts';
import { bodies, busApi, numbered } from '../support/api.js';
import { refusal } from '../support/behaviour.js';
import { drainByForwarding } from '../support/drains.js';
import { inProcess, intercepted } from '../support/in-process.js';
import { seeded } from '../support/random.js';

async function world(onTestFinished) {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const bus = handler();
  async function drain(destination, ports, hasTime = () => true) {
    const { uuid } = await bus.at(destination).show();
    return drainByForwarding(handler(ports).broker, { bus: 'default', destination, uuid }, hasTime);
  }
  /** A mediated queue, whose endpoint is `answer`. It sees the bodies of each call. */
  async function mediated(answer, settings) {
    await bus.part('transports', 'hook', { type: 'http', address: 'http://127.0.0.1:9/' });
    await bus.part('mediations', 'm', { handlers: [{ type: 'transport', transport: 'hook' }] });
    async function call(_, __, json) {
      const messages = JSON.parse(json).messages.map(({ message }) => message);
      await answer(bodies(messages));
      return JSON.stringify({ results: messages.map(({ id }) => ({ id })) });
    }
    return [await bus.queue({ mediation: 'm', ...settings }), { ...base.outbound, call }];
  }
  async function linked(settings, farSettings) {
    const far = busApi(bus.api, 'far');
    await bus.api.call('PUT', far.path, {});
    await bus.part('links', 'far', settings);
    const orders = await far.queue(farSettings);
    return [await bus.queue({ type: 'foreign', targetBus: 'far' }), orders, far];
  }
  return { base, clock, bus, drain, mediated, linked };
}

test('2,000 messages are mediated once and in order, by rival drains that keep dying', async ({
  onTestFinished,
}) => {
  const { base, clock, drain, mediated } = await world(onTestFinished);
  const random = seeded('relay');
  const [queue, outbound] = await mediated(() => setImmediate());
  for (let sent = 0; sent < 2000; sent += 25) await queue.send(numbered(25, sent));
  let deaths = 0;
  function mortal() {
    let isDead = false;
    const skew = Math.round(random() * 12_000 - 6000);
    const store = intercepted(base.store, async (_, call) => {
      const result = isDead ? undefined : await call();
      isDead ||= random() < 0.02 && ++deaths > 0;
      if (isDead) throw new BrokerError('Unavailable', 'The handler died.');
      return result;
    });
    return drain('orders', {
      store,
      outbound,
      clock: { ...clock, now: () => clock.now() + skew },
    }).catch(({ code }) => expect(code).toBe('Unavailable'));
  }
  while ((await queue.stats()).depth < 2000) {
    await Promise.all([mortal(), mortal(), mortal()]);
    clock.advance(6000);
  }
  expect([deaths > 20, bodies(await queue.drain())]).toEqual([true, numbered(2000)]);
});

test('a handler that is slow gets smaller batches, and a message that hangs it fails in the end', async ({
  onTestFinished,
}) => {
  const { clock, bus, drain, mediated } = await world(onTestFinished);
  const [queue, outbound] = await mediated(
    (batch) => {
      if (batch.length > 2 || batch.includes('3')) throw new TimedOut('Too slow.');
    },
    { maxFailedDeliveries: 3 },
  );
  await queue.send(numbered(10));
  for (let round = 0; round < 3; round++, clock.advance(15_000))
    await drain('orders', { outbound });
  expect([await queue.contents(), await bus.system.contents()]).toEqual([
    numbered(10).toSpliced(3, 1),
    ['3'],
  ]);
});

test('a drain does not stay for an outage, nor for an empty point that has stopped on error', async ({
  onTestFinished,
}) => {
  const { base, bus, drain, mediated } = await world(onTestFinished);
  let failure = new NotReached('Refused.');
  const settings = { maintainStrictMessageOrder: true, exceptionDestination: '' };
  const [queue, outbound] = await mediated(() => failure && Promise.reject(failure), settings);
  await queue.send('poison');
  const store = metered(base.store);
  expect([await drain('orders', { outbound, store }), store.reading().calls < 100]).toEqual([
    'idle',
    true,
  ]);
  failure = new Error('Unreadable.');
  await queue.modify({ description: 'A change ends the wait.' });
  await drain('orders', { outbound });
  expect((await queue.points()).at(-1).state).toBe('stoppedOnError');
  await queue.post('purge', { mediationPoint: 'orders@main' });
  await queue.modify({ mediationEngines: (await bus.engines('b')).slice(1) });
  await queue.send('next');
  await drain('orders', { outbound });
  await queue.post('mediation-points/b/stop');
  await queue.modify({ mediation: null });
  await drain('orders', { outbound });
  expect(await queue.contents()).toEqual(['next']);
});

test('a hop takes as much of a backlog as it can, and turns away only what is wrong', async ({
  onTestFinished,
}) => {
  const { drain, linked } = await world(onTestFinished);
  const reliability = 'RELIABLE_PERSISTENT';
  const [foreign, orders, far] = await linked(
    {},
    { maxMessages: 25, reliability, maxReliability: reliability },
  );
  await foreign.send('assured');
  for (let sent = 0; sent < 40; sent += 10)
    await foreign.send(numbered(10, sent).map((body) => ({ body, reliability })));
  await drain('_SYSTEM.Link.far');
  expect([await orders.contents(), await far.system.contents()]).toEqual([
    numbered(25),
    ['assured', ...numbered(15, 25)],
  ]);
});

test('an expiry belongs to the place where a message waits, and starts anew on a redrive', async ({
  onTestFinished,
}) => {
  const { clock, bus, drain, linked } = await world(onTestFinished);
  const [foreign, orders] = await linked({ expirationMs: 60_000 });
  const end = await bus.queue({ expirationMs: 60_000 }, 'end');
  await foreign.send('crossed');
  await end.send({ body: 'passed through', forwardRoutingPath: ['orders'] });
  await end.send({ body: 'redriven', forwardRoutingPath: ['checks', 'end'] });
  await drain('_SYSTEM.Link.far');
  clock.advance(3_600_000);
  await bus.queue({}, 'checks');
  await bus.system.post('redrive');
  expect([await orders.contents(), await end.contents()]).toEqual([
    ['crossed', 'passed through'],
    ['redriven'],
  ]);
});

test('a later hop whose only point is closed holds the message', async ({ onTestFinished }) => {
  const { bus, drain } = await world(onTestFinished);
  const end = await bus.queue({}, 'end');
  await end.gate('main', false);
  await bus.part('mediations', 'm', { handlers: [{ type: 'reroute', to: ['end'] }] });
  await (await bus.queue({ mediation: 'm' })).send('held');
  await drain('orders');
  expect([await end.contents(), await end.receive()]).toEqual([['held'], []]);
});

test('when strict order is turned on, what every point holds comes first', async ({
  onTestFinished,
}) => {
  const { bus } = await world(onTestFinished);
  const queue = await bus.queue({ engines: await bus.engines('b') });
  await queue.send(['1', '2'], { engine: 'b' });
  await queue.modify({ maintainStrictMessageOrder: true });
  await queue.send(['3', '4'], { engine: 'b' });
  expect(bodies(await queue.drain())).toEqual(['1', '2', '3', '4']);
});

test('a request is not sent while its reply queue is out of service', async ({
  onTestFinished,
}) => {
  const { bus } = await world(onTestFinished);
  const queue = await bus.queue({ engines: (await bus.engines('b')).slice(1) });
  await bus.engine('main', 'stop');
  expect(await refusal(queue.post('request', { message: { body: 'x' } }))).toMatchObject({
    code: 'EngineStopped',
  });
  expect(await queue.contents()).toEqual([]);
});
