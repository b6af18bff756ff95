import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importerFor } from '../../cli/migration/mqsc/importer.ts';
import { migrate } from '../support/migration.js';

const folder = join(process.env.BUSWAY_SAMPLES, 'mqsc');

test.for(readdirSync(folder).filter((name) => !name.startsWith('LICENSE')))(
  '%s imports without a failure',
  (name) => {
    const { findings } = migrate(importerFor, { [name]: readFileSync(join(folder, name), 'utf8') });
    expect(findings).not.toEqual([]);
    expect(findings.filter(({ verdict }) => verdict === 'failed')).toEqual([]);
  },
);
