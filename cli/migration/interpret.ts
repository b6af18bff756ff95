import { statSync } from 'node:fs';
import type { Session, Source } from '../../importers/common/session.ts';
import { carryOut, newSession, sourceOf } from '../../importers/common/session.ts';
import { readText } from '../../shared/validation/text-file.ts';
import { splitPair } from '../context.ts';
import { printDefinitions, textFor } from '../definitions/actions.ts';
import { replaceFiles } from '../files.ts';
import { complain } from '../output.ts';
import { fullReport, shortReport } from './report-text.ts';

const importers = {
  wsadmin: () => import('../../importers/wsadmin/importer.ts'),
  ems: () => import('../../importers/ems/importer.ts'),
  mqsc: () => import('../../importers/mqsc/importer.ts'),
};

export interface MigrationOptions {
  from: keyof typeof importers;
  bus: string;
  var?: string[];
  report?: string;
  out?: string;
  command?: string[];
  dryRun?: boolean;
  json?: boolean;
}

export function sourcesOf(files: string[], commands: string[] = []): Source[] {
  const typed = commands.length > 0 ? [sourceOf('command', commands.join('\n'))] : [];
  const all = [...files.map((file) => sourceOf(file, readText(file))), ...typed];
  return all.length > 0 ? all : [sourceOf('input', readText(0))];
}

export const sessionFor = (options: MigrationOptions, given?: Partial<Session>) =>
  newSession({ bus: options.bus, variables: new Map(options.var?.map(splitPair)), ...given });

export async function interpret(
  session: Session,
  sources: Source[],
  { from }: MigrationOptions,
): Promise<void> {
  carryOut((await importers[from]()).importerFor(session), sources);
  const files = sources.map(({ file }) => file);
  session.report.findings.sort(
    (a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line,
  );
}

/** Sets the status, and returns whether anything failed. */
export function conclude({ report: { findings } }: Session): boolean {
  const hasFailed = findings.some(({ verdict }) => verdict === 'failed');
  if (hasFailed) process.exitCode = 1;
  return hasFailed;
}

/** The full report by the name of its file, if one is asked for. */
export function reportFile({ report: { findings } }: Session, { report: file }: MigrationOptions) {
  const files = new Map<string, string>();
  if (file)
    files.set(file, /\.json$/i.test(file) ? JSON.stringify(findings) : fullReport(findings));
  return files;
}

export async function importFiles(files: string[], options: MigrationOptions): Promise<void> {
  const session = sessionFor(options);
  await interpret(session, sourcesOf(files), options);
  const { definitions, report } = session;
  if (report.findings.length === 0)
    throw new Error('The input has no commands, so nothing was written.');
  const hasFailed = conclude(session);
  process.stderr.write(shortReport(report.findings));
  const text = textFor(definitions, options.out);
  const outputs = reportFile(session, options);
  if (options.out) outputs.set(options.out, text);
  // In place of the whole, a part of the definitions would have "apply --delete" delete the rest.
  for (const file of hasFailed ? outputs.keys() : []) {
    if (!statSync(file, { throwIfNoEntry: false })?.size) continue;
    outputs.delete(file);
    complain(
      `The import failed, so ${file} is as it was. To see the result, name a new file.`,
      false,
    );
  }
  replaceFiles(outputs);
  if (!options.out) await printDefinitions(text);
}
