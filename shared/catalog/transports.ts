import type { Broker } from '../broker.ts';
import { digest } from '../digest.ts';
import type { Target } from '../ports/outbound.ts';
import type { Key } from '../ports/store.ts';
import type { BusRecord } from './buses.ts';

/** Leads from a transport to a destination that imports it, or once did. */
export const importerKey = ({ uuid }: BusRecord, transport: string, destination: string): Key => ({
  pk: `importers#${uuid}#${digest(transport, 20)}`,
  sk: destination,
});

/** Undefined while the transport is missing or out of reach. Messages for it then wait. */
export function reachableTarget(
  broker: Broker,
  bus: BusRecord,
  transport?: string,
): Target | undefined {
  const { settings } = bus.transports?.find(({ name }) => name === transport) ?? {};
  const target = settings?.address ? { ...settings, address: settings.address } : undefined;
  return target && !broker.outbound.obstacle(target) ? target : undefined;
}
