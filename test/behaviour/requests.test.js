import { expect } from 'vitest';
import { A_WHILE, afterSweep, comesToHold, refusal, test } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';

async function serve(busway, count) {
  for (let served = 0; served < count; ) {
    for (const request of await busway.queue('orders').receive({ max: count, waitMs: 25_000 })) {
      await request.reply(`re ${request.body}`, { acknowledge: true });
      served++;
    }
  }
}

test('each request gets its own reply', async ({ bus, connect }) => {
  const queue = await bus.queue();
  const replies = await bus.queue({}, 'replies');
  const requester = connect().queue('orders');
  const [answers] = await Promise.all([
    Promise.all([
      requester.request('a'),
      requester.request({ body: 'b', correlationId: 'mine' }),
      requester.request({ body: 'c', replyTo: 'replies' }),
      queue.post('request', { message: { body: 'd' } }),
    ]),
    serve(connect(), 4),
  ]);
  expect(answers.map(({ body }) => body)).toEqual(['re a', 're b', 're c', 're d']);
  expect([await queue.contents(), await replies.contents()]).toEqual([[], []]);
});

test('a requester that restarts collects its reply, and the request is sent once', async ({
  bus,
  connect,
}) => {
  const queue = await bus.queue();
  const ask = (waitMs) =>
    connect().queue('orders').request('price?', { idempotencyKey: 'order-4711', waitMs });
  expect(await refusal(ask(50))).toMatchObject({ status: 504, code: 'ReplyTimedOut' });
  const [request] = await comesToHold(queue, ['price?']);
  expect(request.correlationId).toBe(request.id);
  await serve(connect(), 1);
  // The answer to the second attempt may be lost too.
  for (const _ of ['second', 'third']) expect((await ask(25_000)).body).toBe('re price?');
  expect(await queue.contents()).toEqual([]);
});

test('a request whose reply could not be collected is not sent', async ({ bus }) => {
  const queue = await bus.queue();
  await bus.topicSpace();
  for (const replyTo of ['missing', 'events', { bus: 'far', destination: 'replies' }]) {
    expect(
      (await refusal(queue.post('request', { message: { body: 'x', replyTo } }))).status,
    ).toBeLessThan(405);
  }
  expect(await queue.contents()).toEqual([]);
});

test('a temporary queue stays while it is read, and goes when it is idle', async ({
  backend,
  bus,
  connect,
}) => {
  const { name } = await connect().temporaryQueue({ consumerTimeoutMs: A_WHILE });
  const queue = bus.at(name);
  expect(await queue.show()).toMatchObject({ temporary: true, indexCorrelationId: true });
  for (let round = 0; round < 3; round++) {
    await queue.receive();
    await backend.pass(A_WHILE / 2);
    await backend.sweep();
  }
  await queue.send('abandoned');
  await backend.pass(A_WHILE);
  await afterSweep(backend, async () =>
    expect(await refusal(queue.show())).toMatchObject({ status: 404 }),
  );
});

test('the command line builds a topology, and asks across it', async ({
  backend,
  bus,
  otherBus,
}) => {
  const env = { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey };
  async function busway(line) {
    const { stdout, stderr } = await runBusway([...line.split(' '), '--bus', bus.name], { env });
    expect(stderr).toBe('');
    return stdout;
  }
  await busway('create engine east');
  await busway(
    'create mediation stamp handlers=[{"type":"setProperties","properties":{"seen":true}}]',
  );
  await busway('create queue orders engines=main,east mediation=stamp');
  await busway('create alias front target=orders queuePoints=orders@east');
  await busway(`create link ${otherBus.name}`);
  expect(await busway('stop mediation-point orders@main')).toBe('orders@main is stopped.\n');
  await busway('close mediation-point orders@main');
  expect(await busway('points orders')).toMatch(/orders@main +mediation +stopped +closed/);
  expect(await busway('list')).toMatch(/front +alias of orders/);
  expect(await busway('list links')).toContain(' up');
  const answers = await Promise.all([
    busway('request front price?'),
    busway('receive orders --queue-point orders@east --wait-ms 25000 --reply 12.50 --json'),
  ]);
  expect([answers[0], JSON.parse(answers[1]).properties]).toEqual(['12.50\n', { seen: true }]);
  expect(await busway('stop engine east')).toBe('east is stopped.\n');
});
