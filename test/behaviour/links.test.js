import { expect } from 'vitest';
import { bodies, keyForLink, numbered } from '../support/api.js';
import { comesToHold, eventually, refusal, test } from '../support/behaviour.js';
import { noise } from '../support/random.js';

/** Each bus calls the other `far`. A remote link goes out over HTTP, and comes back to the same deployment. */
async function join({ backend, bus, otherBus }, kind) {
  const remote = kind === 'remote' && {
    address: backend.url,
    apiKey: await keyForLink(backend, bus),
  };
  await Promise.all([
    bus.part('links', 'far', { remoteBus: otherBus.name, knownAs: 'far', ...remote }),
    otherBus.part('links', 'far', { remoteBus: bus.name, knownAs: 'far', ...remote }),
  ]);
}

for (const kind of ['local', 'remote']) {
  test(`messages cross a ${kind} link whole and in order, and a reply finds its way back`, async ({
    backend,
    bus,
    otherBus,
    connect,
  }) => {
    await join({ backend, bus, otherBus }, kind);
    const orders = await otherBus.queue();
    const foreign = await bus.queue({ type: 'foreign', targetBus: 'far', defaultPriority: 6 });
    const rich = {
      body: 'naïve \u0001',
      properties: { n: { type: 'long', value: '9007199254740993' } },
      type: 'Placed',
    };
    const binary = { bodyBase64: noise(40_000).toString('base64') };
    const { messages } = await foreign.send([rich, binary, ...numbered(150)]);
    await eventually(async () => expect(await orders.stats()).toMatchObject({ depth: 152 }));
    const arrived = await orders.drain();
    expect(arrived.slice(0, 2)).toMatchObject([{ ...rich, ...messages[0], priority: 6 }, binary]);
    expect(bodies(arrived.slice(2))).toEqual(numbered(150));

    const reply = connect().queue('orders').request('price?');
    const [request] = await connect({ bus: otherBus.name })
      .queue('orders')
      .receive({ waitMs: 25_000 });
    expect(request.replyTo).toMatchObject({ bus: 'far' });
    await request.reply('12.50');
    expect((await reply).body).toBe('12.50');
    expect((await refusal(foreign.receive())).detail).toContain('another bus');
  });
}

test('aliases, paths and exception destinations cross a link, and a redrive crosses back', async ({
  backend,
  bus,
  otherBus,
}) => {
  await join({ backend, bus, otherBus }, 'local');
  const [there, failed] = [await otherBus.queue({}, 'there'), await otherBus.queue({}, 'failed')];
  const queue = await bus.queue({
    maxFailedDeliveries: 1,
    exceptionDestination: { bus: 'far', destination: 'failed' },
  });
  await (await bus.alias('renamed', 'there', { targetBus: 'far' })).send('by alias');
  await queue.send({
    body: 'and back',
    forwardRoutingPath: [{ bus: 'far', destination: 'there' }, 'orders'],
  });
  await bus.transact({
    send: [{ destination: { bus: 'far', destination: 'nowhere' }, messages: [{ body: 'lost' }] }],
  });
  await comesToHold(there, ['by alias']);
  expect(await comesToHold(otherBus.system, ['lost'])).toMatchObject([
    { exception: { reason: 15 } },
  ]);
  await queue.nack(await queue.receive({ waitMs: 25_000 }));
  expect(await comesToHold(failed, ['and back'])).toMatchObject([
    { exception: { reason: 35, bus: 'far', destination: 'orders' } },
  ]);
  await failed.post('redrive', {});
  await comesToHold(queue, ['and back']);
  expect((await refusal(bus.alias('typo', 'their', { targetBus: 'far' }))).detail).toContain(
    'no destination of that name',
  );
  const loop = await otherBus.alias('loop', 'renamed', { targetBus: 'far' });
  expect((await refusal(bus.at('renamed').modify({ target: loop.name }))).detail).toContain('loop');
});

