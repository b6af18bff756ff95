import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mqDump } from '../support/mq-dump.js';
import { millisecondsOf, report } from './figures.js';
import { withBusway } from './server.js';

const LINES = [
  'import --from mqsc qm.mqsc --out qm.yaml',
  'apply qm.yaml',
  'plan qm.yaml --check',
  'export --out back.yaml',
];

/** On a dump of 1,400 objects and 4,500 authority records, and on ten times that. */
export async function timeDefinitions() {
  for (const scale of [1, 10]) {
    const dump = mqDump({ objects: 1400 * scale, authorityRecords: 4500 * scale });
    const figures = LINES.map(() => []);
    for (let run = 0; run < 3; run++) {
      await withBusway(async ({ folder, command }) => {
        writeFileSync(join(folder, 'qm.mqsc'), dump);
        for (const [index, line] of LINES.entries())
          figures[index].push(await millisecondsOf(() => command(line.split(' '))));
      });
    }
    for (const [index, line] of LINES.entries())
      report(`Definitions x${scale}: ${line}`, 'ms', figures[index]);
  }
}
