import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { allRoutes } from '../../functions/routes/all.ts';
import { install } from '../rig/python.js';
import { serve } from '../support/command.js';

const { BUSWAY_EXAMPLES = '20', BUSWAY_SEED = '1' } = process.env;
const BUSWAY_API_KEY = 'the-key-of-the-conformance-run';

/** Nobody replies to a request here, and schemathesis leaves out the route of the document itself. */
const NEVER_SUCCEED = ['request', 'openApi'];

const folder = mkdtempSync(join(tmpdir(), 'busway-conformance-'));
let server;
let outcome;

beforeAll(
  async () => {
    const bin = await install('schemathesis', 'python3', 'Any version from 3.11 will do.');
    // With no --allow-host, the broker refuses every generated address and calls none.
    server = await serve(['--data', join(folder, 'data')], { env: { BUSWAY_API_KEY } });
    const child = spawn(
      join(bin, 'schemathesis'),
      [
        ...['--config-file', join(import.meta.dirname, 'schemathesis.toml')],
        ...['run', `${server.url}/v1/openapi.json`, '--no-color'],
        ...['--max-examples', BUSWAY_EXAMPLES, '--seed', BUSWAY_SEED],
      ],
      {
        cwd: folder,
        // Not the caller's environment, which may name a proxy.
        env: {
          BUSWAY_API_KEY,
          BUSWAY_SEED,
          BUSWAY_URL: server.url,
          SCHEMATHESIS_HOOKS: join(import.meta.dirname, 'steering.py'),
          PYTHONPYCACHEPREFIX: join(bin, '../bytecode'),
          PYTHONHASHSEED: '0',
        },
      },
    );
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'exit'),
    ]);
    outcome = { status, report: stdout + stderr };
  },
  300_000 + 20_000 * Number(BUSWAY_EXAMPLES),
);

afterAll(async () => {
  // A gentle stop would wait for a request that has hung.
  await server?.stop('SIGKILL');
  rmSync(folder, { recursive: true, force: true });
});

test('no generated request fails, hangs, or gets an answer that the document does not allow', () => {
  expect(outcome.status, outcome.report).toBe(0);
});

test('the requests are authorized, and every operation succeeds at least once', () => {
  const answers = readFileSync(join(folder, 'answers.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const spread = {};
  for (const { status } of answers) spread[status] = (spread[status] ?? 0) + 1;
  const operations = new Set(answers.map(({ operation }) => operation));
  console.log(`${answers.length} requests to ${operations.size} operations:`, spread);

  expect(spread[401]).toBeUndefined();
  expect(spread[404]).toBeLessThan(answers.length / 5);
  const neverSucceeded = allRoutes
    .map(({ operationId }) => operationId)
    .filter((id) => !answers.some(({ operation, status }) => operation === id && status < 300));
  expect(neverSucceeded).toEqual(NEVER_SUCCEED);
});