test('a link that is down or paused keeps its messages, says why, and never shows its key', async ({
  api,
  backend,
  bus,
  otherBus,
}) => {
  const orders = await otherBus.queue();
  const path = `${bus.path}/links/far`;
  await bus.part('links', 'far', {
    remoteBus: otherBus.name,
    address: backend.url,
    apiKey: 'bw_revoked',
  });
  await (await bus.queue({ type: 'foreign', targetBus: 'far' })).send(numbered(3));
  await eventually(async () =>
    expect(await api.call('GET', path)).toMatchObject({
      state: 'down',
      reason: expect.stringContaining('401'),
    }),
  );
  const apiKey = await keyForLink(backend, bus);
  const paused = await api.call('PATCH', path, { apiKey, paused: true });
  expect([paused.state, await bus.at(paused.queue).contents()]).toEqual(['paused', numbered(3)]);
  const shown = [
    paused,
    await api.call('GET', `${bus.path}/links`),
    await api.call('GET', `${bus.path}/destinations`),
  ];
  expect(JSON.stringify(shown)).not.toContain(apiKey);
  expect(await refusal(api.call('DELETE', path))).toMatchObject({ code: 'DestinationNotEmpty' });
  expect(
    (await refusal(api.call('PATCH', path, { address: 'http://127.0.0.1:9' }))).detail,
  ).toContain('apiKey');
  expect(await refusal(bus.at(paused.queue).send('x'))).toMatchObject({ code: 'SendNotAllowed' });
  await api.call('PATCH', path, { paused: false });
  await comesToHold(orders, numbered(3));
});

test('a transmission that comes again, or late, stores nothing twice', async ({ api, bus }) => {
  const queue = await bus.queue();
  const labels = {
    isText: false,
    priority: 0,
    reliability: 'ASSURED_PERSISTENT',
    sentAt: 1,
    expiresAt: 0,
    dueAt: 0,
    hops: 0,
  };
  const transmit = (...numbers) =>
    api.call('POST', `${bus.path}/links/far/messages`, {
      stream: 'one',
      messages: numbers.map((body) => ({
        ...labels,
        sequence: body,
        destination: 'orders',
        message: { id: body.repeat(32), body },
      })),
    });
  for (const batch of ['12', '123', '34', '1']) await transmit(...batch);
  expect(await queue.contents()).toEqual([...'1234']);
  expect((await refusal(transmit('6', '5'))).detail).toContain('above the one before');
});

test('a link must lead somewhere that is allowed, and leave replies a way back', async ({
  bus,
}) => {
  const remote = { address: 'http://127.0.0.1:9', apiKey: 'k' };
  const mistakes = [
    ['nowhere', {}, 'no other bus named "nowhere"'],
    [bus.name, remote, 'name of its own bus'],
    ['far', { ...remote, address: 'https://elsewhere.example' }, 'allow-list'],
    ['far', { ...remote, remoteBus: bus.name }, 'knownAs'],
  ];
  for (const [name, settings, cause] of mistakes)
    expect((await refusal(bus.part('links', name, settings))).detail).toContain(cause);
});

test('a message passes through a full queue, although it crosses with others that find no room', async ({
  backend,
  bus,
  otherBus,
}) => {
  await join({ backend, bus, otherBus }, 'local');
  await bus.part('links', 'far', { remoteBus: otherBus.name, knownAs: 'far', paused: true });
  const full = await otherBus.queue({ maxMessages: 1 }, 'full');
  const beyond = await otherBus.queue({}, 'beyond');
  const foreign = await bus.queue({ type: 'foreign', targetBus: 'far' }, 'full');
  const forwardRoutingPath = [{ bus: 'far', destination: 'beyond' }];
  await foreign.send(['fits', 'has no room', { body: 'passes', forwardRoutingPath }]);
  await bus.part('links', 'far', { remoteBus: otherBus.name, knownAs: 'far' });
  await comesToHold(beyond, ['passes']);
  await comesToHold(full, ['fits']);
  await comesToHold(otherBus.system, ['has no room']);
});
