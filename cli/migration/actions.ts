import { writeFileSync } from 'node:fs';
import type { Administration } from '../../shared/definitions/administration.ts';
import {
  busNames,
  codeOf,
  itemsOnBus,
  userItems,
} from '../../shared/definitions/administration.ts';
import { apply } from '../../shared/definitions/apply.ts';
import type { Item } from '../../shared/definitions/items.ts';
import { idOf, itemsOf, secretFieldOf } from '../../shared/definitions/items.ts';
import { exported } from '../../shared/definitions/normal-form.ts';
import { plan } from '../../shared/definitions/plan.ts';
import { checkedDefinitions } from '../../shared/definitions/schema.ts';
import type { Address } from '../../shared/destinations/queue.ts';
import { readText } from '../../shared/validation/text-file.ts';
import type { Context } from '../context.ts';
import { splitPair } from '../context.ts';
import { output } from '../definitions/actions.ts';
import { outcomeText, planText } from '../definitions/plan-text.ts';
import { printable } from '../output.ts';
import { fullReport, shortReport } from './report-text.ts';
import type { Session, Source } from './session.ts';
import { carryOut, newSession, sourceOf } from './sessions.ts';

const importers = {
  wsadmin: () => import('./wsadmin/importer.ts'),
  ems: () => import('./ems/importer.ts'),
  mqsc: () => import('./mqsc/importer.ts'),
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

function sourcesOf(files: string[], commands: string[] = []): Source[] {
  const typed = commands.length > 0 ? [sourceOf('command', commands.join('\n'))] : [];
  const all = [...files.map((file) => sourceOf(file, readText(file))), ...typed];
  return all.length > 0 ? all : [sourceOf('input', readText(0))];
}

async function interpret(
  sources: Source[],
  options: MigrationOptions,
  given?: Partial<Session>,
): Promise<Session> {
  const session = newSession({
    bus: options.bus,
    variables: new Map(options.var?.map(splitPair)),
    ...given,
  });
  carryOut((await importers[options.from]()).importerFor(session), sources);
  const files = sources.map(({ file }) => file);
  const findings = session.report.findings.sort(
    (a, b) => files.indexOf(a.file) - files.indexOf(b.file) || a.line - b.line,
  );
  if (options.report)
    writeFileSync(
      options.report,
      /\.json$/i.test(options.report) ? JSON.stringify(findings) : fullReport(findings),
    );
  if (findings.some(({ verdict }) => verdict === 'failed')) process.exitCode = 1;
  return session;
}

export async function importFiles(files: string[], options: MigrationOptions): Promise<void> {
  const { definitions, report } = await interpret(sourcesOf(files), options);
  if (report.findings.length === 0)
    throw new Error('The input has no commands, so nothing was written.');
  process.stderr.write(shortReport(report.findings));
  await output(definitions, options.out);
}

/** All that the caller may administer. What a script would change beyond that, the broker refuses. */
async function visibleItems(call: Administration): Promise<Item[]> {
  const ifAllowed = (items: Promise<Item[]>) =>
    items.catch((error) => {
      if (codeOf(error) !== 'Forbidden') throw error;
      return [];
    });
  const lists = [
    userItems,
    ...(await busNames(call)).map((bus) => (call: Administration) => itemsOnBus(call, bus)),
  ];
  return (await Promise.all(lists.map((list) => ifAllowed(list(call))))).flat();
}

export async function runScript(
  { busway, print }: Context,
  files: string[],
  options: MigrationOptions,
): Promise<void> {
  const sources = sourcesOf(files, options.command);
  const call = busway.definitions().administration;
  const stored = await visibleItems(call);
  const uuids = new Map(stored.map((item) => [idOf(item), item.uuid]));
  const uuidOf = (bus: string, name: string) => uuids.get(idOf({ kind: 'destination', bus, name }));
  const printed: string[] = [];
  const before = exported(stored);
  // The environment is only for secrets that the script brings in.
  const known = itemsOf(before).map(
    ({ kind, settings }) =>
      (settings[secretFieldOf[kind] ?? ''] as { secret: string } | undefined)?.secret,
  );
  const secrets = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !known.includes(name)),
  );
  const { definitions, report, purges } = await interpret(sources, options, {
    definitions: before,
    isLive: true,
    uuidOf,
    print: (line) => printed.push(line),
  });
  const planned = plan(stored, checkedDefinitions(definitions), {
    deletes: () => true,
    secrets,
  });
  // As wsadmin ends at an error and saves nothing. What could not be read may have been a guard.
  const isAbandoned =
    options.from === 'wsadmin' && report.findings.some(({ verdict }) => verdict === 'failed');
  const dryRun = options.dryRun || isAbandoned;
  const purged = [];
  // First, since a script may empty a queue so as to delete it.
  for (const address of purges.filter(({ bus, destination }) => uuidOf(bus, destination)))
    purged.push({ ...address, count: await purge(call, address, dryRun) });
  const outcome = dryRun ? undefined : await apply(call, planned.steps, stored);
  if (outcome?.failures.length) process.exitCode = 1;
  const { findings } = report;
  await print({ printed, findings, purged, ...planned, ...outcome }, () =>
    printed.map((line) => `${line.replace(/[^\n\t]+/g, printable)}\n`).join(''),
  );
  if (options.json) return;
  const emptied = purged.map(
    ({ destination, count }) =>
      `${dryRun ? 'Would purge' : 'Purged'} ${count} from ${printable(destination)}.\n`,
  );
  // Standard output has only what the script shows, since programs read that.
  process.stderr.write(
    shortReport(findings) +
      emptied.join('') +
      (outcome
        ? outcomeText({ ...planned, ...outcome })
        : `${planText(planned)}Nothing was changed.\n`),
  );
}

async function purge(call: Administration, params: Address, dryRun?: boolean): Promise<number> {
  const path = `/v1/buses/{bus}/destinations/{destination}${params.subscription ? '/subscriptions/{subscription}' : ''}/purge`;
  let [total, cursor]: [number, unknown] = [0, undefined];
  do {
    const answer = await call({
      method: 'POST',
      path,
      params: { ...params },
      body: { dryRun, cursor },
    });
    [total, cursor] = [total + Number(answer.count), answer.cursor];
  } while (cursor);
  return total;
}
