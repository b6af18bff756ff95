import { expect } from 'vitest';
import { bodies, numbered } from '../support/api.js';
import { A_WHILE, afterSweep, test } from '../support/behaviour.js';
import { noise } from '../support/random.js';

/** Fails the head until it no longer comes, and returns the delivery counts seen. */
async function failUntilGone(queue, reason) {
  const counts = [];
  for (let [message] = await queue.receive(); message; [message] = await queue.receive()) {
    counts.push(message.deliveryCount);
    await queue.nack(message, { reason });
  }
  return counts;
}

test.for([
  [0, [1]],
  [1, [1]],
  [2, [1, 2]],
  [undefined, [1, 2, 3, 4, 5]],
])(
  'maxFailedDeliveries %s allows the deliveries %j',
  async ([maxFailedDeliveries, counts], { bus }) => {
    const queue = await bus.queue({ maxFailedDeliveries });
    await queue.send('poison');
    expect(await failUntilGone(queue)).toEqual(counts);
    expect(await bus.system.contents()).toEqual(['poison']);
    expect(await queue.stats()).toMatchObject({ depth: 0 });
  },
);

test('a moved message keeps its identity, stops expiring, and says what happened', async ({
  bus,
}) => {
  const failed = await bus.queue({}, 'failed');
  const queue = await bus.queue({ maxFailedDeliveries: 2, exceptionDestination: 'failed' });
  const message = {
    bodyBase64: noise(50_000).toString('base64'),
    properties: { n: 1 },
    priority: 6,
    correlationId: 'c',
  };
  const sent = await queue.send({ ...message, timeToLiveMs: 3_600_000 });
  await failUntilGone(queue, 'no such account');
  const selector =
    "JMS_IBM_ExceptionReason = 35 AND JMS_IBM_ExceptionProblemDestination = 'orders'";
  const [moved] = await failed.receive({ selector });
  expect(moved).toMatchObject({ ...message, id: sent.messages[0].id, deliveryCount: 1 });
  expect(moved.expiresAt).toBeUndefined();
  expect(moved.exception).toEqual({
    reason: 35,
    code: 'FailureLimitReached',
    detail: expect.stringContaining('no such account'),
    destination: 'orders',
    failedDeliveries: 2,
    at: expect.any(String),
  });
});

test("a consumer's crash counts, and the message moves although nobody receives again", async ({
  backend,
  bus,
}) => {
  const queue = await bus.queue({ maxFailedDeliveries: 2 });
  await queue.send('poison');
  for (const deliveryCount of [1, 2]) {
    expect(await queue.receive({ leaseMs: 300 })).toMatchObject([{ deliveryCount }]);
    await backend.pass(1400);
  }
  const [moved] = await afterSweep(backend, async () => {
    const messages = await bus.system.receive();
    expect(messages).toHaveLength(1);
    return messages;
  });
  expect(moved.exception).toMatchObject({
    failedDeliveries: 2,
    detail: expect.stringContaining('lapsed'),
  });
});

test('a whole batch can fail at once', async ({ bus }) => {
  const queue = await bus.queue({ maxFailedDeliveries: 1 });
  await queue.send(numbered(250).map((body) => ({ body, groupId: `g${body % 40}` })));
  await queue.nack(await queue.receive({ max: 1000 }));
  expect(await bus.system.contents()).toEqual(numbered(250));
});

test.for([
  ['closed', (failed) => failed.modify({ sendAllowed: false })],
  ['full', (failed) => failed.modify({ maxMessages: 1 }).then(() => failed.send('filler'))],
  ['deleted', (failed) => failed.delete()],
])('the system takes what a %s exception destination cannot', async ([, spoil], { bus }) => {
  const failed = await bus.queue({}, 'failed');
  const queue = await bus.queue({ maxFailedDeliveries: 1, exceptionDestination: 'failed' });
  await spoil(failed);
  await queue.send('poison');
  await failUntilGone(queue);
  expect(await bus.system.contents()).toEqual(['poison']);
});

