import { rightsOf } from '../access/rights.ts';
import { mayUse } from '../access/roles.ts';
import type { Caller } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { findBus } from '../catalog/buses.ts';
import { findNamed, findOwn } from '../catalog/open.ts';
import { BrokerError } from '../errors.ts';

/** The error without a name that this caller has no right to see. */
export async function withoutHiddenNames(
  broker: Broker,
  caller: Caller,
  params: Record<string, string>,
  error: BrokerError,
): Promise<BrokerError> {
  const { code, mention, details } = error;
  if (!mention || Object.values(params).includes(mention.name)) return error;
  const bus = params.bus === undefined ? undefined : await findBus(broker, params.bus);
  if (!bus) return error;
  const rights = await rightsOf(broker, caller, bus);
  if (rights.onBus('admin')) return error;
  const { name, withoutName } = mention;
  const found = (await findNamed(broker, bus, name)) ?? (await findOwn(broker, bus, name));
  return found && mayUse(rights, found) ? error : new BrokerError(code, withoutName, details);
}
