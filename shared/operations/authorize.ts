import { forbidden, lacksRole } from '../access/require-role.ts';
import { type Rights, rightsOf } from '../access/rights.ts';
import { may, mayAt, mayUse } from '../access/roles.ts';
import { mayCreateTemporary } from '../admin/settings/permit-change.ts';
import { ADMINISTRATORS, ANONYMOUS, type Caller } from '../api/values/callers.ts';
import type { Role } from '../api/values/role-names.ts';
import type { Broker } from '../broker.ts';
import { type BusRecord, findBus } from '../catalog/buses.ts';
import type { Address } from '../catalog/destination.ts';
import { isAlias } from '../catalog/destination-records.ts';
import { findDestination, findOwn } from '../catalog/open.ts';
import { quoted } from '../errors.ts';
import { mayAddress } from '../messaging/replies/replies.ts';

/**
 * What a route asks of its caller before anything else is read. The roles are for the destination or the subscription
 * in the path, or else for anything on the bus. An operation that reaches further checks that itself.
 */
export type Access =
  | 'anyone'
  | 'authenticated'
  /** Of the whole deployment. */
  | 'administrator'
  /** An administrator or an audit administrator, of the bus in the path or else of the deployment. */
  | 'overseer'
  | 'connector'
  | 'sender'
  | 'receiver'
  | 'browser'
  | 'admin'
  /** `sender` on `_SYSTEM.Inbound.NAME`. Another broker states ids and times, and can fill an exception destination. */
  | 'link'
  /** Any role at all. */
  | 'user'
  /** `admin` for the thing of that very name, not for what it is an alias of. */
  | 'keeper'
  /** A keeper, or one who may create it, or an audit administrator. */
  | 'editor';

/** The role that a refusal names, for the kinds of access that are not roles themselves. */
const ROLE_TO_ASK_FOR: Partial<Record<Access, Role>> = {
  overseer: 'admin',
  keeper: 'admin',
  editor: 'admin',
  user: 'browser',
};

async function mayEnter(
  broker: Broker,
  rights: Rights,
  access: Access,
  bus: BusRecord,
  address: Address,
) {
  const { destination, subscription } = address;
  const at = (role: Role) => mayAt(broker, rights, role, bus, destination, subscription);
  if (access === 'user') {
    const [own, target] = [
      await findOwn(broker, bus, destination),
      await findDestination(broker, address),
    ];
    if (subscription === undefined && own && isAlias(own.record) && may(rights, 'admin', own))
      return true;
    return target
      ? mayUse(rights, target)
      : (await at('sender')) || (await at('receiver')) || at('browser');
  }
  if (access === 'sender') return mayAddress(broker, rights, bus, destination);
  if (access !== 'keeper' && access !== 'editor') return at(access as Role);
  if (subscription !== undefined) return at('admin');
  const own = await findOwn(broker, bus, destination);
  if (own ? may(rights, 'admin', own) : rights.onName('admin', destination)) return true;
  return (
    access === 'editor' &&
    (rights.onBus('auditAdmin') || (!own && mayCreateTemporary(rights, destination)))
  );
}

/** A refusal is the same whether or not the bus, or the destination, exists. */
export async function authorize(
  broker: Broker,
  caller: Caller,
  access: Access,
  params: Partial<Address> & { name?: string },
): Promise<void> {
  if (access === 'anyone' || (access === 'authenticated' && caller.user !== ANONYMOUS)) return;
  const bus =
    params.bus === undefined || access === 'administrator'
      ? undefined
      : await findBus(broker, params.bus);
  const rights = await rightsOf(broker, caller, bus);
  if (rights.onBus('admin')) return;
  if (access === 'overseer' && rights.onBus('auditAdmin')) return;
  if (access === 'administrator' || params.bus === undefined)
    throw forbidden(rights, `to be in the group ${ADMINISTRATORS}`);
  if (access === 'link') {
    const destination = `_SYSTEM.Inbound.${params.name}`;
    if (rights.onName('sender', destination)) return;
    throw lacksRole(rights, 'sender', { destination });
  }
  const { destination, subscription } = params;
  const role = ROLE_TO_ASK_FOR[access] ?? (access as Role);
  if (destination !== undefined && access !== 'connector') {
    if (
      bus &&
      (await mayEnter(broker, rights, access, bus, { bus: bus.name, destination, subscription }))
    )
      return;
    throw lacksRole(rights, subscription !== undefined && access === 'editor' ? 'receiver' : role, {
      destination,
      subscription,
    });
  }
  const isMet =
    access === 'connector' ||
    ((access === 'sender' || access === 'receiver') &&
      (rights.anywhere(access) || rights.anywhere('admin')));
  if (bus && isMet && rights.onBus('connector')) return;
  throw forbidden(
    rights,
    `the role ${rights.onBus('connector') ? role : 'connector'} on the bus ${quoted(params.bus)}`,
  );
}
