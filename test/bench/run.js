// Times the embedded broker. `npm run bench -- Strict` runs the rows whose names match.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Busway } from 'busway';
import { serve } from '../support/command.js';
import { coldStart } from './cold-start.js';
import { timeDefinitions } from './definitions.js';
import { order } from './load.js';
import { comparedLoads, peerFigures } from './peers/compare.js';
import { workloads } from './workloads.js';

const RUNS = 3;
const apiKey = 'bw_a-key-for-the-benchmark';
const pattern = new RegExp(process.argv[2] ?? '', 'i');
const isCompared = pattern.test('Peers');
const wanted = {
  test: (name) =>
    pattern.test(name) || (isCompared && (name in comparedLoads || name === 'Launch')),
};
const medians = new Map();

async function withServer(work) {
  const folder = mkdtempSync(join(tmpdir(), 'busway-bench-'));
  const startedAt = performance.now();
  const server = await serve(['--data', folder, '--allow-host', '127.0.0.1'], {
    env: { BUSWAY_API_KEY: apiKey },
  });
  const busway = new Busway({ url: server.url, apiKey });
  try {
    return await work({ ...server, apiKey, busway, folder, startedAt });
  } finally {
    await busway.close();
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

function report(name, unit, figures, against) {
  const sorted = figures.toSorted((a, b) => a - b);
  medians.set(name, sorted[sorted.length >> 1]);
  const [low, median, high] = [sorted[0], medians.get(name), sorted.at(-1)].map((figure) =>
    Math.round(figure).toLocaleString('en'),
  );
  const ratio = against
    ? `  Busway: ${(medians.get(against) / medians.get(name)).toFixed(2)} times that`
    : '';
  console.log(`${name.padEnd(46)}${median.padStart(10)} ${unit}  (${low} to ${high})${ratio}`);
}

const megabytesOf = (pid) => Number(execFileSync('ps', ['-o', 'rss=', '-p', pid])) / 1024;

async function repeat(measure) {
  const figures = [];
  for (let run = 0; run < RUNS; run++) figures.push(await measure(run));
  return figures;
}

console.log(
  `Node ${process.version}, ${cpus().length} x ${cpus()[0].model}. Medians of ${RUNS} runs.\n`,
);

for (const [name, workload] of Object.entries(workloads)) {
  if (!wanted.test(name)) continue;
  const rates = await withServer((server) =>
    repeat((run) => workload({ ...server, queue: server.busway.queue(`run${run}`) })),
  );
  report(name, 'a second', rates);
}

for (const scale of [1, 10].filter((one) => wanted.test(`Definitions x${one}`))) {
  const runs = await repeat(() => withServer((server) => timeDefinitions(server, scale)));
  for (const command of Object.keys(runs[0]))
    report(
      `Definitions x${scale}: ${command}`,
      'ms',
      runs.map((times) => times[command]),
    );
}

if (wanted.test('Launch')) {
  const launches = await repeat(() =>
    withServer(async ({ busway, startedAt, pid }) => {
      const queue = busway.queue('first');
      await queue.create();
      await queue.send('first');
      await queue.receive();
      const ms = performance.now() - startedAt;
      await new Promise((resolve) => setTimeout(resolve, 2000));
      return { ms, megabytes: megabytesOf(pid) };
    }),
  );
  report(
    'Launch to first message',
    'ms',
    launches.map(({ ms }) => ms),
  );
  report(
    'Memory when idle',
    'MB',
    launches.map(({ megabytes }) => megabytes),
  );
}

if (wanted.test('Deep backlog')) {
  await withServer(async ({ busway, pid }) => {
    for (const depth of [1000, 1_000_000]) {
      const queue = busway.queue(`deep${depth}`);
      await queue.create();
      for (let sent = 0; sent < depth; sent += 1000)
        await queue.sendBatch(Array.from({ length: 1000 }, order));
      const figures = await repeat(async () => {
        const startedAt = performance.now();
        for (let count = 0; count < 300; count++) await queue.receive({ autoAck: true });
        return (1000 * (performance.now() - startedAt)) / 300;
      });
      report(`One receive behind ${depth.toLocaleString('en')}`, 'µs', figures);
    }
    report('Memory with 1,000,000 waiting', 'MB', [megabytesOf(pid)]);
  });
}

if (wanted.test('Cold start')) {
  for (const [name, figures] of Object.entries(await coldStart()))
    report(`Cold start: ${name}`, 'ms of CPU', figures);
}

if (isCompared) {
  for await (const { row, peer, unit, figures } of peerFigures(repeat))
    report(`${row}: ${peer}`, unit, figures, row);
}
