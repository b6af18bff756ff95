import { forbidden } from '../../access/require-role.ts';
import { granteeDigest, grantsOf, readGrants, rightsOf } from '../../access/rights.ts';
import { requireUser } from '../../access/users.ts';
import type { Grant, GrantView } from '../../api/schemas/access.ts';
import { type Caller, isReservedUser } from '../../api/values/callers.ts';
import { topicLevels } from '../../api/values/topic-syntax.ts';
import type { Broker } from '../../broker.ts';
import { type BusRecord, requireBus } from '../../catalog/buses.ts';
import { findOwn } from '../../catalog/open.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { digest } from '../../digest.ts';
import { BrokerError, invalid, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import type { Write } from '../../ports/store.ts';
import { documentItem, scanDocuments } from '../../records/documents.ts';
import { randomToken } from '../../records/ids.ts';
import { DEFAULT_PAGE_SIZE, type Paging } from '../../validation/paging.ts';
import { reviseBus } from './buses.ts';

const ON_THE_BUS: Grant['role'][] = ['connector', 'auditAdmin'];

async function checkGrantee(broker: Broker, { user, group }: Grant): Promise<void> {
  if ((user === undefined) === (group === undefined))
    throw invalid('Give either "user" or "group".');
  if (user !== undefined && isReservedUser(user))
    throw invalid(`user: ${quoted(user)} is the broker's own, and takes no grants.`);
  // Other callers need no record, and a grant to a misspelt name would wait for whoever takes it.
  if (user !== undefined && broker.authentication.method === 'apiKey')
    await requireUser(broker, user);
}

async function checkGrant(broker: Broker, bus: BusRecord, grant: Grant): Promise<void> {
  const { role, destination, subscription, topic, profile } = grant;
  if (role === 'none' && !profile) throw invalid('role: Only a profile can have "none".');
  if (profile && (destination === undefined || (subscription ?? topic) !== undefined))
    throw invalid('profile: One takes a destination, and no subscription or topic.');
  if (profile && destination?.split('.').includes('>'))
    throw invalid('destination: In a profile, write "**" in place of ">".');
  if (destination === undefined) {
    if (subscription === undefined && topic === undefined) return;
    throw invalid('destination: Name the topic space.');
  }
  if (ON_THE_BUS.includes(role))
    throw invalid(`destination: The role ${role} is on the whole bus.`);
  if (destination.split('.').slice(0, -1).includes('>'))
    throw invalid('destination: In a pattern, ">" can only be the last element.');
  if (
    subscription !== undefined &&
    (topic !== undefined || role === 'sender' || role === 'creator')
  ) {
    throw invalid('subscription: One takes the roles receiver, browser and admin, and no topic.');
  }
  if (topic !== undefined && role !== 'sender' && role !== 'receiver')
    throw invalid('topic: One takes the roles sender and receiver.');
  const found =
    topic === undefined && subscription === undefined
      ? undefined
      : await findOwn(broker, bus, destination);
  if (found && found.record.type !== 'topicSpace')
    throw invalid(`destination: ${quoted(destination)} is not a topic space itself.`);
  if (found && topic) topicLevels(syntaxOf(found), topic);
}

/** An administrator cannot make an audit administrator, nor the other way round. */
async function requireToGrant(broker: Broker, caller: Caller, bus: BusRecord, { role }: Grant) {
  const rights = await rightsOf(broker, caller, bus);
  const needed = role === 'auditAdmin' ? role : 'admin';
  if (!rights.onBus(needed)) throw forbidden(rights, `the role ${needed} on the bus`);
}

export function reviseGrants(
  broker: Broker,
  busName: string,
  grantee: string,
  revise: (grants: GrantView[], bus: BusRecord, alongside: Write[]) => Promise<GrantView[]>,
) {
  return reviseBus(broker, busName, async (bus, alongside) => {
    const key = { pk: grantsOf(bus), sk: grantee };
    const grants = await revise(
      (await readGrants(broker, bus, grantee))?.value ?? [],
      bus,
      alongside,
    );
    if (Buffer.byteLength(JSON.stringify(grants)) > limits.recordBytes) {
      throw new BrokerError(
        'TooLarge',
        `One user or group has at most ${limits.recordBytes} bytes of grants on a bus. Use patterns.`,
      );
    }
    alongside.push(
      grants.length > 0
        ? {
            put: documentItem(
              key,
              grants.sort((a, b) => (a.id < b.id ? -1 : 1)),
            ),
          }
        : { delete: key },
    );
    return { ...bus, grantsStamp: randomToken() };
  });
}

/** The same grant has the same id, so making it again changes nothing. */
function viewOf(grant: Grant): GrantView {
  const { role, destination, subscription, topic, profile } = grant;
  const terms = [role, destination, subscription, topic, ...(profile ? [profile] : [])];
  return {
    id: granteeDigest(grant) + digest(JSON.stringify(terms), 12),
    ...grant,
  };
}

/** Answers how many were added or removed. */
export async function changeGrants(
  broker: Broker,
  caller: Caller,
  busName: string,
  { add = [], remove = [] }: { add?: Grant[]; remove?: Grant[] },
): Promise<number> {
  const [grantee, other] = new Set([...add, ...remove].map(granteeDigest));
  if (!grantee || other)
    throw invalid('Expected grants that are all of one user, or of one group.');
  let count = 0;
  await reviseGrants(broker, busName, grantee, async (grants, bus) => {
    for (const grant of [...add, ...remove]) await requireToGrant(broker, caller, bus, grant);
    if (add[0]) await checkGrantee(broker, add[0]);
    for (const grant of add) await checkGrant(broker, bus, grant);
    const granted = new Map(grants.map((grant) => [grant.id, grant]));
    const removed = remove.filter((grant) => granted.delete(viewOf(grant).id)).length;
    const kept = granted.size;
    for (const view of add.map(viewOf)) granted.set(view.id, view);
    count = removed + granted.size - kept;
    return [...granted.values()];
  });
  return count;
}

export async function addGrant(
  broker: Broker,
  caller: Caller,
  busName: string,
  grant: Grant,
): Promise<GrantView> {
  await changeGrants(broker, caller, busName, { add: [grant] });
  return viewOf(grant);
}

const granteeIn = (id: string) => id.slice(0, granteeDigest({}).length);

export async function removeGrant(
  broker: Broker,
  caller: Caller,
  busName: string,
  id: string,
): Promise<GrantView> {
  let removed: GrantView | undefined;
  await reviseGrants(broker, busName, granteeIn(id), async (grants, bus) => {
    removed = grants.find((grant) => grant.id === id);
    if (!removed)
      throw new BrokerError(
        'GrantNotFound',
        `The bus ${quoted(busName)} has no grant with the id ${quoted(id)}.`,
      );
    await requireToGrant(broker, caller, bus, removed);
    return grants.filter((grant) => grant !== removed);
  });
  return removed as GrantView;
}

export async function listGrants(
  broker: Broker,
  busName: string,
  { limit = DEFAULT_PAGE_SIZE, cursor = '' }: Paging,
) {
  const { value: bus } = await requireBus(broker, busName);
  const range = { pk: grantsOf(bus), from: granteeIn(cursor) || undefined, limit: limit + 2 };
  const documents = await scanDocuments<GrantView[]>(broker.catalog, range);
  const grants = documents.flatMap(({ value }) => value).filter(({ id }) => id > cursor);
  return {
    grants: grants.slice(0, limit),
    cursor: grants.length > limit ? grants[limit - 1]?.id : undefined,
  };
}
