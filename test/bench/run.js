// `npm run bench -- peers` runs only what matches: a part below, "bounds", "features", or the name of one of their rows.
import { cpus } from 'node:os';
import { timeDeepBacklog } from './backlog.js';
import { measureBounds } from './bounds.js';
import { timeColdStarts } from './cold-start.js';
import { timeDefinitions } from './definitions.js';
import { timeFeatures } from './feature-table.js';
import { compareWithPeers } from './peers/compare.js';

const pattern = new RegExp(process.argv[2] ?? '', 'i');
const parts = {
  peers: compareWithPeers,
  'deep backlog': timeDeepBacklog,
  'cold start': timeColdStarts,
  definitions: timeDefinitions,
};

console.log(
  `Node ${process.version}, ${cpus().length} x ${cpus()[0].model}. Medians, and ranges.\n`,
);
for (const [name, run] of Object.entries(parts)) if (pattern.test(name)) await run();
await measureBounds(pattern);
await timeFeatures(pattern);
