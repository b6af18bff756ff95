import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as base, expect } from 'vitest';
import { startEmbedded } from '../../server/embedded.ts';
import { httpApi } from '../support/api.js';
import { scratchFolder } from '../support/embedded.js';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the pattern to learn what a fixture needs.
  async server({}, use) {
    const { path: folder, remove } = scratchFolder();
    const file = join(folder, 'admin.key');
    let running;
    const as = (apiKey) => httpApi({ url: running.url, apiKey });
    const userOf = (key) =>
      as(key)
        .call('GET', '/v1/caller')
        .then(
          ({ user }) => user,
          ({ status }) => status,
        );
    await use({
      file,
      as,
      usersOf: (...keys) => Promise.all(keys.map(userOf)),
      /** Returns the key that is in the folder then. */
      async restart(key) {
        await running?.close();
        running = undefined;
        const administratorKey = key && (() => key);
        running = await startEmbedded({ host: '127.0.0.1', port: 0, folder, administratorKey });
        return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
      },
    });
    await running?.close();
    remove();
  },
});

test('a replaced key stays dead, however it is offered again', async ({ server }) => {
  const first = await server.restart();
  expect(await server.restart('second')).toBeUndefined();
  await server.restart('third');
  for (const key of [first, 'second'])
    await expect(server.restart(key)).rejects.toThrow(/replaced or revoked.*Give a new random one/);
  writeFileSync(server.file, first);
  const fresh = await server.restart();
  expect(await server.usersOf(first, 'second', fresh)).toEqual([401, 401, 'admin']);
});

test('a start without the given key makes another, and does not end it', async ({ server }) => {
  await server.restart('given');
  const local = await server.restart();
  expect(await server.restart()).toBe(local);
  expect(await server.usersOf('given', local)).toEqual(['admin', 'admin']);
  await server.restart('given');
  expect(await server.usersOf('given', local)).toEqual(['admin', 401]);
});

test("the folder's key can be given too, and ends with its file", async ({ server }) => {
  const first = await server.restart();
  expect([await server.restart(first), await server.restart()]).toEqual([first, first]);
  rmSync(server.file);
  const second = await server.restart();
  expect(await server.usersOf(first, second)).toEqual([401, 'admin']);
});

test("a user's key never becomes the administrator's, even once it has ended", async ({
  server,
}) => {
  await server.restart('given');
  const { call } = server.as('given');
  const keyFor = async (user) => {
    await call('PUT', `/v1/users/${user}`, {});
    return call('POST', `/v1/users/${user}/keys`, {});
  };
  const [live, revoked, orphan] = [await keyFor('a'), await keyFor('a'), await keyFor('b')];
  await call('DELETE', `/v1/users/a/keys/${revoked.id}`);
  await call('DELETE', '/v1/users/b');
  await expect(server.restart(live.key)).rejects.toThrow('that of the user "a"');
  for (const { key } of [revoked, orphan])
    await expect(server.restart(key)).rejects.toThrow('replaced or revoked');
  writeFileSync(server.file, live.key);
  await server.restart();
  expect(await server.usersOf('given', live.key, revoked.key)).toEqual(['admin', 'a', 401]);
});
