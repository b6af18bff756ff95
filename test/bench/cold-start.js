import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { isolatedFrom, root } from '../rig/environment.js';
import { run } from '../rig/processes.js';

const RUNS = 15;

const BARE = `
  import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
  const client = new DynamoDBClient();
  export const handler = () => client.send(new GetItemCommand({ TableName: 'table', Key: { pk: { S: 'a' } } }));`;

/** The CPU that a new process takes to load a function, and to answer once. Its table is empty, so the answer is a 401. */
export async function timeColdStarts() {
  const table = createServer((_, response) => response.end('{}')).listen(0, '127.0.0.1');
  await once(table, 'listening');
  const env = {
    ...isolatedFrom(`http://127.0.0.1:${table.address().port}`),
    BUSWAY_DESTINATIONS_TABLE: 'table',
    BUSWAY_MESSAGES_TABLE: 'table',
  };
  const bare = join(root, '.rig/bare.mjs');
  await build({
    stdin: { contents: BARE, resolveDir: root },
    outfile: bare,
    ...{
      bundle: true,
      minify: true,
      format: 'esm',
      platform: 'node',
      mainFields: ['module', 'main'],
    },
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  });
  const event = {
    version: '2.0',
    rawQueryString: '',
    headers: { authorization: 'Bearer bw_a-key-that-nobody-has' },
    requestContext: { http: { method: 'POST', path: '/' } },
  };
  const bundles = {
    'the DynamoDB client alone': bare,
    send: join(root, 'dist/functions/send/index.mjs'),
    receive: join(root, 'dist/functions/receive/index.mjs'),
  };
  const figures = {};
  for (let round = 0; round < RUNS; round++) {
    for (const [name, file] of Object.entries(bundles)) {
      const script = `
        const { statusCode = 401 } = await (await import('${pathToFileURL(file)}')).handler(${JSON.stringify(event)}, {});
        const { user, system } = process.cpuUsage();
        console.log((user + system) / 1000);
        process.exit(statusCode === 401 ? 0 : 1);`;
      const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', script], {
        env,
      });
      figures[name] = [...(figures[name] ?? []), Number(stdout)];
    }
  }
  table.close();
  return figures;
}
