import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runBusway } from '../support/command.js';
import { mqDump } from '../support/mq-dump.js';

/** Milliseconds for each command, on a dump of `scale` times 1,400 objects and 4,500 authority records. */
export async function timeDefinitions({ url, apiKey, folder }, scale) {
  writeFileSync(
    join(folder, 'qm.mqsc'),
    mqDump({ objects: 1400 * scale, authorityRecords: 4500 * scale }),
  );
  const times = {};
  for (const line of [
    'import --from mqsc qm.mqsc --out qm.yaml',
    'apply qm.yaml',
    'plan qm.yaml --check',
    'export --out back.yaml',
  ]) {
    const args = line.split(' ');
    const startedAt = performance.now();
    const { status, stdout, stderr } = await runBusway(args, {
      cwd: folder,
      env: { BUSWAY_URL: url, BUSWAY_API_KEY: apiKey },
    });
    if (status !== 0) throw new Error(`${line}: ${(stdout + stderr).slice(-600)}`);
    times[args[0]] = performance.now() - startedAt;
  }
  return times;
}
