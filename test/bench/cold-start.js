import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LambdaClient, ListFunctionsCommand } from '@aws-sdk/client-lambda';
import { build } from 'esbuild';
import { bootstrap, deploy } from '../rig/deploy.js';
import { startMiniStack } from '../rig/emulators.js';
import { clientOptions, isolate, isolatedFrom, root } from '../rig/environment.js';
import { freePort, run } from '../rig/processes.js';
import { rigFolder } from '../rig/python.js';
import { inRounds, ratio, report } from './figures.js';
import { order } from './load.js';

const ROUNDS = 31;
const QUEUE = '/v1/buses/default/destinations/orders';

const BARE = `
  import { DynamoDBClient, PutItemCommand } from '@aws-sdk/client-dynamodb';
  const client = new DynamoDBClient();
  const Item = { pk: { S: 'bare' }, sk: { S: '-' } };
  export const handler = () => client.send(new PutItemCommand({ TableName: process.env.BUSWAY_MESSAGES_TABLE, Item }));`;

async function bareBundle() {
  const outfile = join(rigFolder, 'bare.mjs');
  await build({
    stdin: { contents: BARE, resolveDir: root },
    outfile,
    bundle: true,
    minify: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  });
  return outfile;
}

/** Deploys with one queue, and returns the key and the environment that the functions have there. */
async function deployed(endpoint) {
  isolate(endpoint);
  await bootstrap(endpoint);
  const { url, apiKey } = await deploy(endpoint);
  await fetch(url + QUEUE, {
    method: 'PUT',
    headers: { authorization: `Bearer ${apiKey}` },
    body: '{}',
  });
  const { Functions } = await new LambdaClient(clientOptions(endpoint)).send(
    new ListFunctionsCommand({}),
  );
  const { Environment } = Functions.find(({ Description }) => Description === 'Busway: send');
  return { apiKey, env: { ...Environment.Variables, ...isolatedFrom(endpoint) } };
}

/** The CPU that a new process takes to load a function, and to store a message or to deliver one. */
export async function timeColdStarts() {
  mkdirSync(rigFolder, { recursive: true });
  const miniStack = await startMiniStack(await freePort(), {});
  try {
    const { apiKey, env } = await deployed(miniStack.url);
    const cpuOf = (file, verb, body, expected) => async () => {
      const event = {
        version: '2.0',
        rawQueryString: '',
        headers: { authorization: `Bearer ${apiKey}` },
        requestContext: { http: { method: 'POST', path: `${QUEUE}/${verb}` } },
        body: JSON.stringify(body),
      };
      const script = `
        const answer = await (await import('${pathToFileURL(file)}')).handler(${JSON.stringify(event)}, {});
        const { user, system } = process.cpuUsage();
        console.error((user + system) / 1000, JSON.stringify(answer));
        process.exit();`;
      const { stderr } = await run(process.execPath, ['--input-type=module', '--eval', script], {
        env,
      });
      if (!expected.test(stderr)) throw new Error(stderr);
      return Number.parseFloat(stderr);
    };
    const bundle = (name) => join(root, `dist/functions/${name}/index.mjs`);
    const { bare, ...functions } = await inRounds(ROUNDS, {
      bare: cpuOf(await bareBundle(), '', {}, /"httpStatusCode":200/),
      send: cpuOf(
        bundle('send'),
        'messages',
        { messages: [{ body: order() }] },
        /"statusCode":201/,
      ),
      receive: cpuOf(bundle('receive'), 'receive', { leaseMs: 3_600_000 }, /receipt/),
    });
    report('Cold start: the DynamoDB client alone', 'ms of CPU', bare);
    for (const [name, figures] of Object.entries(functions))
      report(`Cold start: ${name}`, 'ms of CPU', figures, `${ratio(figures, bare)} times that`);
  } finally {
    miniStack.stop();
  }
}
