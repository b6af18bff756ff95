import { checkStillKnown } from '../access/keys.ts';
import { forbidden, lacksRole, noCredentials } from '../access/require-role.ts';
import { type Rights, rightsOf } from '../access/rights.ts';
import { ADMINISTRATORS, ANONYMOUS, type Caller } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { findBus } from '../catalog/buses.ts';
import type { Address } from '../catalog/destination.ts';
import { quoted } from '../errors.ts';
import { type Access, type RoleRule, roleRules } from './access.ts';

const notAnAdministrator = (rights: Rights) =>
  forbidden(rights, `to be in the group ${ADMINISTRATORS}`);

/** Refuses a caller who lacks the access. A refusal is the same whether or not the bus, or the destination, exists. */
export async function authorize(
  broker: Broker,
  caller: Caller,
  access: Access,
  params: Partial<Address> & { name?: string },
): Promise<void> {
  if (access === 'anyone') return;
  await checkStillKnown(broker, caller);
  const needsUser = access === 'authenticated' || !broker.authentication.allowAnonymous;
  if (needsUser && caller.user === ANONYMOUS) throw noCredentials();
  if (access === 'authenticated') return;
  const isOnBus = params.bus !== undefined && access !== 'deploymentAdmin';
  const bus = isOnBus ? await findBus(broker, params.bus as string) : undefined;
  const rights = await rightsOf(broker, caller, bus);
  if (rights.onBus('admin')) return;
  if (access === 'deploymentAdmin') throw notAnAdministrator(rights);
  if (access === 'link') {
    const destination = `_SYSTEM.Inbound.${params.name}`;
    if (rights.onName('sender', destination)) return;
    throw lacksRole(rights, 'sender', { destination });
  }

  const { role, onBus, onDestination }: RoleRule = roleRules[access];
  const { destination, subscription } = params;
  if (destination === undefined) {
    // The deployment's audit administrators may learn that there is no such bus.
    if ((bus || access === 'adminOrAuditor') && onBus?.(rights)) return;
    if (params.bus === undefined) throw notAnAdministrator(rights);
    const lacked = rights.onBus('connector') ? role : 'connector';
    throw forbidden(rights, `the role ${lacked} on the bus ${quoted(params.bus)}`);
  }
  if (
    bus &&
    (await onDestination?.(broker, rights, bus, { bus: bus.name, destination, subscription }))
  )
    return;
  // Whoever may receive from a topic space may subscribe to it.
  const isSubscribing = access === 'adminOrCreator' && subscription !== undefined;
  throw lacksRole(rights, isSubscribing ? 'receiver' : role, { destination, subscription });
}
