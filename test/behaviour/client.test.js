import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { freePort } from '../rig/processes.js';
import { bodies, numbered, SYSTEM } from '../support/api.js';
import { refusal, rig } from '../support/behaviour.js';
import { startProxy } from '../support/proxy.js';
import { test } from '../support/users.js';

test('send and consume carry text, bytes and exact numbers', async ({ connect }) => {
  const queue = connect().queue('a/b c');
  await queue.create();
  await queue.send({ body: '{"id":1}', properties: { serial: 2n ** 63n - 1n, huge: 1e300 } });
  await queue.send(Uint8Array.of(0, 255));
  const seen = [];
  for await (const message of queue.consume()) {
    await message.acknowledge();
    if (seen.push(message) === 2) break;
  }
  expect(seen[0].json()).toEqual({ id: 1 });
  expect(seen[0].properties).toEqual({
    serial: { type: 'long', value: '9223372036854775807' },
    huge: { type: 'double', value: '1e+300' },
  });
  expect([...seen[1].bytes()]).toEqual([0, 255]);
  expect(await queue.stats()).toMatchObject({ depth: 0 });
});

test('concurrent sends share a few requests, and keep their order', async ({
  backend,
  bus,
  connect,
  onTestFinished,
}) => {
  const queue = await bus.queue();
  const proxy = await startProxy(backend.url);
  onTestFinished(proxy.close);
  const client = connect({ url: proxy.url }).queue('orders');
  const sent = await Promise.all(numbered(2500).map((body) => client.send(body)));
  expect(proxy.requests).toHaveLength(3);
  expect((await queue.drain()).map(({ id, body }) => [id, body])).toEqual(
    sent.map(({ id }, n) => [id, String(n)]),
  );
});

test('one bad message does not fail those that were batched with it', async ({ bus, connect }) => {
  const queue = await bus.queue({ maxMessages: 3 });
  const client = connect().queue('orders');
  const sends = ['a', { body: 'bad', priority: 10 }, 'b', 'c', 'd'].map((message) =>
    client.send(message),
  );
  const outcomes = await Promise.all(
    sends.map((send) =>
      send.then(
        () => 'sent',
        ({ code }) => code,
      ),
    ),
  );
  expect(outcomes).toEqual(['sent', 'InvalidRequest', 'sent', 'sent', 'DestinationFull']);
  expect(await queue.contents()).toEqual(['a', 'b', 'c']);
});

test('a send whose answer is lost is retried, and stored once', async ({
  backend,
  bus,
  connect,
  onTestFinished,
}) => {
  const queue = await bus.queue();
  const proxy = await startProxy(backend.url, { losesAnswer: (count) => count <= 2 });
  onTestFinished(proxy.close);
  const { id } = await connect({ url: proxy.url }).queue('orders').send('once');
  expect(proxy.requests).toHaveLength(3);
  expect(await queue.drain()).toMatchObject([{ id, body: 'once' }]);
});

test('4 MiB of text that escaping would swell still gets through', async ({ bus, connect }) => {
  await bus.queue();
  const queue = connect().queue('orders');
  const text = '"\n'.repeat(2 * 1024 * 1024);
  await queue.send(text);
  expect((await queue.receive())[0].text() === text).toBe(true);
});

test('consume renews the lease of a message that takes long', async ({ bus, connect }) => {
  const queue = await bus.queue();
  await queue.send('slow');
  const leaseMs = rig ? 6000 : 1200;
  for await (const message of connect().queue('orders').consume({ leaseMs })) {
    await setTimeout(1.5 * leaseMs);
    expect(await queue.receive()).toEqual([]);
    await message.acknowledge();
    break;
  }
  expect(await queue.stats()).toMatchObject({ depth: 0 });
});

test('closing finishes the message in hand, gives back the rest uncounted, and detaches', async ({
  bus,
  connect,
}) => {
  const queue = await bus.queue({ receiveExclusive: true });
  await queue.send(['a', 'b', 'c']);
  const client = connect();
  let closed;
  for await (const message of client.queue('orders').consume({ max: 3 })) {
    closed = client.close();
    void setTimeout(100).then(() => message.acknowledge());
  }
  await closed;
  expect(await queue.drain({ consumer: 'next' })).toMatchObject([
    { body: 'b', deliveryCount: 1 },
    { body: 'c', deliveryCount: 1 },
  ]);
});

