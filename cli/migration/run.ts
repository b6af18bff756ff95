import pLimit from 'p-limit';
import type { Busway } from '../../client/index.ts';
import type { Source } from '../../importers/common/session.ts';
import type { Administration } from '../../shared/api/definitions/administration.ts';
import {
  busNames,
  codeOf,
  itemsOnBus,
  userItems,
} from '../../shared/api/definitions/administration.ts';
import { apply } from '../../shared/api/definitions/apply.ts';
import { withLosses } from '../../shared/api/definitions/consequences.ts';
import type { Item } from '../../shared/api/definitions/items.ts';
import { idOf, itemsOf, secretFieldOf } from '../../shared/api/definitions/items.ts';
import { exported } from '../../shared/api/definitions/normal-form.ts';
import { plan } from '../../shared/api/definitions/plan.ts';
import type { BusDefinition, Definitions } from '../../shared/api/schemas/definitions.ts';
import { checkedDefinitions } from '../../shared/api/schemas/definitions.ts';
import type { Address } from '../../shared/catalog/destination.ts';
import type { Context } from '../context.ts';
import { outcomeText, planText } from '../definitions/plan-text.ts';
import { replaceFiles } from '../files.ts';
import { printable } from '../output.ts';
import type { MigrationOptions } from './interpret.ts';
import { conclude, interpret, reportFile, sessionFor, sourcesOf } from './interpret.ts';
import { shortReport } from './report-text.ts';

/** Stands for a bus that has not been read, and tells when a script looks into it. */
function unread(onLook: () => void): BusDefinition {
  const traps = (
    ['get', 'set', 'has', 'ownKeys', 'deleteProperty', 'getOwnPropertyDescriptor'] as const
  ).map((name) => [
    name,
    (...args: unknown[]) => {
      onLook();
      return Reflect.apply(Reflect[name], undefined, args);
    },
  ]);
  return new Proxy({}, Object.fromEntries(traps));
}

/** Carries a script out in memory. Only a run shows which buses it needs, so it runs until all of those have been read. */
async function runInMemory(call: Administration, sources: Source[], options: MigrationOptions) {
  const unknown = new Set(await busNames(call));
  // The administrator of one bus cannot see the users, and the broker refuses any change to them.
  let stored = await userItems(call).catch((error): Item[] => {
    if (codeOf(error) !== 'Forbidden') throw error;
    return [];
  });
  for (;;) {
    const uuids = new Map(stored.map((item) => [idOf(item), item.uuid]));
    const printed: string[] = [];
    const before = exported(stored);
    const session = sessionFor(options, {
      definitions: { buses: {}, ...before },
      isLive: true,
      uuidOf: (bus, name) => uuids.get(idOf({ kind: 'destination', bus, name })),
      print: (line) => printed.push(line),
    });
    const { buses = {} } = session.definitions;
    const needed = new Set<string>();
    const standIns = new Map([...unknown].map((name) => [name, unread(() => needed.add(name))]));
    for (const [name, standIn] of standIns) buses[name] = standIn;
    await interpret(session, sources, options);
    for (const [name, standIn] of standIns) {
      if (buses[name] !== standIn) needed.add(name);
      delete buses[name];
    }
    if (needed.size === 0) return { session, stored, before, printed };
    stored = [...stored, ...(await pLimit(4).map(needed, (name) => itemsOnBus(call, name))).flat()];
    for (const name of needed) unknown.delete(name);
  }
}

/** The environment is only for secrets that the script brings in. */
function secretsNewTo(definitions: Definitions) {
  const known = itemsOf(definitions).map(
    ({ kind, settings }) =>
      (settings[secretFieldOf[kind] ?? ''] as { secret: string } | undefined)?.secret,
  );
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !known.includes(name)));
}

const sourceAt = (busway: Busway, { destination, subscription }: Address) =>
  subscription === undefined
    ? busway.queue(destination)
    : busway.topicSpace(destination).subscription(subscription);

export async function runScript(
  { busway, print }: Context,
  files: string[],
  options: MigrationOptions,
): Promise<void> {
  const call = busway.definitions().administration;
  const { session, stored, before, printed } = await runInMemory(
    call,
    sourcesOf(files, options.command),
    options,
  );
  const { definitions, report, purges, uuidOf } = session;
  const secrets = secretsNewTo(before);
  const { steps, extra } = plan(stored, checkedDefinitions(definitions), {
    deletes: () => true,
    secrets,
  });
  replaceFiles(reportFile(session, options));
  // As wsadmin ends at an error and saves nothing. What could not be read may have been a guard.
  const dryRun = (conclude(session) && options.from === 'wsadmin') || options.dryRun;
  const purged = [];
  // First, since a script may empty a queue so as to delete it.
  for (const address of purges.filter(({ bus, destination }) => uuidOf(bus, destination)))
    purged.push({ ...address, count: (await sourceAt(busway, address).purge({ dryRun })).count });
  const planned = { steps: await withLosses(call, steps), extra };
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
