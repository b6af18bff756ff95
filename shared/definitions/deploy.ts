import type { Broker } from '../broker.ts';
import { BrokerError } from '../errors.ts';
import type { Administration } from './administration.ts';
import { itemsGovernedBy } from './administration.ts';
import type { Failure } from './apply.ts';
import { apply } from './apply.ts';
import type { Item } from './items.ts';
import { definitionsOf, idOf, isBorrowed, itemsOf, labelOf } from './items.ts';
import { plan } from './plan.ts';
import type { Definitions } from './schema.ts';

const RECORD = 'deployed-definitions';
const LARGEST_RECORD = 2 ** 30;

type Name = Omit<Item, 'settings'>;

/** What the code has defined so far. Nothing else is ever deleted for not being in it. */
async function readDeployed({ blobs }: Broker): Promise<Name[]> {
  const bytes = await blobs.get(RECORD, 0, LARGEST_RECORD);
  return bytes ? JSON.parse(Buffer.from(bytes).toString()) : [];
}

function writeDeployed({ blobs }: Broker, items: Name[]): Promise<void> {
  const names = new Map(
    items.map(({ kind, bus, topicSpace, name }) => [
      idOf({ kind, bus, topicSpace, name }),
      { kind, bus, topicSpace, name },
    ]),
  );
  return blobs.put(RECORD, Buffer.from(JSON.stringify([...names.values()])));
}

/**
 * Applies a deployment's definitions, and deletes what they used to have. What cannot go, such as a queue with messages,
 * stays, and is tried again at the next deployment.
 */
export async function deployDefinitions(
  broker: Broker,
  call: Administration,
  definitions: Definitions,
  secrets: Record<string, string>,
): Promise<void> {
  const [earlier, wanted] = [await readDeployed(broker), itemsOf(definitions)];
  // First, so that a rollback finds what a failed attempt has made.
  const own = wanted.filter((item) => !isBorrowed(definitions, item));
  await writeDeployed(broker, [...earlier, ...own]);
  const stored = await itemsGovernedBy(
    call,
    definitionsOf([...earlier, ...wanted].map((name) => ({ ...name, settings: {} }))),
  );
  const ours = new Set(earlier.map(idOf));
  const { steps } = plan(stored, definitions, { deletes: (item) => ours.has(idOf(item)), secrets });
  const { failures } = await apply(call, steps, stored);
  const sentences = (some: Failure[]) =>
    some.map(({ step, detail }) => `The ${labelOf(step.item)}: ${detail}`).join(' ');
  const wantedIds = new Set(wanted.map(idOf));
  const refused = failures.filter(({ step }) => wantedIds.has(idOf(step.item)));
  if (refused.some(({ code }) => code === 'Unavailable')) throw new Error(sentences(refused));
  if (refused.length > 0) throw new BrokerError('InvalidRequest', sentences(refused));
  if (failures.length > 0)
    broker.warn('Some of what has left the definitions was kept', new Error(sentences(failures)));
  await writeDeployed(broker, [...own, ...failures.map(({ step }) => step.item)]);
}