test('an abort ends an idle loop, and leaves no poll behind to take a message', async ({
  bus,
  connect,
}) => {
  const queue = await bus.queue();
  const seen = [];
  for await (const message of connect()
    .queue('orders')
    .consume({ signal: AbortSignal.timeout(300) }))
    seen.push(message);
  await queue.send('later');
  await setTimeout(600);
  expect(seen).toEqual([]);
  expect(await queue.receive()).toMatchObject([{ deliveryCount: 1 }]);
});

test('under strict order, consume does not hand out what a nack has taken back', async ({
  bus,
  connect,
}) => {
  await (await bus.queue({ maintainStrictMessageOrder: true })).send(['a', 'b', 'c']);
  const seen = [];
  for await (const message of connect().queue('orders').consume({ max: 3 })) {
    seen.push(message);
    await (seen.length === 2 ? message.nack() : message.acknowledge());
    if (message.body === 'c') break;
  }
  expect(bodies(seen)).toEqual(['a', 'b', 'b', 'c']);
});

test('flow control slows the client to the pace of its consumer, and loses nothing', async ({
  bus,
  connect,
}) => {
  const queue = await bus.queue({ flowControlBytes: 1 });
  const producer = connect({ retryMs: 0 }).queue('orders');
  const sending = (async () => {
    for (const body of numbered(3)) await producer.send(body);
  })();
  // Longer than the broker holds a send.
  await setTimeout(4000);
  expect(await queue.contents()).toEqual(['0']);
  const seen = [];
  while (seen.length < 3) seen.push(...(await queue.receive({ autoAck: true, waitMs: 10_000 })));
  await sending;
  expect(bodies(seen)).toEqual(numbered(3));
});

test('a transaction takes received messages, and a refusal has its code', async ({
  bus,
  connect,
}) => {
  await (await bus.queue()).send('order');
  const invoices = await bus.queue({}, 'invoices');
  const client = connect();
  const [order] = await client.queue('orders').receive();
  await client.transaction({
    ack: [order],
    send: [{ destination: 'invoices', messages: ['invoice'] }],
  });
  expect(await invoices.contents()).toEqual(['invoice']);
  expect(await refusal(order.acknowledge())).toMatchObject({
    name: 'BuswayError',
    code: 'LeaseLost',
    status: 409,
  });
  expect(await refusal(client.queue('orders').create())).toMatchObject({
    code: 'PreconditionFailed',
  });
  expect(await refusal(client.queue('ordres').consume().next())).toMatchObject({
    code: 'DestinationNotFound',
  });
});

test('an acknowledgement survives a lost answer, and a bad receipt beside it', async ({
  backend,
  bus,
  connect,
  onTestFinished,
}) => {
  const queue = await bus.queue();
  await queue.send(['a', 'b']);
  const proxy = await startProxy(backend.url, { losesAnswer: (count) => count === 2 });
  onTestFinished(proxy.close);
  const client = connect({ url: proxy.url }).queue('orders');
  const [a, b] = await client.receive({ max: 2 });
  await a.acknowledge();
  const [, error] = await Promise.all([b.acknowledge(), refusal(client.settle('ack', ['junk']))]);
  expect(error).toMatchObject({ code: 'InvalidRequest' });
  expect(await queue.stats()).toMatchObject({ depth: 0 });
});

test('a name that a URL would lose is refused, not taken for the bus', async ({ connect }) => {
  for (const name of ['', '.', '..'])
    expect(() => connect().queue(name)).toThrow('cannot be a name');
});

test('a listener whose broker cannot be reached stops at its signal', async ({ connect }) => {
  const channel = connect({
    url: `http://127.0.0.1:${await freePort()}`,
    retryMs: 600_000,
  }).channel('news');
  expect(await channel.listen({ signal: AbortSignal.timeout(50) }).next()).toEqual({ done: true });
});

test('a URL with a password is refused, without repeating it', ({ connect }) => {
  expect(() => connect({ url: 'http://ann:secret@127.0.0.1' })).toThrow(
    /^The broker's URL cannot hold a user or a password. Pass apiKey.$/,
  );
});

