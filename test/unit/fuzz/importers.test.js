import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { importerFor as emsImporter } from '../../../importers/ems/importer.ts';
import { importerFor as mqscImporter } from '../../../importers/mqsc/importer.ts';
import { importerFor as wsadminImporter } from '../../../importers/wsadmin/importer.ts';
import { fuzz, textLike } from '../../support/fuzz.js';
import { migrate } from '../../support/migration.js';
import { ems, jacl, jython, mqsc } from './scripts.js';

describe.for([
  ['a.mqsc', mqscImporter, [mqsc]],
  ...Object.entries(ems).map(([file, text]) => [file, emsImporter, [text], ems]),
  ['a.py', wsadminImporter, jython],
  ['a.jacl', wsadminImporter, jacl],
])('%s', ([file, importer, samples, others]) => {
  const read = (text, options) => migrate(importer, { ...others, [file]: text }, options);

  test('anything gives valid definitions and findings with a line, also on a live broker', () => {
    const valid = samples.map((sample) => read(sample));
    const findings = valid.flatMap((result) => result.findings);
    expect(findings.filter(({ verdict }) => verdict === 'failed')).toEqual([]);
    const start = fc.constantFrom(
      {},
      { isLive: true },
      { isLive: true, definitions: valid[0].definitions },
    );
    fuzz(others ? 30 : 100, textLike(...samples), start, (text, options) => {
      const lines = text.split(/\r\n?|\n/).length;
      const own = read(text, options).findings.filter((finding) => finding.file === file);
      expect(own.filter(({ line }) => !(line >= 1 && line <= lines))).toEqual([]);
    });
  });
});

test.for([
  ['a.mqsc', mqscImporter, 'DEFINE QLOCAL(A) DESCR(', "''", 5e6, 'too long'],
  ['a.py', wsadminImporter, 'x = "', 'a', 1e7, 'too long'],
  ['a.jacl', wsadminImporter, 'puts', ' ', 1e7, 'too long'],
  ['b.jacl', wsadminImporter, 'expr ', '${', 1e5, 'never closed'],
])('%s: a very long line is one failure', ([file, importer, start, part, times, note]) => {
  const { findings } = migrate(importer, { [file]: `${start}${part.repeat(times)})` });
  expect(findings).toMatchObject([
    { verdict: 'failed', line: 1, note: expect.stringContaining(note) },
  ]);
});
