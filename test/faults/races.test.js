import { expect, test } from 'vitest';
import { httpHandler } from '../../functions/handlers/http.ts';
import { allRoutes } from '../../functions/routes/all.ts';
import { BrokerError } from '../../shared/errors.ts';
import { sweep } from '../../shared/workers/sweep/sweep.ts';
import { bodies, numbered } from '../support/api.js';
import { fill, storedPayloads } from '../support/backlog.js';
import { refusal } from '../support/behaviour.js';
import { TEST_KEY } from '../support/embedded.js';
import { inProcess, intercepted, resent } from '../support/in-process.js';
import { noise } from '../support/random.js';

const large = (seed) => ({ bodyBase64: noise(40_000, seed).toString('base64') });
const isChunkPut = ([write]) => write.put?.m !== undefined;

/** A store that stops before it writes a new chunk, until `resume` is called. */
function stalling(store) {
  const gate = {};
  const reached = new Promise((resolve) => Object.assign(gate, { reach: resolve }));
  const resumed = new Promise((resolve) => Object.assign(gate, { resume: resolve }));
  const stalled = intercepted(store, async (name, call, args) => {
    if (name === 'write' && isChunkPut(args)) {
      gate.reach();
      await resumed;
    }
    return call();
  });
  return { store: stalled, reached, resume: gate.resume };
}

test('the sweep removes orphaned payloads, and none that a message needs', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const queue = await handler().queue();
  const dying = intercepted(base.store, (name, call, args) =>
    name === 'write' && isChunkPut(args)
      ? Promise.reject(new BrokerError('Unavailable', 'Died.'))
      : call(),
  );
  await refusal(handler({ store: dying }).at('orders').send(large('orphan')));
  const [orphan] = await storedPayloads(base);
  await queue.send([
    { ...large('a'), priority: 9 },
    large('b'),
    { ...large('c'), delayMs: 172_800_000 },
  ]);
  await queue.ack(await queue.receive());
  await sweep(base, 1000);
  expect(await storedPayloads(base)).toHaveLength(2);

  clock.advance(2 * base.graceMs);
  await sweep(base, 1000);
  expect(await storedPayloads(base)).toHaveLength(1);
  expect(await base.blobs.get(orphan, 0, 1)).toBeUndefined();
  for (const seed of ['b', 'c']) {
    expect(await queue.drain()).toMatchObject([large(seed)]);
    for (let pass = 0; pass < 2; pass++) {
      clock.advance(86_400_000);
      await sweep(base, 1000);
    }
  }
  expect(await storedPayloads(base)).toEqual([]);
});

test('an acknowledgement deletes a payload that only its chunk refers to', async ({
  onTestFinished,
}) => {
  const { base, handler } = await inProcess(onTestFinished);
  const queue = await handler().queue();
  await queue.send(large('a'));
  const [id] = await storedPayloads(base);
  await queue.drain();
  expect([await storedPayloads(base), await base.blobs.get(id, 0, 1)]).toEqual([[], undefined]);
});

const resending = (store) =>
  intercepted(store, (name, call, [write]) => (name === 'write' ? resent(call, write) : call()));

test.for([{}, { trace: 'on' }])(
  'writes that are all sent twice lose and repeat nothing, and refuse no good receipt: %j',
  async (settings, { onTestFinished }) => {
    const { base, handler } = await inProcess(onTestFinished);
    const queue = await handler({ store: resending(base.store) }).queue(settings);
    await queue.send(numbered(10));
    await queue.send('10');
    const [seen, refusals] = [[], new Set()];
    while (seen.length < 11) {
      const messages = await queue.receive({ max: 5 });
      // A resent deletion finds nothing, and cannot tell why.
      await queue.ack(messages).catch(({ code }) => refusals.add(code));
      seen.push(...messages);
    }
    expect(bodies(seen)).toEqual(numbered(11));
    expect([...refusals]).toEqual(['Unavailable']);
    expect(await queue.stats()).toMatchObject({ depth: 0 });
  },
);