test('a key that was read with its line end is the same key', async ({ bus, connect }) => {
  const queue = await bus.queue();
  for (const idempotencyKey of ['order-1\r\n', 'order-1'])
    await connect().queue('orders').send('once', { idempotencyKey });
  expect(await queue.contents()).toEqual(['once']);
});

test.for([false, true])(
  'a throw out of consume nacks the message in hand, and no other (strict order: %s)',
  async (maintainStrictMessageOrder, { bus, connect }) => {
    const queue = await bus.queue({ maintainStrictMessageOrder });
    await queue.send(['done', 'corrupt', 'untried']);
    async function work() {
      for await (const message of connect().queue('orders').consume({ max: 3 })) {
        if (message.body === 'corrupt') message.json();
        await message.acknowledge();
      }
    }
    await expect(work()).rejects.toThrow(SyntaxError);
    expect(await queue.drain()).toMatchObject([
      { body: 'corrupt', deliveryCount: 2 },
      { body: 'untried', deliveryCount: 1 },
    ]);
  },
);

test('a loop that settles outside its body keeps its messages after a break', async ({
  bus,
  connect,
}) => {
  const queue = await bus.queue();
  await queue.send(['a', 'b', 'c']);
  const taken = [];
  for await (const message of connect().queue('orders').consume({ max: 3 }))
    if (taken.push(message) === 2) break;
  await Promise.all(taken.map((message) => message.acknowledge()));
  expect(await queue.drain()).toMatchObject([{ body: 'c', deliveryCount: 1 }]);
});

test('a loop can await the closing of its own client', async ({ bus, connect }) => {
  const queue = await bus.queue({ receiveExclusive: true });
  await queue.send(['last', 'untried']);
  const client = connect();
  for await (const message of client.queue('orders').consume({ max: 2 })) {
    await message.acknowledge();
    await client.close({ drainMs: 3_600_000 });
    expect(await queue.drain({ consumer: 'next' })).toMatchObject([{ deliveryCount: 1 }]);
  }
});

test.for(['consume', 'receive'])(
  'the end of one loop does not detach a consumer that holds a message from %s',
  async (way, { bus, connect }) => {
    const queue = await bus.queue({ receiveExclusive: true });
    await queue.send(['mine', 'other']);
    const orders = connect().queue('orders');
    const first = orders.consume();
    const mine = way === 'consume' ? (await first.next()).value : (await orders.receive())[0];
    for await (const message of orders.consume()) {
      await message.acknowledge();
      break;
    }
    expect(await refusal(queue.receive({ consumer: 'rival' }))).toMatchObject({
      code: 'ExclusiveConsumerAttached',
    });
    await mine.acknowledge();
    await first.return();
    expect(await queue.contents()).toEqual([]);
  },
);

test('a reason that is too long is cut, and the nack counts', async ({ bus, connect }) => {
  await (await bus.queue({ maxFailedDeliveries: 1 })).send('a');
  const [message] = await connect().queue('orders').receive();
  await message.nack({ reason: `502${'😀'.repeat(2000)}` });
  expect((await bus.at(SYSTEM).browse()).messages[0].exception.detail).toContain('502😀');
});

test('an acknowledgement that could not connect at first still learns of a lost lease', async ({
  backend,
  bus,
  connect,
  onTestFinished,
}) => {
  const queue = await bus.queue();
  await queue.send('a');
  const [message] = await queue.receive();
  await queue.nack(message);
  const port = await freePort();
  const orders = connect({ url: `http://127.0.0.1:${port}` }).queue('orders');
  const outcome = refusal(orders.settle('ack', [message.receipt]));
  await setTimeout(200);
  onTestFinished((await startProxy(backend.url, { port })).close);
  expect(await outcome).toMatchObject({ code: 'LeaseLost' });
});

test('a send that lacks a role does not fail those that were batched with it', async ({
  bus,
  connect,
  user,
}) => {
  const queue = await bus.queue();
  await bus.queue({}, 'payroll');
  const { key: apiKey } = await user([['sender', 'orders']]);
  const orders = connect({ apiKey }).queue('orders');
  const outcomes = await Promise.allSettled(
    ['a', { body: 'bad', forwardRoutingPath: ['payroll'] }, 'b'].map((one) => orders.send(one)),
  );
  expect(outcomes.map(({ reason }) => reason?.code)).toEqual([undefined, 'Forbidden', undefined]);
  expect(await queue.contents()).toEqual(['a', 'b']);
});
