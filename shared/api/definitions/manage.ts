import type { Definitions } from '../schemas/definitions.ts';
import { checkedDefinitions } from '../schemas/definitions.ts';
import { BUS } from '../values/paths.ts';
import type { Administration } from './administration.ts';
import { busNames, itemsGovernedBy } from './administration.ts';
import type { ApplyResult } from './apply.ts';
import { apply } from './apply.ts';
import { sparingTheNamed, withLosses, withWaits } from './consequences.ts';
import type { Item } from './items.ts';
import { exported } from './normal-form.ts';
import type { Plan } from './plan.ts';
import { plan } from './plan.ts';
import type { Applier } from './schedule.ts';

export interface DefinitionsOptions {
  /** Deletes what the definitions lack: on the buses that they name and, if they have `users`, among those. */
  delete?: boolean;
  /** The values of `{ secret: NAME }`. Default: the environment. */
  secrets?: Record<string, string | undefined>;
  onProgress?(done: number, total: number): void;
}

async function planned(call: Administration, given: unknown, options: DefinitionsOptions) {
  const definitions = checkedDefinitions(given);
  const stored = await itemsGovernedBy(call, definitions);
  const { steps, extra } = plan(stored, definitions, {
    deletes: () => options.delete ?? false,
    secrets: options.secrets ?? process.env,
  });
  const applier = (await call({ method: 'GET', path: '/v1/caller' })) as unknown as Applier;
  const explained = await withLosses(call, sparingTheNamed(steps, stored));
  return { stored, extra, applier, steps: withWaits(explained, stored, applier) };
}

export async function planDefinitions(
  call: Administration,
  given: unknown,
  options: DefinitionsOptions = {},
): Promise<Plan> {
  const { steps, extra } = await planned(call, given, options);
  return { steps, extra };
}

export async function applyDefinitions(
  call: Administration,
  given: unknown,
  options: DefinitionsOptions = {},
): Promise<Plan & ApplyResult> {
  const { stored, steps, extra, applier } = await planned(call, given, options);
  const onProgress = (done: number) => options.onProgress?.(done, steps.length);
  return { steps, extra, ...(await apply(call, steps, stored, { applier, onProgress })) };
}

/** Some buses alone, or the whole deployment. */
export async function exportDefinitions(
  call: Administration,
  buses?: string[],
): Promise<Definitions> {
  const names = buses ?? (await busNames(call));
  // A plan takes a missing bus for an empty one, but here it is a mistake.
  for (const bus of buses ?? []) await call({ method: 'GET', path: BUS, params: { bus } });
  const all = { buses: Object.fromEntries(names.map((name) => [name, {}])) };
  const items: Item[] = await itemsGovernedBy(
    call,
    buses ? all : { ...all, deployment: {}, users: {} },
  );
  return exported(items);
}