test.for([{}, { trace: 'on' }])(
  'a message whose automatic acknowledgement is sent twice is still delivered: %j',
  async (settings, { onTestFinished }) => {
    const { base, handler } = await inProcess(onTestFinished);
    const queue = await handler({ store: resending(base.store) }).queue(settings);
    await queue.send('once');
    expect(bodies(await queue.receive({ autoAck: true }))).toEqual(['once']);
    expect(await queue.stats()).toMatchObject({ depth: 0 });
  },
);

/** The first attempt at the first such write never arrives, and `meanwhile` runs before the second. */
function lateOnce(store, isMeant, meanwhile) {
  let isDone = false;
  return intercepted(store, async (name, call, [write]) => {
    if (isDone || name !== 'write' || !isMeant(write)) return call();
    isDone = true;
    await meanwhile();
    const written = await call();
    return { ...written, mayBeStored: !written.ok };
  });
}

test('an automatic acknowledgement that is resent after its lease delivers nothing twice', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const queue = await handler().queue();
  await queue.send('once');
  const seen = [];
  const store = lateOnce(
    base.store,
    (write) => write.delete,
    async () => {
      clock.advance(31_000);
      seen.push(...(await queue.receive({ autoAck: true })));
    },
  );
  const own = await handler({ store }).at('orders').receive({ autoAck: true });
  expect(bodies([...seen, ...own])).toEqual(['once']);
});

test('a resent settlement that has only lost a race is made again', async ({ onTestFinished }) => {
  const { base, handler } = await inProcess(onTestFinished);
  const queue = await handler().queue({ trace: 'on' });
  await queue.send(['a', 'b']);
  const store = lateOnce(
    base.store,
    (write) => write.put?.m,
    () => queue.receive({ autoAck: true }),
  );
  expect(bodies(await handler({ store }).at('orders').receive({ autoAck: true }))).toEqual(['a']);
  expect(await queue.stats()).toMatchObject({ depth: 0 });
});

test('a resent acknowledgement of a lease that has plainly lapsed is refused', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const queue = await handler().queue();
  await queue.send('late');
  const held = await queue.receive({ leaseMs: 1000 });
  clock.advance(2000);
  const late = handler({ store: resending(base.store) }).at('orders');
  expect(await refusal(late.ack(held))).toMatchObject({ code: 'LeaseLost' });
});

test('a chunk that a resent put revives, after its payload has gone, is dropped and counted', async ({
  onTestFinished,
}) => {
  const { base, handler } = await inProcess(onTestFinished);
  const queue = await handler().queue();
  const reviving = intercepted(base.store, async (name, call, args) => {
    if (name === 'write' && isChunkPut(args)) await call().then(() => queue.drain());
    return call();
  });
  await handler({ store: reviving }).at('orders').send(large('a'));
  expect(await queue.receive()).toEqual([]);
  expect(await queue.stats()).toMatchObject({ depth: 0, discarded: { payloadMissing: 1 } });
});

test('a scan that shows half of a commit does not reorder it', async ({ onTestFinished }) => {
  const { base, handler } = await inProcess(onTestFinished);
  await (await handler().queue()).send(numbered(200));
  let scans = 0;
  const torn = intercepted(base.store, async (name, call) =>
    name === 'scan' && scans++ === 0 ? (await call()).slice(1) : call(),
  );
  expect(bodies(await handler({ store: torn }).at('orders').receive())).toEqual(['0']);
});

test.for(['', '?messages=discard'])(
  'a send that stalls past a deletion%s arrives on the exception destination',
  async (query, { onTestFinished }) => {
    const { base, clock, handler } = await inProcess(onTestFinished);
    const bus = handler();
    const queue = await bus.queue();
    const { store, reached, resume } = stalling(base.store);
    const late = handler({ store }).at('orders').send('late');
    await reached;
    await queue.delete(query);
    resume();
    await late;
    clock.advance(60_000);
    await sweep(base, 1000);
    expect(await bus.system.receive()).toMatchObject([
      { body: 'late', exception: { code: 'DestinationDeleted' } },
    ]);
  },
);

