import type { DeploymentView } from '../api/schemas/access.ts';
import { deploymentDefaults } from '../api/values/deployment.ts';
import type { Broker } from '../broker.ts';
import { differences } from '../collections.ts';
import type { Key, Write } from '../ports/store.ts';
import { cached, outlastCaches } from '../records/cache.ts';
import { readDocument, replaceDocument } from '../records/documents.ts';
import {
  applyEdit,
  checkPreconditions,
  type Edit,
  etagOf,
  type Versioned,
} from '../records/edits.ts';
import { untilWon } from '../records/until-won.ts';

// Every change to a user or a key also rewrites the deployment's settings. So a handler reads that one item
// each second, however many callers it has.

type Stored = Partial<DeploymentView>;

const KEY: Key = { pk: 'deployment', sk: 'settings' };

const read = ({ catalog }: Broker) => readDocument<Stored>(catalog, KEY);

export function deploymentOf(broker: Broker): Promise<DeploymentView & { stamp: string }> {
  return cached(broker, 'deployment', async () => {
    const { stamp = '', value } = (await read(broker)) ?? {};
    return { ...deploymentDefaults, ...value, stamp };
  });
}

/** Commits what `build` adds to its writes, and answers once every handler knows. */
export async function reviseAccess<T>(
  broker: Broker,
  build: (writes: Write[], settings: { value: Stored }) => Promise<T>,
): Promise<T> {
  const { result } = await untilWon(broker, async () => {
    const before = await read(broker);
    const [writes, settings] = [[] as Write[], { value: before?.value ?? {} }];
    const result = await build(writes, settings);
    const won = await broker.catalog.commit([
      ...writes,
      replaceDocument(KEY, before, settings.value),
    ]);
    return won ? { result } : undefined;
  });
  await outlastCaches(broker);
  return result;
}

const versioned = (settings: Stored = {}): Versioned<DeploymentView> => ({
  view: { ...deploymentDefaults, ...settings },
  etag: etagOf('deployment', settings),
});

export const showDeployment = async (broker: Broker) => versioned((await read(broker))?.value);

/** `permit` sees the names of the settings that would change. */
export function saveDeployment(
  broker: Broker,
  edit: Edit<DeploymentView>,
  permit: (changed: string[]) => void,
) {
  return reviseAccess(broker, async (_, settings) => {
    const before = versioned(settings.value);
    checkPreconditions(edit, before.etag, 'The deployment');
    settings.value = applyEdit<Stored>(settings.value, edit);
    const after = versioned(settings.value);
    permit(differences(before.view, after.view));
    return after;
  });
}
