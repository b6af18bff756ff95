import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { test as base, expect } from 'vitest';
import { bodies, busApi, httpApi } from '../support/api.js';
import { eventually, refusal } from '../support/behaviour.js';
import { runBusway, serve } from '../support/command.js';
import { scratchFolder, TEST_KEY } from '../support/embedded.js';

const KILLS = Number(process.env.BUSWAY_KILLS ?? 4);

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the pattern to learn what a fixture needs.
  async cwd({}, use) {
    const folder = scratchFolder();
    await use(folder.path);
    folder.remove();
  },
  async start({ cwd }, use) {
    const servers = [];
    await use(async (env = { BUSWAY_API_KEY: TEST_KEY }) => {
      const server = await serve([], { cwd, env });
      servers.push(server);
      return { ...server, bus: busApi(httpApi({ url: server.url, apiKey: TEST_KEY }), 'default') };
    });
    for (const server of servers) await server.stop('SIGKILL');
  },
});

test('the first start makes a key for its owner alone, which the command line finds', async ({
  cwd,
  start,
}) => {
  const { url, keyFile, stop } = await start({});
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(await runBusway(['create', 'orders'], { cwd })).toMatchObject({ status: 0 });
  const folder = join(cwd, '.busway');
  const key = readFileSync(join(cwd, keyFile), 'utf8').trim();
  for (const file of readdirSync(folder)) {
    expect(statSync(join(folder, file)).mode & 0o077, file).toBe(0);
    expect(readFileSync(join(folder, file)).includes(key), file).toBe(file === 'admin.key');
  }
  expect((await runBusway(['list', '--url', 'http://127.0.0.1:1'], { cwd })).stderr).toContain(
    'No API key',
  );

  expect(await stop()).toBe(0);
  const restarted = await start();
  expect(await restarted.bus.at('orders').show()).toMatchObject({ name: 'orders' });
  expect(
    await refusal(httpApi({ url: restarted.url, apiKey: key }).call('GET', '/v1/buses')),
  ).toMatchObject({ status: 401 });
});

test('a second server on the same folder is refused, and harms nothing', async ({ start }) => {
  const queue = await (await start()).bus.queue();
  await queue.send({ body: 'kept', reliability: 'EXPRESS_NONPERSISTENT' });
  expect((await refusal(start())).message).toContain('Another Busway server');
  expect(bodies(await queue.receive())).toEqual(['kept']);
});

test('every confirmed message survives kill -9, and no acknowledged one comes back', {
  timeout: 60_000 + 2000 * KILLS,
}, async ({ start }) => {
  const confirmed = new Set();
  const maybeAcknowledged = new Set();
  const acknowledged = new Set();
  for (let round = 0; round < KILLS; round++) {
    const { bus, stop } = await start();
    const queue = await bus.queue();
    async function produce(producer) {
      for (let count = 0; ; count++) {
        const body = `${round}/${producer}/${count}/${'x'.repeat(count % 3 ? 0 : 2000)}`;
        await queue.send(body);
        confirmed.add(body);
      }
    }
    async function consume() {
      for (;;) {
        const [message] = await queue.receive({ waitMs: 1000, leaseMs: 500 });
        maybeAcknowledged.add(message.body);
        await queue.ack(message);
        acknowledged.add(message.body);
      }
    }
    const working = Promise.allSettled([...[1, 2, 3, 4, 5, 6].map(produce), consume()]);
    const enough = confirmed.size + 150;
    await eventually(() => expect(confirmed.size).toBeGreaterThan(enough));
    await stop('SIGKILL');
    await working;
  }
  const queue = (await start()).bus.at('orders');
  await setTimeout(500);
  const left = new Set(bodies(await queue.drain()));
  expect(acknowledged.size).toBeGreaterThan(0);
  expect([...confirmed].filter((body) => !left.has(body) && !maybeAcknowledged.has(body))).toEqual(
    [],
  );
  expect([...acknowledged].filter((body) => left.has(body))).toEqual([]);
});

test('stopping answers a waiting poll', async ({ start }) => {
  const { bus, stop } = await start();
  const waiting = (await bus.queue()).receive({ waitMs: 25_000 });
  await setTimeout(200);
  expect(await Promise.all([stop(), waiting])).toEqual([0, []]);
});

test('a body past the limit is refused, and the server goes on', async ({ start }) => {
  const queue = await (await start()).bus.queue();
  expect(await refusal(queue.post('messages/raw', Buffer.alloc(20_000_000)))).toMatchObject({
    status: 413,
    code: 'TooLarge',
  });
  expect(await queue.stats()).toMatchObject({ depth: 0 });
});

test.for(['shipping.example:8443', 'https://shipping.example', '*'])(
  'the allowed host %s could never match, so the server does not start',
  async (host, { cwd }) => {
    await expect(serve(['--allow-host', host], { cwd })).rejects.toThrow(
      `${host}\\" cannot be an allowed host`,
    );
  },
);
