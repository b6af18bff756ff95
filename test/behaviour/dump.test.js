import { join } from 'node:path';
import { expect } from 'vitest';
import { encodeHeaders } from '../../client/index.ts';
import { bodies, numbered } from '../support/api.js';
import { refusal, test } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { scratchFolder } from '../support/embedded.js';
import { startProxy } from '../support/proxy.js';

async function all(messages) {
  const list = [];
  for await (const message of messages) list.push(message);
  return list;
}

test('what is dumped and loaded is the same, whatever the property control', async ({
  bus,
  connect,
}) => {
  const from = await bus.queue({ propertyControl: 'FORCE' }, 'from');
  const to = await bus.queue({ propertyControl: 'V6COMPAT' }, 'to');
  const header = encodeHeaders([{ folders: ['<usr><colour>red</colour></usr>'], format: 'MQSTR' }]);
  const framed = Buffer.concat([header, Buffer.from('framed')]).toString('base64');
  await from.send([
    { format: 'MQHRF2', bodyBase64: framed, priority: 9 },
    {
      body: '"'.repeat(5000),
      properties: { n: { type: 'long', value: '9007199254740993' } },
      replyTo: 'to',
    },
    {
      bodyBase64: '/w==',
      correlationId: 'c',
      timeToLiveMs: 3_600_000,
      reliability: 'RELIABLE_PERSISTENT',
    },
    { body: 'later', delayMs: 600_000 },
  ]);
  await from.nack(await from.receive());
  const busway = connect();
  const dumped = await all(busway.queue('from').dump());
  expect(dumped).toMatchObject([
    { body: 'framed', deliveryCount: 2 },
    { body: '"'.repeat(5000) },
    { bodyBase64: '/w==' },
    { dueAt: expect.any(String) },
  ]);
  for (const _ of [1, 2])
    expect(await busway.queue('to').load(dumped, { idempotencyKey: 'k' })).toEqual({
      loaded: 4,
      discarded: 0,
    });
  expect(await all(busway.queue('to').dump())).toEqual(dumped);
  expect(await to.receive({ messageHandle: false })).toMatchObject([
    { id: dumped[0].id, bodyBase64: framed },
  ]);
  expect(JSON.stringify(await all(busway.audit()))).not.toContain('framed');

  await bus.topicSpace();
  expect((await refusal(busway.queue('events').load(dumped))).message).toContain(
    'neither a queue nor a subscription',
  );
});

test.for([false, true])(
  'the command line keeps ids and order across many batches (strict: %s)',
  async (maintainStrictMessageOrder, { backend, bus, onTestFinished }) => {
    const folder = scratchFolder();
    onTestFinished(folder.remove);
    const env = { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey };
    const busway = (args, input) => runBusway([...args, '--bus', bus.name], { env, input });
    const [from, to] = [
      await bus.queue({}, 'from'),
      await bus.queue({ maintainStrictMessageOrder }, 'to'),
    ];
    const ids = [];
    for (const start of [0, 700, 1400])
      ids.push(
        ...(await from.send(numbered(700, start), { after: ids.at(-1) })).messages.map(
          ({ id }) => id,
        ),
      );
    const file = join(folder.path, 'from.jsonl');
    expect((await busway(['dump', 'from', '--out', file])).stdout).toBe('Dumped 2100 messages.\n');
    expect((await busway(['dump', 'to', '--out', file])).stderr).toContain('already exists');
    expect((await busway(['load', 'to', file])).stdout).toBe('Loaded 2100 messages.\n');
    const received = await to.drain();
    expect([received.map(({ id }) => id), bodies(received)]).toEqual([ids, numbered(2100)]);

    expect((await busway(['load', 'to'], '{"body":"a"}\n{"body":')).stderr).toMatch(
      /Line 2: It is not JSON.* Loaded the first 0 messages/,
    );
    await busway(['load', 'to'], '\uFEFF{"body":"a"}\r\n\r\n{"body":"b"} \r\n');
    expect(await to.contents()).toEqual(['a', 'b']);
  },
);

test('a dump or a load that is cut off says what it may have left', async ({
  backend,
  bus,
  onTestFinished,
}) => {
  const folder = scratchFolder();
  const proxy = await startProxy(backend.url, {
    losesAnswer: (_, { url }) => /\/(dump|load|messages)\b/.test(url),
  });
  onTestFinished(folder.remove);
  onTestFinished(proxy.close);
  const env = { BUSWAY_URL: proxy.url, BUSWAY_API_KEY: backend.apiKey };
  const busway = (args, input) => runBusway([...args, '--bus', bus.name], { env, input });
  const queue = await bus.queue();
  const file = join(folder.path, 'orders.jsonl');
  const lines = await bus.queue({}, 'lines');
  const [dump, load, send] = await Promise.all([
    busway(['dump', 'orders', '--out', file]),
    busway(['load', 'orders'], '{"body":"a"}'),
    busway(['send', 'lines', '--lines'], 'b'),
  ]);
  expect([await queue.contents(), await lines.contents()]).toEqual([['a'], ['b']]);
  expect([dump.stderr, load.stderr, send.stderr]).toEqual([
    expect.stringContaining(`${file} is incomplete.`),
    expect.stringContaining('Loaded the first 0 messages, and perhaps the next batch.'),
    expect.stringContaining('Sent 0 messages, and perhaps a batch after line 0.'),
  ]);
});