test('a send that stalls past the setting of a limit is counted', async ({ onTestFinished }) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const queue = await handler({ distributed: true }).queue();
  const { store, reached, resume } = stalling(base.store);
  const late = handler({ store }).at('orders').send('late');
  await reached;
  await queue.modify({ maxMessages: 2 });
  await queue.send('counted');
  resume();
  await late;
  clock.advance(1);
  expect(await refusal(queue.send('third'))).toMatchObject({ code: 'DestinationFull' });
});

test('a limit is exact on a deep backlog that is being consumed while it is counted', async ({
  onTestFinished,
}) => {
  const { base, handler } = await inProcess(onTestFinished);
  const queue = await handler().queue();
  await fill(base, 'orders', 2000);
  await queue.modify({ maxMessages: 2000, overflowPolicy: 'rejectIncoming' });
  const consume = async () => {
    for (let count = 0; count < 30; count++) await queue.ack(await queue.receive({ max: 10 }));
  };
  await Promise.all([consume(), refusal(handler().at('orders').send(numbered(301)))]);
  await queue.send(numbered(300));
  expect((await refusal(queue.send('x'))).detail).toContain('holds 2000 messages');

  await queue.modify({ maxMessages: 5, overflowPolicy: 'discardOld' });
  const answers = await Promise.all(['a', 'b'].map((body) => handler().at('orders').send(body)));
  expect(answers[0].discarded + answers[1].discarded).toBe(1997);
  expect(await queue.contents()).toHaveLength(5);
});

test('a depth count that outlasts its request is finished by the sweep', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  await handler().queue();
  await fill(base, 'orders', 6000);
  const slow = intercepted(base.store, (name, call) => {
    if (name === 'scan') clock.advance(5000);
    return call();
  });
  const queue = handler({ store: slow }).at('orders');
  expect(await queue.stats()).toMatchObject({ estimated: true, counting: true });
  await sweep(base, 1000);
  const { depth, counting } = await handler().at('orders').stats();
  expect([depth, counting]).toEqual([6000, undefined]);
});

test('the partition that a change of order leaves behind is retired once it is empty', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const meter = [];
  const watched = intercepted(base.store, (_, call, [{ pk }]) => meter.push(pk) && call());
  const queue = await handler({ store: watched }).queue();
  await queue.send({ body: 'delayed', delayMs: 3 * base.graceMs });
  await queue.modify({ maintainStrictMessageOrder: true });
  const readsOldPartition = async () => {
    clock.advance(2 * base.graceMs);
    await sweep(base, 1000);
    clock.advance(1000);
    meter.length = 0;
    return [bodies(await queue.drain()), meter.some((pk) => pk?.endsWith('#0'))];
  };
  expect(await readsOldPartition()).toEqual([[], true]);
  expect(await readsOldPartition()).toEqual([['delayed'], true]);
  expect(await readsOldPartition()).toEqual([[], false]);
});

test("a wait beyond the longest poll ends early with 204, on MQ's REST API", async ({
  onTestFinished,
}) => {
  const { clock, handler } = await inProcess(onTestFinished);
  const { broker, queue } = handler();
  await queue();
  const startedAt = clock.now();
  const event = {
    version: '2.0',
    rawQueryString: 'wait=120000',
    headers: { authorization: `Basic ${btoa(`app:${TEST_KEY}`)}`, 'ibm-mq-rest-csrf-token': '' },
    requestContext: {
      http: {
        method: 'DELETE',
        path: '/ibmmq/rest/v2/messaging/qmgr/default/queue/orders/message',
      },
    },
  };
  const { statusCode } = await httpHandler(broker, allRoutes)(event, {});
  expect([statusCode, Math.round((clock.now() - startedAt) / 1000)]).toEqual([204, 25]);
});
