import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bootstrap, deployAssembly } from '../rig/deploy.js';
import { startMiniStack } from '../rig/emulators.js';
import { isolate, isolatedFrom, root } from '../rig/environment.js';
import { freePort, run } from '../rig/processes.js';
import { rigFolder } from '../rig/python.js';
import { scratchFolder, TEST_KEY } from '../support/embedded.js';

// Installs from `npm pack` or, with BUSWAY_INSTALL=git, from the last commit. It uses the Node on the PATH.

const folder = scratchFolder();
const inApp = (command, ...args) =>
  run(command, args, {
    cwd: folder.path,
    env: { ...isolatedFrom('http://127.0.0.1:1'), CDK_OUTDIR: 'out' },
  });
const save = (name, text) => writeFileSync(join(folder.path, name), text);

const compile = (...args) =>
  inApp(
    join(root, 'node_modules/.bin/tsc'),
    ...'--strict --module nodenext --types node'.split(' '),
    ...args,
  );

async function packed() {
  await run('npm', ['pack', '--ignore-scripts', '--pack-destination', folder.path], { cwd: root });
  return `./busway-${manifest.version}.tgz`;
}

const manifest = JSON.parse(readFileSync(join(root, 'package.json')));

beforeAll(async () => {
  save(
    'package.json',
    JSON.stringify({ type: 'module', allowScripts: { 'better-sqlite3': true } }),
  );
  const source = process.env.BUSWAY_INSTALL === 'git' ? `git+file://${root}` : await packed();
  const others = ['aws-cdk-lib', 'constructs', '@types/node'].map(
    (name) => `${name}@${manifest.devDependencies[name]}`,
  );
  await inApp('npm', 'install', '--no-audit', source, ...others);
}, 600_000);
afterAll(folder.remove);

test('installed, the server runs, and a typed client reaches it', { timeout: 60_000 }, async ({
  onTestFinished,
}) => {
  copyFileSync(join(root, 'examples/typescript.ts'), join(folder.path, 'client.ts'));
  await compile('client.ts');
  const env = { PATH: process.env.PATH, BUSWAY_API_KEY: TEST_KEY };
  const server = spawn('node_modules/.bin/busway', ['serve', '--port', '0', '--json'], {
    cwd: folder.path,
    env,
  });
  onTestFinished(() => server.kill());
  const { url } = JSON.parse((await once(createInterface({ input: server.stdout }), 'line'))[0]);
  expect(
    (await run('node', ['client.js'], { cwd: folder.path, env: { ...env, BUSWAY_URL: url } }))
      .stdout,
  ).toBe('order 4711\n');
  expect((await fetch(`${url}/console/`)).status).toBe(200);
});

const APP = `
  import { App, CfnOutput, Stack } from 'aws-cdk-lib';
  import { Busway } from 'busway/cdk';
  const stack = new Stack(new App(), 'Shop');
  const definitions = { buses: { default: { destinations: { orders: {} } } } };
  const { api, state } = new Busway(stack, 'Broker', { definitions });
  new CfnOutput(stack, 'ApiId', { value: api.apiId });
  new CfnOutput(stack, 'AdministratorKeySecret', { value: state.administratorKey.secretArn });`;

test('installed, an app with the construct type-checks, and deploys to the rig', {
  timeout: 600_000,
}, async ({ onTestFinished }) => {
  save('app.ts', APP);
  await compile('app.ts', '--skipLibCheck');
  await inApp('node', 'app.js');
  mkdirSync(rigFolder, { recursive: true });
  const miniStack = await startMiniStack(await freePort(), {});
  onTestFinished(miniStack.stop);
  isolate(miniStack.url);
  await bootstrap(miniStack.url);
  const { url, apiKey } = await deployAssembly(miniStack.url, join(folder.path, 'out'));
  const busway = (...args) =>
    run('node_modules/.bin/busway', args, {
      cwd: folder.path,
      env: { PATH: process.env.PATH, BUSWAY_URL: url, BUSWAY_API_KEY: apiKey },
    });
  await busway('send', 'orders', 'deployed');
  expect((await busway('receive', 'orders')).stdout).toBe('deployed\n');
});
