import { expect, test } from 'vitest';
import { run } from '../rig/processes.js';
import { bodies, busApi, httpApi } from '../support/api.js';
import { serve } from '../support/command.js';
import { scratchFolder, TEST_KEY } from '../support/embedded.js';
import { noise } from '../support/random.js';

// A limit on the size of its files stands in for the disk, since filling a real one needs a mount.
test('when its files cannot grow the server refuses sends, and then recovers with nothing lost', async ({
  onTestFinished,
}) => {
  const folder = scratchFolder();
  const server = await serve([], { cwd: folder.path, env: { BUSWAY_API_KEY: TEST_KEY } });
  onTestFinished(() => server.stop().then(folder.remove));
  const limit = (bytes) => run('prlimit', ['--pid', String(server.pid), `--fsize=${bytes}:`]);
  const queue = await busApi(httpApi({ url: server.url, apiKey: TEST_KEY }), 'default').queue();

  await limit(1_000_000);
  const [confirmed, refusals] = [[], []];
  for (let count = 0; count < 60; count++) {
    const body = `${count} ${noise(50_000)}`;
    await queue.send(body).then(
      () => confirmed.push(body),
      (error) => refusals.push(error),
    );
  }
  expect(confirmed.length).toBeGreaterThan(0);
  expect(refusals.at(-1)).toMatchObject({
    status: 503,
    detail: expect.stringContaining('disk full'),
  });

  await limit('unlimited');
  await queue.send('afterwards');
  expect(bodies(await queue.drain())).toEqual([...confirmed, 'afterwards']);
});
