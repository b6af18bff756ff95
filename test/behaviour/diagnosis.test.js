import { expect } from 'vitest';
import { A_WHILE, comesToHold, eventually, test } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';

const REMOTE = { address: 'http://127.0.0.1:9', apiKey: 'k' };

async function holding(bus, settings, message = 'x') {
  const queue = await bus.queue(settings);
  await queue.send(message);
  return queue;
}

/** Loads a message that was sent a minute ago. */
async function aged({ bus }) {
  const queue = await bus.queue();
  await queue.post('load', {
    messages: [{ body: 'x', sentAt: new Date(Date.now() - 60_000).toISOString() }],
  });
  return queue;
}

async function mediatedBy(bus, address) {
  await bus.part('transports', 'out', { type: 'http', address });
  await bus.part('mediations', 'ask', { handlers: [{ type: 'transport', transport: 'out' }] });
  return bus.queue({ mediation: 'ask' });
}

async function fullSubscriber(bus, overflowPolicy) {
  const space = await bus.topicSpace();
  const subscription = await space.subscribe('slow', { maxMessages: 1, overflowPolicy });
  await space.send('x');
  await comesToHold(subscription, ['x']);
  return space;
}

/** Each makes a destination with that one finding, whose summary has the words given. */
const cases = {
  sendClosed: [
    'refuses every send',
    async ({ bus }) => bus.alias('front', (await bus.queue()).name, { sendAllowed: false }),
  ],
  receiveClosed: ['refuses every receive', ({ bus }) => holding(bus, { receiveAllowed: false })],
  pointClosed: [
    '"orders@main" is closed',
    async ({ bus }) => {
      const queue = await bus.queue();
      await queue.gate('main', false);
      return queue;
    },
  ],
  engineStopped: [
    '"main" is stopped',
    async ({ bus }) => {
      const queue = await holding(bus);
      await bus.engine('main', 'stop');
      return queue;
    },
  ],
  mediationStopped: [
    'has been stopped',
    async ({ bus }) => {
      const queue = await mediatedBy(bus, REMOTE.address);
      await queue.post('mediation-points/main/stop');
      return queue;
    },
  ],
  mediationFailing: [
    'has been waiting since',
    async ({ bus }) => {
      const queue = await mediatedBy(bus, REMOTE.address);
      await queue.send('x');
      return queue;
    },
  ],
  linkPaused: [
    '"far" is paused',
    async ({ bus }) => {
      await bus.part('links', 'far', { ...REMOTE, paused: true });
      return bus.queue({ type: 'foreign', targetBus: 'far' });
    },
  ],
  linkDown: [
    'has been down since',
    async ({ bus }) => {
      await bus.part('links', 'far', REMOTE);
      return holding(bus, { type: 'foreign', targetBus: 'far' });
    },
  ],
  pushUnreachable: [
    '"out", which is missing',
    async ({ bus, api }) => {
      await bus.part('transports', 'out', { type: 'http', address: REMOTE.address });
      const queue = await bus.queue({ push: { transport: 'out' } });
      await api.call('DELETE', `${bus.path}/transports/out`);
      return queue;
    },
  ],
  blocked: [
    'has failed 1 times',
    async ({ bus }) => {
      const queue = await holding(bus, {
        exceptionDestination: '',
        maxFailedDeliveries: 1,
        blockedRetryTimeoutMs: 600_000,
        maintainStrictMessageOrder: true,
      });
      await queue.nack(await queue.receive({ waitMs: 5000 }));
      return queue;
    },
  ],
  silentConsumer: [
    '"worker" of "admin" has been silent',
    async ({ bus, backend }) => {
      const queue = await bus.queue({ receiveExclusive: true, consumerTimeoutMs: 6 * A_WHILE });
      await queue.receive({ consumer: 'worker' });
      await backend.pass(2 * A_WHILE);
      return queue;
    },
  ],
  full: ['maxMessages of 1, so sends are refused', ({ bus }) => holding(bus, { maxMessages: 1 })],
  subscriberFull: [
    '"slow" has reached its maxMessages',
    ({ bus }) => fullSubscriber(bus, 'rejectIncoming'),
  ],
  discarding: ['messages are discarded', ({ bus }) => fullSubscriber(bus, 'default')],
  nearlyFull: [
    'only small messages',
    ({ bus }) => holding(bus, { maxBytes: 1000 }, 'x'.repeat(600)),
  ],
  pathBroken: ['leads to "gone"', ({ bus }) => bus.queue({ defaultForwardRoutingPath: ['gone'] })],
  failing: [
    'are on "_SYSTEM.Exception',
    async ({ bus }) => {
      const queue = await holding(bus, { maxFailedDeliveries: 1 });
      await queue.nack(await queue.receive());
      return queue;
    },
  ],
  noSubscriptions: ['go nowhere', ({ bus }) => bus.topicSpace()],
  exceptions: [
    'The first is from "orders"',
    async ({ bus }) => {
      const queue = await holding(bus, { maxFailedDeliveries: 1 });
      await queue.nack(await queue.receive());
      return bus.system;
    },
  ],
  noConsumer: ['while 1 wait', aged],
  inFlight: [
    'Consumers hold 1',
    async (context) => {
      const queue = await aged(context);
      await queue.receive();
      return queue;
    },
  ],
  delayed: ['1 wait out a delay', ({ bus }) => holding(bus, {}, { body: 'x', delayMs: 600_000 })],
};

