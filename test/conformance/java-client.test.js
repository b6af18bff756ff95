import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { root } from '../rig/environment.js';
import { run } from '../rig/processes.js';
import { serve } from '../support/command.js';
import { scratchFolder, TEST_KEY } from '../support/embedded.js';

const VERSION = '7.27.0';

const folder = scratchFolder();
const maven = (cwd, ...args) => run('mvn', ['--batch-mode', '--quiet', ...args], { cwd });

beforeAll(
  () =>
    maven(
      folder.path,
      'dependency:copy',
      `-Dartifact=org.openapitools:openapi-generator-cli:${VERSION}`,
      `-DoutputDirectory=${folder.path}`,
    ),
  600_000,
);
afterAll(folder.remove);

/** Generates the client, compiles it with Check.java, and returns their class path. */
async function compile(library) {
  const project = join(folder.path, library);
  await run('java', [
    ...['-jar', join(folder.path, `openapi-generator-cli-${VERSION}.jar`), 'generate'],
    ...['-g', 'java', '--library', library, '-i', join(root, 'docs/openapi.json'), '-o', project],
  ]);
  await maven(project, 'compile', 'dependency:build-classpath', '-Dmdep.outputFile=classpath');
  const classes = join(project, 'target/classes');
  const classPath = classes + delimiter + readFileSync(join(project, 'classpath'), 'utf8');
  const sources = ['Check.java', `${library}/Connection.java`];
  await run('javac', ['-cp', classPath, '-d', classes, ...sources], {
    cwd: join(import.meta.dirname, 'java'),
  });
  return classPath;
}

async function sendNullProperty(url) {
  const call = (method, path, body) =>
    fetch(`${url}/v1/buses/default/destinations/${path}`, {
      method,
      headers: { authorization: `Bearer ${TEST_KEY}` },
      body: JSON.stringify(body),
    });
  await call('PUT', 'nulls', {});
  const properties = { note: { type: 'string', value: null } };
  await call('POST', 'nulls/messages', { messages: [{ body: '', properties }] });
}

// The first is the generator's default.
test.for([
  ['okhttp-gson', false],
  ['native', true],
])(
  "openapi-generator's Java client on %s compiles, sends, receives and administers",
  { timeout: 600_000 },
  async ([library, sendsNull], { onTestFinished }) => {
    const classPath = await compile(library);
    const env = { BUSWAY_API_KEY: TEST_KEY };
    const server = await serve(['--data', join(folder.path, `${library}-data`)], { env });
    onTestFinished(() => server.stop());
    await sendNullProperty(server.url);
    const { stdout } = await run('java', ['-cp', classPath, 'Check'], {
      env: { ...env, PATH: process.env.PATH, BUSWAY_URL: server.url },
    });
    expect(stdout).toBe(`null clears a setting: ${sendsNull}\n`);
  },
);
