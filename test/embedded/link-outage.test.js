import { expect, test, vi } from 'vitest';
import { Busway } from '../../client/index.ts';
import { busApi, httpApi, numbered } from '../support/api.js';
import { serve } from '../support/command.js';
import { embeddedBackend, scratchFolder, TEST_KEY } from '../support/embedded.js';

async function startBroker(onTestFinished) {
  const folder = scratchFolder();
  const start = (port) =>
    serve(['--data', folder.path, '--allow-host', '127.0.0.1', '--port', port], {
      env: { BUSWAY_API_KEY: TEST_KEY },
    });
  let server = await start('0');
  const { url } = server;
  onTestFinished(async () => {
    await server.stop('SIGKILL');
    folder.remove();
  });
  return {
    url,
    busway: new Busway({ url, apiKey: TEST_KEY }),
    async killAndRestart() {
      await server.stop('SIGKILL');
      server = await start(new URL(url).port);
    },
  };
}

test('10,000 messages cross a link once and in order, while each broker is killed in turn', async ({
  onTestFinished,
}) => {
  const [london, paris] = [await startBroker(onTestFinished), await startBroker(onTestFinished)];
  const orders = paris.busway.queue('orders');
  await orders.create();
  await london.busway
    .link('paris')
    .create({ address: paris.url, apiKey: TEST_KEY, remoteBus: 'default', knownAs: 'london' });
  await london.busway.foreignDestination('orders').create({ targetBus: 'paris' });
  const reaches = (depth) =>
    vi.waitFor(async () => expect((await orders.stats()).depth).toBeGreaterThanOrEqual(depth), {
      timeout: 40_000,
      interval: 5,
    });

  let sent = 0;
  async function sendUpTo(count) {
    for (; sent < count; sent += 20)
      await london.busway.queue('orders').sendBatch(numbered(20, sent));
  }
  // Each kill comes while messages are both being sent and crossing.
  for (const victim of [paris, london, paris, london]) {
    await Promise.all([sendUpTo(sent + 2500), reaches(sent + 200).then(victim.killAndRestart)]);
  }
  await reaches(10_000);
  await vi.waitFor(async () =>
    expect(await london.busway.queue('_SYSTEM.Link.paris').stats()).toMatchObject({ depth: 0 }),
  );
  const arrived = [];
  for await (const { body } of orders.browse({ limit: 1000 })) arrived.push(body);
  expect(arrived).toEqual(numbered(10_000));
}, 120_000);

test('a link loses nothing after its clock was fast, and it was quiet for a week', async ({
  onTestFinished,
}) => {
  const backend = await embeddedBackend();
  onTestFinished(backend.close);
  const { url, apiKey } = backend;
  const [london, paris] = ['default', 'paris'].map((bus) => busApi(httpApi(backend), bus));
  await httpApi(backend).call('PUT', paris.path, {});
  const far = await paris.queue();
  await london.part('links', 'paris', { address: url, apiKey });
  const foreign = await london.queue({ type: 'foreign', targetBus: 'paris' });
  const sent = [];
  for (const days of [30, -30, 8, 1]) {
    await backend.restart(() => backend.pass(days * 86_400_000));
    await backend.broker.store.deleteExpired(backend.broker.clock.now());
    sent.push(`after ${days}`);
    await foreign.send(sent.at(-1));
    await vi.waitFor(async () => expect(await far.contents()).toEqual(sent), 10_000);
  }
});