test('a best-effort message is discarded instead, and counted', async ({ bus }) => {
  const queue = await bus.queue({ maxFailedDeliveries: 1 });
  await queue.send({ body: 'x', reliability: 'BEST_EFFORT_NONPERSISTENT' });
  await failUntilGone(queue);
  expect(await bus.system.contents()).toEqual([]);
  expect(await queue.stats()).toMatchObject({ depth: 0, discarded: { failed: 1 } });
});

test("with no exception destination, a poison message blocks its queue for the engine's timeout", async ({
  api,
  backend,
  bus,
}) => {
  await api.call('PATCH', `${bus.path}/engines/main`, { blockedRetryTimeoutMs: A_WHILE });
  const queue = await bus.queue({ maxFailedDeliveries: 2, exceptionDestination: '' });
  await queue.send(['poison', 'behind']);
  expect(await failUntilGone(queue)).toEqual([1, 2]);
  await backend.pass(A_WHILE);
  expect(await failUntilGone(queue)).toEqual([3]);
  await backend.pass(A_WHILE);
  expect(bodies(await queue.drain({ max: 1 }))).toEqual(['poison', 'behind']);
});

test('a destination can override that timeout, and purging the poison ends the block', async ({
  backend,
  bus,
}) => {
  const queue = await bus.queue({
    maxFailedDeliveries: 1,
    exceptionDestination: '',
    blockedRetryTimeoutMs: 3_600_000,
  });
  const { messages } = await queue.send(['poison', 'behind']);
  await failUntilGone(queue);
  await backend.pass(5100);
  expect(await queue.receive()).toEqual([]);
  await queue.post('purge', { ids: [messages[0].id] });
  expect(bodies(await queue.receive())).toEqual(['behind']);
});

test.for([
  ['a plain queue', {}, {}],
  ['a selector', {}, { selector: 'TRUE' }],
  ['strict order', { maintainStrictMessageOrder: true }, {}],
])(
  "a crash on one message ends no batch-mate's attempts, with %s",
  async ([, settings, terms], { backend, bus }) => {
    const queue = await bus.queue({ maxFailedDeliveries: 1, ...settings });
    await queue.send(['good 1', 'corrupt', 'good 2']);
    const done = [];
    for (let run = 0; done.length < 2 || (await bus.system.contents()).length === 0; run++) {
      expect(run).toBeLessThan(10);
      const { messages, isolated } = await queue.post('receive', {
        max: 10,
        leaseMs: A_WHILE / 2,
        ...terms,
      });
      expect(isolated).toBe(messages.length === 1 || undefined);
      if (bodies(messages).includes('corrupt')) await backend.pass(A_WHILE / 2);
      else if (messages.length > 0) {
        await queue.ack(messages);
        done.push(...bodies(messages));
      }
    }
    expect([done, await bus.system.contents()]).toEqual([['good 1', 'good 2'], ['corrupt']]);
  },
);

test('a lapse ends attempts only if the answer said so', async ({ backend, bus }) => {
  const queue = await bus.queue({ engines: await bus.engines('b') });
  for (const engine of ['main', 'b']) await queue.send(engine, { engine });
  expect(await queue.receive({ max: 2, leaseMs: A_WHILE })).toHaveLength(2);
  await queue.modify({ maxFailedDeliveries: 1 });
  await backend.pass(A_WHILE);
  expect(bodies(await queue.drain()).sort()).toEqual(['b', 'main']);
});

test('the lapse of a busy consumer ends no attempts', async ({ backend, bus }) => {
  const queue = await bus.queue({ maxFailedDeliveries: 1 });
  await queue.send('x');
  for (const isolated of [undefined, true]) {
    const answer = await queue.post('receive', { busy: true, leaseMs: A_WHILE / 4 });
    expect([bodies(answer.messages), answer.isolated]).toEqual([['x'], isolated]);
    await backend.pass(A_WHILE / 4);
  }
  expect(bodies(await queue.drain())).toEqual(['x']);
});
