import { ANONYMOUS, identityIn } from '../api/values/callers.ts';
import { linkQueueName } from '../api/values/names.ts';
import type { Role } from '../api/values/role-names.ts';
import { type Named, qualified } from '../api/values/routing-paths.ts';
import { separatorOf } from '../api/values/topic-syntax.ts';
import type { Broker } from '../broker.ts';
import type { BusRecord } from '../catalog/buses.ts';
import { type Destination, homeOf } from '../catalog/destination.ts';
import type { DestinationRecord } from '../catalog/destination-records.ts';
import { findDestination, findNamed } from '../catalog/open.ts';
import { syntaxOf } from '../catalog/topic-rules.ts';
import type { Rights } from './rights.ts';

// Which role a caller has on a destination, a subscription or a topic.

/** The record whose roles count: the first alias that does not delegate, or else the target. */
function subjectOf(destination: Destination, role: Role) {
  const keepsCheck = ({ type, settings }: DestinationRecord) =>
    type === 'foreign' || settings.delegateAuthorizationCheckToTarget === false;
  // An alias never confers the right to administer its target.
  const alias = role === 'admin' ? undefined : destination.aliases?.find(keepsCheck);
  const { record, settings } = destination.space ?? destination;
  const { secure = true, inheritDefaultRoles = true } = alias?.settings ?? settings;
  return { record: alias ?? record, secure, inheritDefaultRoles };
}

export const isOwner = (
  { identity, since }: Rights,
  { owner, isAdministered, createdAt = 0 }: DestinationRecord,
) => owner !== undefined && identityIn(owner) === identity && createdAt >= since && !isAdministered;

const isAdmitted = (rights: Rights) => rights.onBus('connector') || rights.user === ANONYMOUS;

/** For a subscription, this is about its topic space. */
function mayOnDestination(rights: Rights, role: Role, destination: Destination): boolean {
  const { record, secure, inheritDefaultRoles } = subjectOf(destination, role);
  if (!secure && role !== 'admin' && isAdmitted(rights)) return true;
  const { temporary } = record.settings;
  if (temporary && isOwner(rights, record) && rights.onBus('connector')) return true;
  // Others may reply to a temporary queue, but a broad grant does not let them read it.
  const isPrivate = temporary && role !== 'sender';
  return rights.onName(role, record.name, {
    defaults: inheritDefaultRoles && !isPrivate,
    patterns: !isPrivate,
  });
}

export function may(rights: Rights, role: Role, destination: Destination): boolean {
  const { space, record } = destination;
  if (!space) return mayOnDestination(rights, role, destination);
  if (isOwner(rights, record) && mayOnDestination(rights, 'receiver', destination)) return true;
  return (
    mayOnDestination(rights, 'admin', destination) ||
    rights.onName(role, space.name, {}, record.name)
  );
}

export const mayUse = (rights: Rights, destination: Destination) =>
  rights.onBus('auditAdmin') ||
  (['sender', 'receiver', 'browser'] as const).some((role) => may(rights, role, destination));

/** A name that leads nowhere counts as itself, so that a refusal does not tell what exists. */
export async function mayAt(
  broker: Broker,
  rights: Rights,
  role: Role,
  bus: BusRecord,
  named: Named,
  subscription?: string,
): Promise<boolean> {
  if (rights.onBus('admin')) return true;
  const { bus: home, destination } = qualified(named, bus.name);
  const found = await findNamed(broker, bus, named);
  if (!found) return rights.onName(role, home === bus.name ? destination : linkQueueName(home));
  if (subscription === undefined) return may(rights, role, found);
  const queue = await findDestination(broker, { bus: bus.name, destination, subscription });
  if (queue) return may(rights, role, queue);
  return may(rights, 'receiver', found) || rights.onName(role, found.record.name, {}, subscription);
}

/**
 * Returns the test for the topics of a topic space, or nothing if they need none. It answers with the topic whose
 * grant decides: the nearest at or above, with no cut between.
 */
export function topicTest(rights: Rights, role: 'sender' | 'receiver', destination: Destination) {
  const space = homeOf(destination.space ?? destination);
  const { topicAccessCheckRequired = true, topicRoleCuts = [] } = space.record.settings;
  if (!topicAccessCheckRequired || !space.settings.secure || may(rights, 'admin', space))
    return undefined;
  const granted = rights.topicsOf(role, space.name);
  const cuts = new Set(topicRoleCuts.flatMap((cut) => (cut.role === role ? cut.topic : [])));
  const hasDefault = space.settings.inheritDefaultRoles && rights.onBus(role);
  const separator = separatorOf(syntaxOf(space));
  return (topic = ''): string | undefined => {
    for (let node = topic; ; node = node.slice(0, Math.max(0, node.lastIndexOf(separator)))) {
      if (granted.has(node)) return node;
      if (cuts.has(node)) return undefined;
      if (node === '') return hasDefault ? node : undefined;
    }
  };
}

export function mayCreateTemporary(rights: Rights, name: string): boolean {
  return rights.onName('creator', name, { defaults: name.startsWith('_Q.') });
}
