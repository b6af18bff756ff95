import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Busway } from 'busway';
import { runBusway, serve } from '../support/command.js';

const apiKey = 'bw_a-key-for-the-benchmark';

/** The embedded broker on an empty folder, with a client and a command line for it. */
export async function startBusway(serverEnv) {
  const folder = mkdtempSync(join(tmpdir(), 'busway-bench-'));
  const env = { BUSWAY_API_KEY: apiKey };
  const { url, pid, stop } = await serve(['--data', folder, '--allow-host', '127.0.0.1'], {
    env: { ...env, ...serverEnv },
  });
  const busway = new Busway({ url, apiKey });
  const cleanUps = [stop, () => rmSync(folder, { recursive: true })];
  return {
    url,
    apiKey,
    folder,
    busway,
    connect: (bus) => new Busway({ url, apiKey, bus }),
    onEnd: (cleanUp) => cleanUps.unshift(cleanUp),
    megabytes: (field = 'VmRSS') =>
      Number.parseInt(readFileSync(`/proc/${pid}/status`, 'utf8').split(`${field}:`)[1], 10) / 1024,
    async command(args, input) {
      const result = await runBusway(args.map(String), {
        input,
        cwd: folder,
        env: { ...env, BUSWAY_URL: url },
      });
      if (result.status !== 0)
        throw new Error(`${args.join(' ')}: ${(result.stdout + result.stderr).slice(-600)}`);
      return result;
    },
    async stop() {
      await busway.close();
      for (const cleanUp of cleanUps) await cleanUp();
    },
  };
}

export async function withBusway(work, serverEnv) {
  const server = await startBusway(serverEnv);
  try {
    return await work(server);
  } finally {
    await server.stop();
  }
}
