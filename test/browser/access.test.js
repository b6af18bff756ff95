import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { spawnBusway } from '../support/command.js';
import { TEST_KEY } from '../support/embedded.js';
import { follow, press, signIn, textOf, useConsole } from './harness.js';

const rig = useConsole();

describe('busway serve', () => {
  test('asks for a key, and keeps it out of addresses and lasting storage', async () => {
    const page = await rig.visit(`${rig.url}/console`);
    const addresses = [];
    page.on('request', (sent) => addresses.push(sent.url()));
    await signIn(page, 'wrong');
    await textOf(page.getByRole('alert')).toMatch(/key/);
    await signIn(page, TEST_KEY);
    await follow(page, 'default');
    await page.reload();
    await textOf(page.getByRole('table')).toContain('_SYSTEM.Exception');
    expect([...addresses, page.url()].join()).not.toContain(TEST_KEY);
    expect(await page.context().storageState()).toEqual({ cookies: [], origins: [] });
    await press(page, 'Sign out');
    await page.reload();
    expect(await page.getByLabel('API key').inputValue()).toBe('');
  });

  test('serves only the console, which may not be framed or load from elsewhere', async () => {
    const { headers } = await fetch(`${rig.url}/console/`);
    expect(headers.get('content-security-policy')).toMatch(
      /default-src 'none'.*frame-ancestors 'none'/,
    );
    expect((await fetch(`${rig.url}/console/..%2Fcli%2Fmain.js`)).status).toBe(404);
  });
});

describe('busway console', () => {
  let child;
  let url;
  let authorization;
  beforeAll(async () => {
    child = spawnBusway(['console', '--json', '--url', rig.url], {
      env: { BUSWAY_API_KEY: TEST_KEY },
    });
    const [line] = await once(createInterface({ input: child.stdout }), 'line');
    url = new URL(JSON.parse(line).url);
    authorization = `Bearer ${url.hash.replace('#token=', '')}`;
  });
  afterAll(() => void child.kill());

  // Not fetch, which would not send another Host.
  async function ask(headers, method = 'GET') {
    const [response] = await once(
      request(`${url.origin}/v1/caller`, { method, headers }).end(),
      'response',
    );
    response.resume();
    expect(response.headers).not.toHaveProperty('access-control-allow-origin');
    return response.statusCode;
  }

  test("acts with the operator's credentials, and passes refusals on", async () => {
    const page = await rig.visit(url.href);
    await follow(page, 'default');
    expect(page.url()).not.toContain('token');
    await press(page, 'New destination');
    await page.getByLabel('Name', { exact: true }).fill('a/b c');
    await page.getByLabel('Type', { exact: true }).selectOption('alias');
    await page.getByLabel('Target', { exact: true }).fill('missing');
    await press(page, 'Create');
    await textOf(page.getByRole('alert')).toContain('"missing"');
    await page.getByLabel('Type', { exact: true }).selectOption('queue');
    await press(page, 'Create');
    await page.getByRole('heading', { name: 'a/b c' }).waitFor();
    expect(await rig.api.call('GET', '/v1/buses/default/destinations/a~2Fb%20c')).toMatchObject({
      type: 'queue',
    });
  });

  test('refuses a wrong Host, a foreign Origin and a missing token', async () => {
    expect(await ask({ authorization, origin: url.origin })).toBe(200);
    expect(await ask({ authorization, host: `other.example:${url.port}` })).toBe(403);
    expect(await ask({ authorization, origin: 'https://other.example' })).toBe(403);
    expect(await ask({ origin: 'https://other.example' }, 'OPTIONS')).toBe(403);
    expect(await ask({})).toBe(401);
    expect(await ask({ authorization: 'Bearer wrong' })).toBe(401);
    const page = await rig.visit(url.origin);
    await textOf(page.getByRole('main')).toContain('open the whole address');
  });
});
