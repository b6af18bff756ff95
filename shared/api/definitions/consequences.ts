import pLimit from 'p-limit';
import { grouped } from '../../collections.ts';
import type { KeyView } from '../schemas/access.ts';
import { answersTo } from '../values/cursors.ts';
import { BUS } from '../values/paths.ts';
import type { Administration } from './administration.ts';
import { busNames, grantsOnBus, ifMissing } from './administration.ts';
import { messagesOn, resourceOf } from './calls.ts';
import type { Item } from './items.ts';
import { holdsMessages, idOf, isExporter, nameOf } from './items.ts';
import { itemsAfter, needsDeletion, type Step } from './plan.ts';
import { referencesOf, sourceIdOf } from './references.ts';
import { type Applier, scheduleOf } from './schedule.ts';

/** Marks the deletions of what is named by something that stays. */
export function sparingTheNamed(steps: Step[], stored: Item[]): Step[] {
  if (!steps.some(({ action }) => action === 'delete')) return steps;
  const after = itemsAfter(stored, steps);
  const namings = [...after.values()]
    .filter((item) => !isExporter(item))
    .flatMap((item) => {
      const ids = new Set([sourceIdOf(item), ...referencesOf(item, after).map(({ id }) => id)]);
      return [...ids].map((id) => ({ id, by: nameOf(item) }));
    });
  const byId = grouped(namings, ({ id }) => id);
  return steps.map((step) => {
    const namedBy = step.action === 'delete' && byId.get(idOf(step.item))?.map(({ by }) => by);
    return namedBy ? { ...step, namedBy } : step;
  });
}

/** Marks the steps that depend on one that is known to be refused. */
export function withWaits(steps: Step[], stored: Item[], applier?: Applier): Step[] {
  const isRefused = (step: Step) => Boolean(step.messages || step.namedBy || needsDeletion(step));
  if (!steps.some(isRefused)) return steps;
  const { waves, stopped, stop } = scheduleOf(steps, stored, applier);
  const causes = new Map<Step, Step>();
  for (const { node, task } of waves.flat()) {
    const cause = [task.step, ...(task.inner ?? [])].find(isRefused);
    if (!cause || stopped.has(node)) continue;
    for (const { task } of stop(node))
      for (const step of task ? [task.step, ...(task.inner ?? [])] : []) causes.set(step, cause);
  }
  return steps.map((step) => {
    const cause = !isRefused(step) && causes.get(step);
    return cause ? { ...step, waitsFor: nameOf(cause.item) } : step;
  });
}

async function retainedOn(call: Administration, { bus, name }: Item): Promise<number> {
  const pages = answersTo(
    (cursor) =>
      call({
        method: 'GET',
        path: `${BUS}/definitions/retained`,
        params: { bus },
        query: { topicSpace: name, cursor },
      }) as Promise<{ count: number; cursor?: string }>,
  );
  let total = 0;
  for await (const { count } of pages) total += count;
  return total;
}

/** By user, the grants on any bus that no step deletes. */
async function grantsLeft(call: Administration, deletions: Step[]) {
  const deleted = new Set(deletions.map(({ item }) => idOf(item)));
  const buses = deletions.some(({ item }) => item.kind === 'user') ? await busNames(call) : [];
  const grants = await pLimit(8).map(buses, (bus) => grantsOnBus(call, bus).catch(ifMissing([])));
  return grouped(
    grants.flat().filter((grant) => !deleted.has(idOf(grant))),
    ({ settings }) => settings.user,
  );
}

/** Adds to each deletion what would go with it, and the messages that are in its way. */
export async function withLosses(call: Administration, steps: Step[]): Promise<Step[]> {
  const grants = await grantsLeft(
    call,
    steps.filter(({ action }) => action === 'delete'),
  );
  return pLimit(8).map(steps, async (step): Promise<Step> => {
    const { action, item, differences } = step;
    if (action !== 'delete' && action !== 'replace') return step;
    if (item.kind === 'user') {
      const { path, params } = resourceOf(item);
      const { keys } = await call({ method: 'GET', path: `${path}/keys`, params }).catch(
        ifMissing({ keys: [] }),
      );
      const ids = (keys as KeyView[]).map(({ id }) => id);
      return { ...step, losses: { keys: ids, grants: grants.get(item.name) ?? [] } };
    }
    const type = differences.find(({ setting }) => setting === 'type')?.from ?? item.settings.type;
    if (!holdsMessages({ ...item, settings: { type } })) return step;
    const messages = await messagesOn(call, item);
    if (type !== 'topicSpace') return { ...step, messages };
    return { ...step, messages, losses: { retainedPublications: await retainedOn(call, item) } };
  });
}
