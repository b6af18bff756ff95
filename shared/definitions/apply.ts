import pLimit from 'p-limit';
import { BUS, SUBSCRIPTION } from '../api/paths.ts';
import { grouped } from '../collections.ts';
import { limits } from '../limits.ts';
import type { Administration, Operation } from './administration.ts';
import { codeOf } from './administration.ts';
import type { Item, Settings } from './items.ts';
import { fieldOf, idOf, secretFieldOf } from './items.ts';
import { inWaves } from './order.ts';
import type { Step } from './plan.ts';

/** On AWS a change answers only once every cache has lapsed, so many wait side by side. */
const AT_ONCE = 32;

/** These all rewrite one record, the bus's or the deployment's, so more would only get in each other's way. */
const AT_ONCE_ON_ONE_RECORD = 12;

export interface Failure {
  step: Step;
  code: string;
  detail: string;
}

export interface Outcome {
  failures: Failure[];
  /** Nothing is deleted once a change has failed, since it may be what was to take its place. */
  skipped: Step[];
  /** Secrets that the broker made, and shows only this once. */
  secrets: { item: Item; secret: string }[];
}

function resourceOf({ kind, bus, topicSpace, name }: Item): Pick<Operation, 'path' | 'params'> {
  if (kind === 'deployment') return { path: '/v1/deployment' };
  if (kind === 'user') return { path: '/v1/users/{user}', params: { user: name } };
  if (kind === 'bus') return { path: BUS, params: { bus } };
  if (kind === 'grant') return { path: `${BUS}/grants`, params: { bus } };
  if (kind === 'subscription') {
    const params = { bus, destination: topicSpace, subscription: name };
    return { path: SUBSCRIPTION, params };
  }
  const parameter = kind === 'engine' || kind === 'destination' ? kind : 'name';
  return { path: `${BUS}/${fieldOf[kind]}/{${parameter}}`, params: { bus, [parameter]: name } };
}

const pointsOf: Record<string, string> = {
  closedQueuePoints: 'points',
  closedMediationPoints: 'mediation-points',
};

function* operationsOf({ action, item, differences }: Step): Generator<Operation> {
  const resource = resourceOf(item);
  // With no word on its messages, the broker refuses to delete what holds any.
  if (action === 'delete' || action === 'replace') yield { method: 'DELETE', ...resource };
  if (action === 'delete') return;
  // Only what differs is sent, so that somebody else's change meanwhile is kept.
  const changes = differences.map(({ setting, to = null }): [string, unknown] => [setting, to]);
  const settings = (action === 'modify' ? changes : Object.entries(item.settings)).filter(
    ([name]) => !pointsOf[name],
  );
  if (action !== 'modify' || settings.length > 0)
    yield {
      method: action === 'modify' ? 'PATCH' : 'PUT',
      ...resource,
      body: {
        ...Object.fromEntries(settings),
        ...(item.secret && { [secretFieldOf[item.kind] ?? '']: item.secret }),
      },
    };
  for (const { setting, from = [], to = [] } of differences.filter(
    ({ setting }) => pointsOf[setting],
  )) {
    const [before, after] = [from, to] as [string[], string[]];
    for (const engine of [...before, ...after].filter(
      (one) => before.includes(one) !== after.includes(one),
    )) {
      const path = `${resource.path}/${pointsOf[setting]}/{engine}`;
      yield {
        method: 'PATCH',
        path,
        params: { ...resource.params, engine },
        body: { sendAllowed: !after.includes(engine) },
      };
    }
  }
}

/** Steps that one request takes together: one, or many grants of one user or group. */
function batchesOf(wave: Step[]): [Step, ...Step[]][] {
  const keyOf = ({ item }: Step) =>
    item.kind === 'grant'
      ? JSON.stringify([item.bus, item.settings.user, item.settings.group])
      : item;
  return [...grouped(wave, keyOf).values()].flatMap(
    (steps) =>
      Array.from({ length: Math.ceil(steps.length / limits.grantsAtOnce) }, (_, index) =>
        steps.slice(index * limits.grantsAtOnce, (index + 1) * limits.grantsAtOnce),
      ) as [Step, ...Step[]][],
  );
}

/** Takes a plan's steps. One that the broker refuses does not stop the others. */
export async function apply(
  call: Administration,
  steps: Step[],
  stored: Item[],
  onProgress?: (done: number) => void,
): Promise<Outcome> {
  const outcome: Outcome = { failures: [], skipped: [], secrets: [] };
  const [done, failed] = [new Set<string>(), new Set<string>()];

  async function take(batch: [Step, ...Step[]]): Promise<void> {
    const [step] = batch;
    const { action, item } = step;
    if (item.kind === 'grant') {
      const body = {
        [action === 'delete' ? 'remove' : 'add']: batch.map((one): Settings => one.item.settings),
      };
      await call({ method: 'PATCH', ...resourceOf(item), body });
      return;
    }
    for (const operation of operationsOf(step)) {
      const { secret } = await call(operation).catch(async (error): Promise<Settings> => {
        // A point goes with its engine, and a deletion that is repeated finds nothing.
        const code = codeOf(error);
        if (code === 'PointNotFound' && (operation.body as Settings).sendAllowed) return {};
        if (operation.method === 'DELETE' && code?.endsWith('NotFound')) return {};
        // What could not be replaced comes back as it was.
        const before =
          action === 'replace' &&
          operation.method === 'PUT' &&
          stored.find((one) => idOf(one) === idOf(item));
        if (before) await take([{ action: 'create', item: before, differences: [] }]);
        throw error;
      });
      if (secret && !item.settings.secret) outcome.secrets.push({ item, secret: String(secret) });
    }
  }

  async function attempt(batch: [Step, ...Step[]]): Promise<void> {
    if (failed.has(idOf(batch[0].item))) return;
    try {
      await take(batch);
    } catch (error) {
      const code = codeOf(error);
      if (!code || code === 'Unreachable' || code === 'Unauthenticated') throw error;
      // One bad grant must not keep out those beside it.
      if (batch.length > 1 && code === 'InvalidRequest') {
        for (const step of batch) await attempt([step]);
        return;
      }
      for (const step of batch) {
        failed.add(idOf(step.item));
        outcome.failures.push({ step, code, detail: (error as Error).message });
      }
    }
    for (const { item } of batch) done.add(idOf(item));
    onProgress?.(done.size);
  }

  async function inTurn(waves: Step[][]): Promise<void> {
    for (const wave of waves) {
      const isApart = wave.every(({ item }) =>
        ['destination', 'link', 'subscription'].includes(item.kind),
      );
      const limit = pLimit(isApart ? AT_ONCE : AT_ONCE_ON_ONE_RECORD);
      await limit.map(batchesOf(wave), attempt).finally(limit.clearQueue);
    }
  }

  const { saves, deletions } = inWaves(steps, stored);
  await inTurn(saves);
  if (outcome.failures.length > 0) outcome.skipped = deletions.flat();
  else await inTurn(deletions);
  return outcome;
}
