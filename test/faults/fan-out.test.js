import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { metered } from '../../cli/cost/meter.ts';
import { BrokerError } from '../../shared/errors.ts';
import { within } from '../../shared/ports/clock.ts';
import { sweep } from '../../shared/workers/sweep/sweep.ts';
import { numbered } from '../support/api.js';
import { storedPayloads } from '../support/backlog.js';
import { drainByPush, drainOutbox } from '../support/drains.js';
import { inProcess, intercepted } from '../support/in-process.js';
import { noise, seeded } from '../support/random.js';

const PUBLISHERS = 4;
const EACH = 2500;

test("10,000 publications reach 20 subscriptions once and in each publisher's order, through every fault", async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const random = seeded('fan-out');
  const faults = { dropped: 0, doubled: 0, killed: 0 };
  const strikes = (kind, chance) => random() < chance && ++faults[kind];
  const skewed = () => {
    const skew = Math.round(random() * 100 - 50);
    return { ...clock, now: () => clock.now() + skew };
  };
  const space = await handler().topicSpace();
  const kinds = [
    {},
    { maintainStrictMessageOrder: true },
    { maintainStrictMessageOrder: true, orderScope: 'group' },
    { maxMessages: 1e6 },
  ];
  const subscriptions = [];
  for (const name of numbered(20))
    subscriptions.push(await space.subscribe(name, { shared: true, ...kinds[name % 4] }));
  clock.advance(1000);

  const events = [];
  async function publish(event) {
    if (!strikes('dropped', 0.3)) events.push(event, ...(strikes('doubled', 0.3) ? [event] : []));
  }
  async function runPublisher(publisher) {
    for (let sent = 0, after; sent < EACH; ) {
      const size = Math.min(EACH - sent, 1 + Math.floor(random() ** 3 * 250));
      const body = noise(random() < 0.3 ? 400 : 4, String(sent)).toString('hex');
      const messages = numbered(size, sent).map((n) => ({
        body,
        groupId: `p${publisher}`,
        correlationId: n,
      }));
      after = (
        await handler({ clock: skewed(), events: { publish } })
          .at('events')
          .send(messages, { after })
      ).messages.at(-1).id;
      sent += size;
      clock.advance(50);
    }
  }

  // Once killed, a drain does nothing more, not even give up its lease.
  function mortal() {
    let isDead = false;
    const store = intercepted(base.store, async (_, call) => {
      if (random() < 0.2) await setImmediate();
      const result = isDead ? undefined : await call();
      isDead ||= strikes('killed', 0.004);
      if (isDead) throw new BrokerError('Unavailable', 'The handler died.');
      return result;
    });
    return handler({ store, clock: skewed() }).broker;
  }
  let isPublishing = true;
  async function runDrains() {
    while (isPublishing || events.length > 0) {
      const [event] = events.splice(Math.floor(random() * events.length), 1);
      if (event)
        await drainOutbox(mortal(), event.outbox, within(clock, 90_000)).catch((error) =>
          expect(error.code).toBe('Unavailable'),
        );
      // Sometimes by enough to end the lease of a drain that is still alive.
      clock.advance(event && random() < 0.3 ? 6000 : 0);
      await setImmediate();
    }
  }
  const draining = Promise.all([runDrains(), runDrains()]);
  await Promise.all(numbered(PUBLISHERS).map(runPublisher));
  isPublishing = false;
  await draining;
  clock.advance(60_000);
  await sweep(base, 50_000);
  clock.advance(2 * base.graceMs);
  await sweep(base, 50_000);

  for (const [kind, count] of Object.entries(faults)) expect(count, kind).toBeGreaterThan(3);
  for (const subscription of subscriptions) {
    const next = { p0: 0, p1: 0, p2: 0, p3: 0 };
    const outOfOrder = (await subscription.drain()).filter(
      ({ groupId, correlationId }) => Number(correlationId) !== next[groupId]++,
    );
    expect([outOfOrder.length, Object.values(next)], subscription.name).toEqual([
      0,
      Array(PUBLISHERS).fill(EACH),
    ]);
  }
});

