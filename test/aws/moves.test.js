import { expect } from 'vitest';
import { busApi } from '../support/api.js';
import { afterSweep, eventually, rig, test } from '../support/behaviour.js';
import { rigQueue } from '../support/deployed.js';
import { startEndpoint } from '../support/endpoint.js';
import { noise } from '../support/random.js';

// Any function may have to move a payload in S3 between strict queues. These are the rare calls, and
// the check of the IAM policies needs to see each of them made.

const large = { bodyBase64: noise(40_000).toString('base64') };

test('each function moves a large message on to a strict exception destination', async ({
  backend,
  bus,
}) => {
  const strict = { maintainStrictMessageOrder: true };
  const failed = await bus.queue(strict, 'failed');
  const queue = await bus.queue({
    ...strict,
    maxFailedDeliveries: 1,
    exceptionDestination: 'failed',
  });
  const ways = {
    settle: (message) => queue.nack(message),
    receive: () => queue.receive(),
    admin: () => queue.post('purge', { ids: [] }),
    sweep: () =>
      afterSweep(backend, async () => expect(await failed.stats()).toMatchObject({ depth: 1 })),
  };
  for (const [name, move] of Object.entries(ways)) {
    await queue.send(large);
    const [message] = await queue.receive({ leaseMs: name === 'settle' ? 60_000 : 1000 });
    if (name !== 'settle') await backend.pass(1100);
    await move(message);
    expect(await failed.drain(), name).toMatchObject([large]);
  }
});

test('a transaction frees a strict queue, and a large payload', async ({ bus }) => {
  const queue = await bus.queue({ maintainStrictMessageOrder: true });
  await queue.send(large);
  const [{ receipt }] = await queue.receive();
  await bus.transact({
    ack: [{ destination: 'orders', receipts: [receipt] }],
    send: [{ destination: 'orders', messages: [{ body: 'next' }] }],
  });
  expect(await queue.drain()).toMatchObject([{ body: 'next' }]);
});

test('each function wakes the push of an exception destination', async ({ backend, bus }) => {
  await bus.part('transports', 'unused', { type: 'http', address: 'http://127.0.0.1:9/' });
  const failed = await bus.queue(
    { push: { transport: 'unused' }, receiveAllowed: false },
    'failed',
  );
  const queue = await bus.queue({ maxFailedDeliveries: 1, exceptionDestination: 'failed' });
  await queue.send(['nacked', 'lapsed']);
  await queue.nack(await queue.receive());
  await queue.receive({ leaseMs: 1 });
  await backend.pass(10);
  await queue.receive();
  expect(await failed.contents()).toEqual(['nacked', 'lapsed']);
});

test('a pushed message that keeps failing is held, and then moved with its payload', async ({
  bus,
  onTestFinished,
}) => {
  const endpoint = await startEndpoint(onTestFinished, () => ({ status: 500 }));
  await bus.part('transports', 'hook', { type: 'http', address: endpoint.url });
  const push = { transport: 'hook' };
  const failed = await bus.queue({ push, receiveAllowed: false }, 'failed');
  const queue = await bus.queue({
    push,
    maintainStrictMessageOrder: true,
    maxFailedDeliveries: 2,
    exceptionDestination: 'failed',
  });
  await queue.send(large);
  await eventually(async () => expect((await failed.browse()).messages).toMatchObject([large]));
});

/** A full strict queue, whose one large message is leased and has its group token hidden. */
async function heldQueue(bus, settings, name) {
  const queue = await bus.queue(
    { maintainStrictMessageOrder: true, maxMessages: 1, overflowPolicy: 'discardOld', ...settings },
    name,
  );
  await queue.send(large);
  await queue.nack(await queue.receive(), { delayMs: 3_600_000 });
  expect(await queue.receive({ waitMs: 1500 })).toEqual([]);
  return queue;
}

/** A full queue, whose one large message has expired and is to be kept. */
async function expiredQueue(bus, settings, name) {
  const queue = await bus.queue({ maxMessages: 1, onExpiry: 'exception', ...settings }, name);
  await queue.send({ ...large, timeToLiveMs: 1 });
  return queue;
}

const madeRoom = (queue) =>
  eventually(async () => expect((await queue.stats()).discarded).toEqual({ overflow: 1 }));

test('a send moves an expired message out of its way', async ({ bus }) => {
  await (await expiredQueue(bus)).send('fits');
  expect(await bus.system.drain()).toMatchObject([large]);
});

test('the fan-out makes room in a strict queue, and copies what another refuses', async ({
  bus,
}) => {
  const space = await bus.topicSpace();
  const queue = await heldQueue(bus);
  await bus.queue({ sendAllowed: false }, 'closed');
  await Promise.all(
    ['orders', 'closed'].map((deliverTo) => space.subscribe(deliverTo, { deliverTo })),
  );
  await space.send({ ...large, topic: 'new' });
  await madeRoom(queue);
  expect(await bus.system.receive({ waitMs: 25_000 })).toMatchObject([large]);
  expect(await queue.receive({ waitMs: 25_000 })).toMatchObject([{ topic: 'new' }]);
});

test('an import from SQS reaches every destination that takes it, making room as a send does', async ({
  api,
}) => {
  const bus = busApi(api, 'default');
  await bus.part('transports', 'from-queue', { type: 'sqs' });
  const imports = { import: ['from-queue'] };
  const held = await heldQueue(bus, imports, 'import.held');
  const expired = await expiredQueue(bus, imports, 'import.expired');
  const MessageAttributes = { region: { DataType: 'String', StringValue: 'EU' } };
  await rigQueue(rig, 'RigImport').send({ MessageBody: 'from SQS', MessageAttributes });
  await madeRoom(held);
  for (const queue of [held, expired]) {
    expect(await queue.receive({ waitMs: 25_000 })).toMatchObject([
      { body: 'from SQS', properties: { region: 'EU', JMS_TIBCO_IMPORTED: true } },
    ]);
  }
});