test.for(Object.keys(cases))('diagnose finds %s', async (code, { api, backend, bus, connect }) => {
  const [words, arrange] = cases[code];
  const { name } = await arrange({ api, backend, bus });
  await eventually(async () =>
    expect((await connect().queue(name).diagnose()).findings).toMatchObject([
      { code, summary: expect.stringContaining(words) },
    ]),
  );
});

test('diagnose says which clause of a selector fails', async ({ backend, bus, connect }) => {
  const queue = await bus.queue();
  const {
    messages: [{ id }],
  } = await queue.send({ body: 'x', properties: { region: 'eu\u001b', n: 5, code: '7' } });
  const summaries = async (query) =>
    (await connect().queue('orders').diagnose(query)).findings
      .filter(({ code }) => code !== 'noConsumer')
      .map(({ summary }) => summary);
  expect(
    await summaries({
      id,
      selector: 'n BETWEEN 1 AND 9 AND (code = 7 OR (n > 1 AND Vip)) AND (n + 1) * 2 = 12',
    }),
  ).toEqual([
    'The clause code = 7 is not true of that message: code is the text "7".',
    'The clause Vip is not true of that message: it has no Vip.',
  ]);
  expect(await summaries({ id, selector: 'n = 5' })).toEqual([
    expect.stringContaining('is here, and matches'),
  ]);
  expect(await summaries({ selector: 'n = 6' })).toEqual(['No message matches the selector.']);
  expect(await summaries({ id: '0'.repeat(32) })).toEqual([expect.stringContaining('is not here')]);

  const busway = async (...args) =>
    (
      await runBusway(['diagnose', ...args, '--bus', bus.name], {
        env: { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey },
      })
    ).stdout;
  expect(await busway('orders', '--id', id, '-s', "region = 'EU'")).toContain(
    'region is the text "eu\\u001b"',
  );
  expect(await busway((await bus.queue({}, 'empty')).name)).toBe('Nothing is in the way.\n');
});

test("a remedy can be pasted, and a subscription's trouble shows on its topic space", async ({
  bus,
  connect,
}) => {
  const space = await bus.topicSpace({}, "it's");
  const subscription = await space.subscribe('one', {
    exceptionDestination: '',
    maxFailedDeliveries: 2,
  });
  const {
    messages: [{ id }],
  } = await space.send('x');
  const diagnosed = connect().topicSpace(space.name);
  const first = async (source) => (await source.diagnose()).findings[0];
  await subscription.nack(await subscription.receive({ waitMs: 20_000 }));
  expect(await first(diagnosed.subscription('one'))).toMatchObject({ code: 'failing' });
  await subscription.nack(await subscription.receive({ waitMs: 20_000 }));
  expect((await first(diagnosed.subscription('one'))).remedy).toContain(
    `busway purge 'it'\\''s' --id ${id} --subscription one --bus ${bus.name}`,
  );
  await subscription.modify({ receiveAllowed: false });
  expect(await first(diagnosed)).toMatchObject({ code: 'receiveClosed' });
});
