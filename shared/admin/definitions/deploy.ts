import type { Administration } from '../../api/definitions/administration.ts';
import { itemsGovernedBy } from '../../api/definitions/administration.ts';
import type { Failure } from '../../api/definitions/apply.ts';
import { apply } from '../../api/definitions/apply.ts';
import { sparingTheNamed } from '../../api/definitions/consequences.ts';
import type { Name } from '../../api/definitions/items.ts';
import {
  definitionsOf,
  idOf,
  isBorrowed,
  itemsOf,
  labelOf,
  nameOf,
} from '../../api/definitions/items.ts';
import type { Step } from '../../api/definitions/plan.ts';
import { plan } from '../../api/definitions/plan.ts';
import type { Definitions } from '../../api/schemas/definitions.ts';
import type { Broker } from '../../broker.ts';
import { digest } from '../../digest.ts';
import { BrokerError } from '../../errors.ts';

const RECORD = 'deployed-definitions';
const LARGEST_RECORD = 2 ** 30;

interface Deployed {
  /** What belongs to the code. Nothing else is ever deleted for not being in it. */
  names: Name[];
  /** Of the definitions that were last applied in full, and of those before them. */
  digests: string[];
  /** What the last of these took over, rather than created. Going back to the earlier ones gives it back. */
  adopted: string[];
}

async function readDeployed({ blobs }: Broker): Promise<Deployed> {
  const bytes = await blobs.get(RECORD, 0, LARGEST_RECORD);
  return bytes
    ? JSON.parse(Buffer.from(bytes).toString())
    : { names: [], digests: [], adopted: [] };
}

function writeDeployed({ blobs }: Broker, { names, ...rest }: Deployed): Promise<void> {
  const distinct = new Map(names.map((item) => [idOf(item), nameOf(item)]));
  return blobs.put(RECORD, Buffer.from(JSON.stringify({ ...rest, names: [...distinct.values()] })));
}

const sentences = (failures: Failure[]) =>
  failures.map(({ step, detail }) => `The ${labelOf(step.item)}: ${detail}`).join(' ');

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
  const deployed = await readDeployed(broker);
  const own = digest(JSON.stringify(definitions), 32);
  const givenBack = new Set(own === deployed.digests[1] ? deployed.adopted : []);
  const earlier = deployed.names.filter((name) => !givenBack.has(idOf(name)));
  const ours = new Set(earlier.map(idOf));
  const items = itemsOf(definitions);
  const stored = await itemsGovernedBy(
    call,
    definitionsOf([...earlier, ...items].map((name) => ({ ...name, settings: {} }))),
  );
  const { steps, extra } = plan(stored, definitions, {
    deletes: (item) => ours.has(idOf(item)),
    secrets,
  });

  const wanted = items.filter((item) => !isBorrowed(definitions, item));
  const existing = new Set(stored.map(idOf));
  // First, so that a rollback finds what a failed attempt has made.
  await writeDeployed(broker, {
    ...deployed,
    names: [...earlier, ...wanted.filter((item) => !existing.has(idOf(item)))],
  });

  // A bus would take with it what others have put on it.
  const inUse = new Set(extra.map(({ bus }) => bus));
  const isSpared = ({ action, item }: Step) =>
    action === 'delete' && item.kind === 'bus' && inUse.has(item.bus);
  const { failures, skipped } = await apply(
    call,
    sparingTheNamed(
      steps.filter((step) => !isSpared(step)),
      stored,
    ),
    stored,
  );
  if (failures.some(({ code }) => code === 'Unavailable')) throw new Error(sentences(failures));
  if (failures.some(({ step }) => step.action !== 'delete'))
    throw new BrokerError('InvalidRequest', sentences(failures));
  const kept = [...failures.map(({ step }) => step), ...skipped, ...steps.filter(isSpared)].map(
    ({ item }) => item,
  );
  if (kept.length > 0)
    broker.warn(
      `Kept, although no longer in the definitions: ${kept.map(labelOf).join(', ')}`,
      new Error(sentences(failures)),
    );

  const adopted = wanted.map(idOf).filter((id) => existing.has(id) && !ours.has(id));
  const history =
    own === deployed.digests[0]
      ? deployed
      : { digests: [own, ...deployed.digests.slice(0, 1)], adopted };
  await writeDeployed(broker, { ...history, names: [...wanted, ...kept] });
}
