import { expect } from 'vitest';
import { carryOut, newSession, sourceOf } from '../../importers/common/session.ts';
import { definitionsFile } from '../../shared/api/schemas/definitions.ts';

/** Runs an importer on texts by file name, or on one text. Its definitions must be valid as a file. */
export function migrate(importerFor, files, { variables = {}, ...options } = {}) {
  const printed = [];
  const session = newSession({
    ...options,
    variables: new Map(Object.entries(variables)),
    print: (line) => printed.push(line),
  });
  const texts = Object.entries(typeof files === 'string' ? { script: files } : files);
  carryOut(
    importerFor(session),
    texts.map(([file, text]) => sourceOf(file, text)),
  );
  const definitions = JSON.parse(JSON.stringify(session.definitions));
  expect(definitionsFile.safeParse(definitions).error?.issues).toBeUndefined();
  return { definitions, findings: session.report.findings, printed, purges: session.purges };
}
