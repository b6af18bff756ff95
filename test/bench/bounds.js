import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { heavyRequests } from './heavy-requests.js';
import { withBusway } from './server.js';

const MIB = 1024 * 1024;
const CALLERS = 200;

/** Runs work on a new server, and prints its longest stall and its peak memory. `prepare` returns the work. */
async function measure(name, prepare) {
  const file = join(tmpdir(), `busway-stalls-${process.pid}`);
  const env = {
    BUSWAY_STALLS: file,
    NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --import=${new URL('stall-probe.js', import.meta.url)}`,
  };
  await withBusway(async (server) => {
    async function call(method, path, body, headers) {
      const response = await fetch(`${server.url}/v1/buses/default/${path}`, {
        method,
        headers: { authorization: `Bearer ${server.apiKey}`, ...headers },
        body: body?.constructor === Object ? JSON.stringify(body) : body,
      });
      await response.body.pipeTo(new WritableStream());
      if (method === 'PUT' && !response.ok) throw new Error(`${path}: ${response.status}`);
      return response.status;
    }
    const queue = (settings) => call('PUT', 'destinations/q', { type: 'queue', ...settings });
    await call('PUT', 'transports/in', { type: 'http' });
    const work = await prepare({ ...server, call, queue });
    await setTimeout(20);
    writeFileSync(file, '');
    const outcome = await work();
    await setTimeout(20);
    const stall = Math.max(...readFileSync(file, 'utf8').split('\n').map(Number));
    const figures = [stall, server.megabytes('VmHWM')].map((one) => one.toFixed(0).padStart(6));
    console.log(`${name.padEnd(68)}${figures[0]} ms${figures[1]} MB  ${outcome}`);
  }, env).finally(() => rmSync(file, { force: true }));
}

async function allAtOnce(call) {
  const statuses = await Promise.all(Array.from({ length: CALLERS }, call));
  return [...new Set(statuses)].join();
}

const body = Buffer.from(JSON.stringify({ messages: [{ body: 'x'.repeat(4 * MIB) }] }));
const send = ({ call }) => call('POST', 'destinations/q/messages', body);

const onBacklog = (work) => async (server) => {
  await server.queue();
  for (let count = 0; count < CALLERS; count++) await send(server);
  return () => work(server);
};

const crowds = {
  '200 sends of 4 MiB at once': async (server) => {
    await server.queue();
    return () => allAtOnce(() => send(server));
  },
  '200 receives of 4 MiB at once': onBacklog(({ call }) =>
    allAtOnce(() => call('POST', 'destinations/q/receive', { autoAck: true })),
  ),
  '200 browses of 4 MiB at once': onBacklog(({ call }) =>
    allAtOnce(() => call('GET', 'destinations/q/messages')),
  ),
  '200 requests of 4 MiB at once, unanswered': async ({ call, queue }) => {
    await queue();
    const request = Buffer.from(JSON.stringify({ message: { body: 'x'.repeat(4 * MIB) } }));
    return () => allAtOnce(() => call('POST', 'destinations/q/request', request));
  },
  'Purge 800 MiB, and give the space back': onBacklog(async ({ call, folder }) => {
    const size = () => statSync(join(folder, 'busway.db')).size / MIB;
    const [before, startedAt] = [size(), Date.now()];
    await call('POST', 'destinations/q/purge', {});
    while (size() > 40 && Date.now() < startedAt + 120_000) await setTimeout(200);
    return `${before.toFixed(0)} to ${size().toFixed(0)} MiB in ${(Date.now() - startedAt) / 1000} s`;
  }),
};

export async function measureBounds(pattern) {
  for (const [name, prepare] of Object.entries({ ...heavyRequests, ...crowds }))
    if (pattern.test(`bounds: ${name}`)) await measure(name, prepare);
}
