import { auditDone } from '../../access/audit-trail.ts';
import type { Caller } from '../../api/values/callers.ts';
import { isWildcard } from '../../api/values/name-patterns.ts';
import { isSystemName, REPLY_QUEUES } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { findBus } from '../../catalog/buses.ts';
import type { Address, Destination } from '../../catalog/destination.ts';
import { destinationKey, newDestination } from '../../catalog/destination-records.ts';
import { findDestination, openDestination } from '../../catalog/open.ts';
import { matchingPolicies } from '../../catalog/policies.ts';
import { replaceDocument } from '../../records/documents.ts';

/** Opens a queue to send or receive. A policy with `autoCreate` makes one that is missing. */
export async function openOrCreateDestination(
  broker: Broker,
  { user }: Caller,
  address: Address,
): Promise<Destination> {
  const destination = await findDestination(broker, address);
  if (destination) return destination;
  const name = address.destination;
  const bus = await findBus(broker, address.bus);
  const isOpen = bus && (bus.closedUntil ?? 0) <= broker.clock.now();
  const isOrdinaryName =
    !isSystemName(name) && !name.startsWith(REPLY_QUEUES) && !name.split('.').some(isWildcard);
  if (
    isOpen &&
    isOrdinaryName &&
    !address.subscription &&
    matchingPolicies(bus, name).some(({ settings }) => settings.autoCreate)
  ) {
    // Losing to another first user is as good as winning.
    const record = { ...newDestination(name, {}), createdAt: broker.clock.now() };
    const { ok } = await broker.catalog.write(
      replaceDocument(destinationKey(bus, name), undefined, record),
    );
    if (ok)
      await auditDone(broker, {
        user,
        action: 'autoCreate',
        bus: bus.name,
        resource: { destination: name },
      });
  }
  return openDestination(broker, address);
}
