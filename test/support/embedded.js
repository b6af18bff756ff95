import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startEmbedded } from '../../server/embedded.ts';
import { systemClock } from '../../shared/ports/clock.ts';
import { sweep } from '../../shared/workers/sweep/sweep.ts';

export const TEST_KEY = 'bw_a-key-for-tests-only';

export function scratchFolder() {
  const path = mkdtempSync(join(tmpdir(), 'busway-'));
  return { path, remove: () => rmSync(path, { recursive: true, force: true }) };
}

/** Runs as the real one does, and can also jump ahead. */
function jumpingClock() {
  let offset = 0;
  return {
    now: () => Date.now() + offset,
    after: systemClock.after,
    advance(ms) {
      offset += ms;
    },
  };
}

/** An embedded server on a folder of its own. */
export async function embeddedBackend() {
  const folder = scratchFolder();
  const clock = jumpingClock();
  const start = (port) =>
    startEmbedded({
      host: '127.0.0.1',
      port,
      folder: folder.path,
      administratorKey: () => TEST_KEY,
      allowedHosts: ['127.0.0.1'],
      clock,
    });
  let server = await start(0);
  return {
    url: server.url,
    apiKey: TEST_KEY,
    folder: folder.path,
    get broker() {
      return server.broker;
    },
    pass: async (ms) => clock.advance(ms),
    sweep: () => sweep(server.broker, 30_000),
    async restart(whileDown) {
      await server.close();
      await whileDown?.();
      server = await start(Number(new URL(server.url).port));
    },
    async close() {
      await server.close();
      folder.remove();
    },
  };
}
