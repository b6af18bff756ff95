import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { importerFor as ems } from '../../importers/ems/importer.ts';
import { importerFor as mqsc } from '../../importers/mqsc/importer.ts';
import { test } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { migrate } from '../support/migration.js';

const samples = ['mqsc', 'ems'].flatMap((from) =>
  readdirSync(join(process.env.BUSWAY_SAMPLES, from))
    .filter((name) => !name.startsWith('LICENSE'))
    .map((name) => [from, name]),
);

test.for(samples)('%s/%s imports without a failure', ([from, name]) => {
  const text = readFileSync(join(process.env.BUSWAY_SAMPLES, from, name), 'utf8');
  const { findings } = migrate({ ems, mqsc }[from], { [name]: text });
  expect(findings).not.toEqual([]);
  expect(findings.filter(({ verdict }) => verdict === 'failed')).toEqual([]);
});

test.for(samples)(
  '%s/%s imports and applies, and then nothing is left to do',
  async ([from, name], { backend }) => {
    const options = {
      cwd: backend.folder,
      env: { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey },
    };
    const file = resolve(process.env.BUSWAY_SAMPLES, from, name);
    for (const args of [
      ['import', '--from', from, file, '--out', 'a.yaml'],
      ['apply', 'a.yaml'],
      ['plan', 'a.yaml', '--check'],
    ])
      expect(await runBusway(args, options)).toMatchObject({ status: 0 });
  },
);
