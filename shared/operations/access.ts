import type { Rights } from '../access/rights.ts';
import { may, mayAt, mayCreateTemporary, mayUse } from '../access/roles.ts';
import type { Role } from '../api/values/role-names.ts';
import type { Broker } from '../broker.ts';
import type { BusRecord } from '../catalog/buses.ts';
import type { Address } from '../catalog/destination.ts';
import { isAlias } from '../catalog/destination-records.ts';
import { findDestination, findOwn } from '../catalog/open.ts';
import { mayAddress } from '../messaging/replies/replies.ts';

/**
 * What an operation asks of its caller. A role is for the `destination` or the `subscription` in its params. With
 * neither, it takes the bus's administrator, unless the rule has `onBus`. An operation that reaches further checks that itself.
 */
export type Access =
  | 'anyone'
  | 'authenticated'
  | 'deploymentAdmin'
  /** `sender` on `_SYSTEM.Inbound.NAME`. Another broker states ids and times, and can fill an exception destination. */
  | 'link'
  | keyof typeof roleRules;

type DestinationTest = (
  broker: Broker,
  rights: Rights,
  bus: BusRecord,
  address: Address,
) => Promise<boolean>;

/** A bus's administrator meets every rule. */
export interface RoleRule {
  /** The one that a refusal names. */
  role: Role;
  /** Where the params name no destination. */
  onBus?(rights: Rights): boolean;
  onDestination?: DestinationTest;
}

const hasRole =
  (role: Role): DestinationTest =>
  (broker, rights, bus, { destination, subscription }) =>
    mayAt(broker, rights, role, bus, destination, subscription);

const hasRoleSomewhere = (role: Role) => (rights: Rights) =>
  rights.onBus('connector') && (rights.anywhere(role) || rights.anywhere('admin'));

const hasAnyRole: DestinationTest = async (broker, rights, bus, address) => {
  const own = await findOwn(broker, bus, address.destination);
  const target = await findDestination(broker, address);
  if (address.subscription === undefined && own && isAlias(own.record) && may(rights, 'admin', own))
    return true;
  if (target) return mayUse(rights, target);
  for (const role of ['sender', 'receiver', 'browser'] as const)
    if (await hasRole(role)(broker, rights, bus, address)) return true;
  return false;
};

const administersName: DestinationTest = async (broker, rights, bus, address) => {
  if (address.subscription !== undefined) return hasRole('admin')(broker, rights, bus, address);
  const own = await findOwn(broker, bus, address.destination);
  return own ? may(rights, 'admin', own) : rights.onName('admin', address.destination);
};

const mayChangeSomething: DestinationTest = async (broker, rights, bus, address) => {
  if (await administersName(broker, rights, bus, address)) return true;
  const { destination, subscription } = address;
  if (subscription !== undefined) return false;
  if (rights.onBus('auditAdmin')) return true;
  return mayCreateTemporary(rights, destination) && !(await findOwn(broker, bus, destination));
};

export const roleRules = {
  connector: { role: 'connector', onBus: (rights) => rights.onBus('connector') },
  /** Also one who has been given a request with this reply address. */
  sender: {
    role: 'sender',
    onDestination: (broker, rights, bus, { destination }) =>
      mayAddress(broker, rights, bus, destination),
  },
  receiver: {
    role: 'receiver',
    onDestination: hasRole('receiver'),
  },
  /** On anything at all. The operation itself checks each destination that it reaches. */
  senderSomewhere: { role: 'sender', onBus: hasRoleSomewhere('sender') },
  receiverSomewhere: { role: 'receiver', onBus: hasRoleSomewhere('receiver') },
  browser: { role: 'browser', onDestination: hasRole('browser') },
  anyRole: { role: 'browser', onDestination: hasAnyRole },
  admin: { role: 'admin', onDestination: hasRole('admin') },
  /** `admin` for the thing of that very name, not for what it is an alias of. */
  adminOfName: { role: 'admin', onDestination: administersName },
  /** As `adminOfName`, or one who may create it, or an audit administrator. */
  adminOrCreator: { role: 'admin', onDestination: mayChangeSomething },
  /** Of the bus in the params, or else of the deployment. */
  adminOrAuditor: { role: 'admin', onBus: (rights) => rights.onBus('auditAdmin') },
} satisfies Record<string, RoleRule>;