test('a subscription gets what is published after its creation was confirmed, by a handler that was warm', async ({
  onTestFinished,
}) => {
  const { clock, handler } = await inProcess(onTestFinished);
  const space = await handler({ distributed: true }).topicSpace();
  const fanOut = handler().broker;
  const publisher = handler({
    events: { publish: ({ outbox }) => drainOutbox(fanOut, outbox, within(clock, 1000)) },
  }).at('events');
  await publisher.send('warms the caches');
  clock.advance(1);
  const subscription = await space.subscribe('new');
  await publisher.send('after');
  expect(await subscription.contents()).toEqual(['after']);
});

test('a drain that loses a race leaves the winner its retained payload and its pointers', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const bus = handler();
  const space = await bus.topicSpace();
  const queue = await bus.queue({ indexCorrelationId: true });
  await space.subscribe('s', { deliverTo: 'orders' });
  const body = noise(6000).toString('hex');
  await space.send({ body, retain: true, correlationId: 'c' });
  const outbox = { bus: 'default', destination: 'events', uuid: (await space.show()).uuid };
  let commits = 0;
  const overtaken = intercepted(base.store, async (name, call) => {
    if (name === 'commit' && commits++ === 0) {
      clock.advance(6000);
      await drainOutbox(base, outbox, within(clock, 1000));
    }
    return call();
  });
  await drainOutbox(handler({ store: overtaken }).broker, outbox, within(clock, 60_000));
  expect(await queue.drain({ correlationId: 'c' })).toMatchObject([{ body }]);
  expect(await (await space.subscribe('late')).drain()).toMatchObject([{ body }]);
});

test('a listener writes nothing, and the sweep trims what the channel no longer retains', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const meter = metered(base.store);
  const { api, path, ...bus } = handler({ store: meter });
  await bus.part('channels', 'news', {});
  const space = await bus.topicSpace({ channel: 'news' });
  const listen = (cursor) =>
    api.call('GET', `${path}/channels/news/messages${cursor ? `?cursor=${cursor}` : ''}`);
  const { cursor } = await listen();
  await space.send(noise(6000).toString('hex'));
  const later = async (ms) => {
    clock.advance(ms);
    await sweep(base, 50_000);
  };
  await later(15_000);
  meter.reading();
  expect([(await listen(cursor)).messages.length, meter.reading().writeUnits]).toEqual([1, 0]);
  for (const ms of [200_000, 86_400_000, base.graceMs]) await later(ms);
  expect([await listen(cursor), await storedPayloads(base)]).toMatchObject([
    { messages: [], missed: 1 },
    [],
  ]);
});

test('the sweep wakes a push whose event was lost, or whose work is far off', async ({
  onTestFinished,
}) => {
  const { clock, handler } = await inProcess(onTestFinished);
  const bus = handler();
  await bus.part('transports', 'hook', { type: 'http', address: 'http://127.0.0.1:9/' });
  const queue = await bus.queue({ push: { transport: 'hook' } });
  const sentAt = clock.now();
  await queue.send(['now', { body: 'later', delayMs: 1_000_000 }]);
  const calls = [];
  const outbound = {
    obstacle() {},
    deliver: async () => calls.push(clock.now() - sentAt) && { failed: new Map() },
  };
  const woken = [];
  const { broker } = handler({ outbound, events: { publish: async (event) => woken.push(event) } });
  while (clock.now() < sentAt + 1_200_000) {
    clock.advance(60_000 - (clock.now() % 60_000));
    await sweep(broker, 50_000);
    for (const { queue } of woken.splice(0)) await drainByPush(broker, queue, () => true);
  }
  expect(calls.map((ms) => Math.floor(ms / 1000))).toEqual([60, 1000]);
});

test('diagnose says when no event has woken the fan-out', async ({ onTestFinished }) => {
  const { handler, clock } = await inProcess(onTestFinished);
  const bus = handler();
  const space = await bus.topicSpace();
  await space.subscribe('all');
  await space.send('x');
  clock.advance(30_000);
  expect((await bus.api.call('GET', `${space.path}/diagnosis`)).findings).toMatchObject([
    { code: 'fanOutLate', summary: expect.stringContaining('for 30 s') },
  ]);
});
