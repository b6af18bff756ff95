import type { Broker } from '../broker.ts';
import type { BrokerError } from '../errors.ts';
import type { Key } from '../ports/store.ts';
import type { Document } from '../records/documents.ts';
import { readDocument } from '../records/documents.ts';
import type { BusRecord } from './buses.ts';
import { requireBus } from './buses.ts';
import type { Address, Destination } from './destination.ts';
import { addressOf, requireTopicSpace, resolveDestination } from './destination.ts';
import type { DestinationRecord } from './destination-records.ts';
import {
  destinationKey,
  destinationNotFound,
  isAlias,
  subscriptionNotFound,
  subscriptionsOf,
} from './destination-records.ts';
import { openDestination } from './open.ts';

// Finds records past the cache, for showing and changing them. An alias is itself, not its target.

/** Where a record is or would be, read past the cache. */
export interface Location {
  bus: BusRecord;
  space?: Destination;
  key: Key;
  read?: Document<DestinationRecord>;
  resolve(record: DestinationRecord): Destination;
  notFound(): Promise<BrokerError>;
}

export async function locate(
  broker: Broker,
  { subscription, ...address }: Address,
): Promise<Location> {
  const space = subscription === undefined ? undefined : await requireSpace(broker, address);
  const bus = space?.bus ?? (await requireBus(broker, address.bus)).value;
  const name = subscription ?? address.destination;
  const key = space ? { pk: subscriptionsOf(space.uuid), sk: name } : destinationKey(bus, name);
  return {
    bus,
    space,
    key,
    read: await readDocument(broker.catalog, key),
    resolve: (record) => resolveDestination(bus, record, broker.clock.now(), space),
    notFound: () =>
      space
        ? subscriptionNotFound(broker, { uuid: space.uuid, name: address.destination }, name)
        : destinationNotFound(broker, bus, name),
  };
}

export async function requireDestination(
  broker: Broker,
  address: Address,
): Promise<{ read: Document<DestinationRecord>; destination: Destination }> {
  const { read, resolve, notFound } = await locate(broker, address);
  if (!read) throw await notFound();
  return { read, destination: resolve(read.value) };
}

/** The topic space of this name, or the one that the name is an alias of. */
export async function requireSpace(broker: Broker, address: Address): Promise<Destination> {
  const { destination } = await requireDestination(broker, address);
  if (!isAlias(destination.record)) return requireTopicSpace(destination);
  return requireSpace(broker, addressOf(requireTopicSpace(await openDestination(broker, address))));
}
