import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { busApi, httpApi } from '../support/api.js';
import { serve } from '../support/command.js';
import { scratchFolder, TEST_KEY } from '../support/embedded.js';

function launch() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.BUSWAY_CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('Install chromium, or set BUSWAY_CHROMIUM to a browser.');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

export async function signIn(page, key) {
  await page.getByLabel('API key').fill(key);
  await page.keyboard.press('Enter');
}

export const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
export const follow = (within, name) => within.getByRole('link', { name, exact: true }).click();
export const textOf = (locator) => expect.poll(() => locator.innerText());

/** A broker and a browser for one file. A script error, or a breach of the page's policy, fails the test. */
export function useConsole() {
  const folder = scratchFolder();
  const faults = [];
  let browser;
  let server;
  let buses = 0;
  const rig = {
    async newBus() {
      const bus = busApi(rig.api, `bus${++buses}`);
      await rig.api.call('PUT', bus.path, {});
      return bus;
    },
    async visit(address) {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
      page.setDefaultTimeout(15_000);
      page.on('pageerror', (error) => faults.push(error.message));
      page.on(
        'console',
        (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()),
      );
      await page.goto(address);
      return page;
    },
    /** Signs in, at the page of what an API path names. */
    async open(path, key = TEST_KEY) {
      const page = await rig.visit(`${rig.url}/console/#${path.replace('/v1', '')}`);
      await signIn(page, key);
      return page;
    },
  };
  beforeAll(async () => {
    server = await serve(['--data', folder.path], { env: { BUSWAY_API_KEY: TEST_KEY } });
    browser = await launch();
    rig.url = server.url;
    rig.api = httpApi({ url: server.url, apiKey: TEST_KEY });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    await browser?.close();
    await server?.stop();
    folder.remove();
  });
  return rig;
}
