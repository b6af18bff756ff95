import type { Stats } from '../schemas/inspection.ts';
import { linkQueueName } from '../values/names.ts';
import { BUS, DESTINATION, SUBSCRIPTION } from '../values/paths.ts';
import type { Administration, ApiCall } from './administration.ts';
import { codeOf, ifMissing } from './administration.ts';
import type { Item, Settings } from './items.ts';
import { fieldOf, secretFieldOf } from './items.ts';
import type { Step } from './plan.ts';

export function resourceOf({
  kind,
  bus,
  topicSpace,
  name,
}: Item): Pick<ApiCall, 'path' | 'params'> {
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

function* operationsOf({ action, item, differences }: Step): Generator<ApiCall> {
  const resource = resourceOf(item);
  // With no word on its messages, the broker refuses to delete what holds any.
  if (action === 'delete') return yield { method: 'DELETE', ...resource };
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

/** Makes one step's requests. Returns the secret that the broker has made for it, if any. */
export async function carryOut(call: Administration, step: Step): Promise<string | undefined> {
  let made: unknown;
  for (const operation of operationsOf(step)) {
    const { secret } = await call(operation).catch((error): Settings => {
      // A point goes with its engine, and a deletion that is repeated finds nothing.
      const code = codeOf(error);
      if (code === 'PointNotFound' && (operation.body as Settings).sendAllowed) return {};
      if (operation.method === 'DELETE' && code?.endsWith('NotFound')) return {};
      throw error;
    });
    made ??= secret;
  }
  return made && !step.item.secret ? String(made) : undefined;
}

/** The messages on a queue, topic space, subscription or link. What has gone holds none. */
export async function messagesOn(call: Administration, item: Item): Promise<number> {
  const { path, params } =
    item.kind === 'link'
      ? { path: DESTINATION, params: { bus: item.bus, destination: linkQueueName(item.name) } }
      : resourceOf(item);
  const stats = await call({ method: 'GET', path: `${path}/stats`, params }).catch(
    ifMissing({ depth: 0 }),
  );
  const { depth, mediationPoints = [] } = stats as Stats;
  return mediationPoints.reduce((sum, point) => sum + point.depth, depth);
}
