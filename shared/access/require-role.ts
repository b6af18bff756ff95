import { ANONYMOUS, type Caller } from '../api/values/callers.ts';
import type { Role } from '../api/values/role-names.ts';
import { type Named, qualified } from '../api/values/routing-paths.ts';
import type { Broker } from '../broker.ts';
import type { BusRecord } from '../catalog/buses.ts';
import { type Address, addressOf, type Destination } from '../catalog/destination.ts';
import { grouped } from '../collections.ts';
import { BrokerError, quoted } from '../errors.ts';
import { auditSparingly } from './audit-trail.ts';
import { checkStillKnown } from './keys.ts';
import { type Rights, rightsOf } from './rights.ts';
import { may, mayAt, topicTest } from './roles.ts';

// The checks on the way of a message. A refusal names only what the caller itself has named.

export function forbidden({ user }: Rights, need: string): BrokerError {
  if (user === ANONYMOUS) return noCredentials();
  return new BrokerError(
    'Forbidden',
    `${quoted(user)} needs ${need}. An administrator can grant that.`,
  );
}

export const noCredentials = () =>
  new BrokerError('Unauthenticated', 'Send an API key, as "Authorization: Bearer KEY".');

export function lacksRole(
  rights: Rights,
  role: Role,
  { destination, subscription }: Omit<Address, 'bus'>,
) {
  const what = subscription === undefined ? '' : `the subscription ${quoted(subscription)} of `;
  const also = rights.onBus('connector') ? '' : ', and the role connector on the bus';
  return forbidden(rights, `the role ${role} for ${what}${quoted(destination)}${also}`);
}

/** Refuses a caller who lacks the role on a destination or a subscription, or whose key has gone meanwhile. */
export async function requireRole(
  broker: Broker,
  caller: Caller,
  role: Role,
  queue: Destination,
): Promise<void> {
  await checkStillKnown(broker, caller);
  const rights = await rightsOf(broker, caller, queue.bus);
  if (may(rights, role, queue)) return;
  const [alias] = queue.aliases ?? [];
  const { destination, subscription } = addressOf(queue);
  throw lacksRole(rights, role, { destination: alias?.name ?? destination, subscription });
}

export async function requireRoleAt(
  broker: Broker,
  caller: Caller,
  role: Role,
  bus: BusRecord,
  named: Named,
  subscription?: string,
) {
  const rights = await rightsOf(broker, caller, bus);
  if (await mayAt(broker, rights, role, bus, named, subscription)) return;
  throw lacksRole(rights, role, {
    destination: qualified(named, bus.name).destination,
    subscription,
  });
}

/** Those of the topics that the caller may not use. The checks are audited, where the topic space allows that. */
export async function deniedTopics(
  broker: Broker,
  rights: Rights,
  role: 'sender' | 'receiver',
  destination: Destination,
  topics: (string | undefined)[],
): Promise<Set<string | undefined>> {
  const test = topicTest(rights, role, destination);
  if (!test) return new Set();
  const byGrant = grouped(new Set(topics), test);
  const { bus, record } = destination.space ?? destination;
  for (const [grant, [topic = '']] of record.settings.auditAllowed === false ? [] : byGrant) {
    const resource = { destination: record.name, topic, role };
    const entry = { user: rights.user, action: 'checkTopic', bus: bus.name, resource };
    await auditSparingly(broker, { ...entry, outcome: grant === undefined ? 'refused' : 'done' }, [
      record.uuid,
      role,
      grant,
    ]);
  }
  return new Set(byGrant.get(undefined));
}

export async function requireTopicRole(
  broker: Broker,
  rights: Rights,
  role: 'sender' | 'receiver',
  destination: Destination,
  topics: (string | undefined)[],
) {
  for (const topic of await deniedTopics(broker, rights, role, destination, topics)) {
    throw forbidden(rights, `the role ${role} for the topic ${quoted(topic ?? '')}`);
  }
}

/** For the settings of a bus or the deployment: those of the audit trail are an audit administrator's alone. */
export function requireToAdminister(rights: Rights, changed: string[]): void {
  for (const name of changed) {
    const role = name.startsWith('audit') ? 'auditAdmin' : 'admin';
    if (!rights.onBus(role)) throw forbidden(rights, `the role ${role} to set ${name}`);
  }
}
