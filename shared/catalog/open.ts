import { linkQueueName } from '../api/values/names.ts';
import type { Named } from '../api/values/routing-paths.ts';
import { qualified } from '../api/values/routing-paths.ts';
import type { Broker } from '../broker.ts';
import { BrokerError, quoted } from '../errors.ts';
import { limits } from '../limits.ts';
import type { Key } from '../ports/store.ts';
import { cached } from '../records/cache.ts';
import { readDocument } from '../records/documents.ts';
import { seenThrough, targetOf } from './aliases.ts';
import type { BusRecord } from './buses.ts';
import { findBus, openBus } from './buses.ts';
import type { Address, Destination, DestinationRef } from './destination.ts';
import { homeOf, requireTopicSpace, resolveCached } from './destination.ts';
import type { DestinationRecord } from './destination-records.ts';
import {
  destinationKey,
  destinationNotFound,
  isAlias,
  subscriptionNotFound,
  subscriptionsOf,
} from './destination-records.ts';

// Finds destinations through the cache, for traffic. Aliases are followed.

/** Where a name led, if not to a destination. */
export interface DeadEnd {
  missing: 'destination' | 'link' | 'end';
  name: string;
  aliases: DestinationRecord[];
}

async function findIn(broker: Broker, bus: BusRecord, key: Key, space?: Destination) {
  const read = await cached(broker, `${key.pk}/${key.sk}`, () =>
    readDocument<DestinationRecord>(broker.catalog, key),
  );
  return read && resolveCached(bus, read.value, broker.clock.now(), space);
}

/** The destination of this very name, be it an alias. */
export const findOwn = (broker: Broker, bus: BusRecord, name: string) =>
  findIn(broker, bus, destinationKey(bus, name));

/** Follows a name to the queue, topic space or link that takes its messages. */
export async function follow(
  broker: Broker,
  bus: BusRecord,
  named: Named,
  aliases: DestinationRecord[] = [],
): Promise<Destination | DeadEnd> {
  const { bus: home, destination: name } = qualified(named, bus.name);
  const own = await findOwn(broker, bus, name);
  if (home !== bus.name) {
    const link = await findOwn(broker, bus, linkQueueName(home));
    if (!link) return { missing: 'link', name: home, aliases };
    const hasForeignRecord =
      own?.record.type === 'foreign' && own.record.settings.targetBus === home;
    const chain =
      hasForeignRecord && !aliases.includes(own.record) ? [...aliases, own.record] : aliases;
    return { ...seenThrough(chain, link), foreign: { bus: home, destination: name } };
  }
  if (!own) return { missing: 'destination', name, aliases };
  if (!isAlias(own.record)) return seenThrough(aliases, own);
  if (aliases.length >= limits.hops || aliases.some((alias) => alias.name === name)) {
    return { missing: 'end', name, aliases };
  }
  return follow(broker, bus, targetOf(own.record, bus), [...aliases, own.record]);
}

export async function findNamed(broker: Broker, bus: BusRecord, named: Named) {
  const found = await follow(broker, bus, named);
  return 'missing' in found ? undefined : found;
}

/** The targets of the first `known` aliases are the caller's own words. Later ones may not be its to see. */
export async function explainDeadEnd(broker: Broker, bus: BusRecord, deadEnd: DeadEnd, known = 0) {
  const { missing, name } = deadEnd;
  const [alias] = deadEnd.aliases.slice(known);
  if (!alias && missing === 'destination') return destinationNotFound(broker, bus, name);
  const reasons = {
    destination: `The target of ${quoted(alias?.name ?? '')} no longer exists. An administrator can repoint it.`,
    link: `The bus ${quoted(bus.name)} has no link to a bus named ${quoted(name)}.`,
    end: `Aliases would lead round in a loop, or through more than ${limits.hops} names, at ${quoted(name)}.`,
  };
  return new BrokerError('DestinationNotFound', reasons[missing]);
}

export async function openNamed(
  broker: Broker,
  bus: BusRecord,
  named: Named,
): Promise<Destination> {
  const found = await follow(broker, bus, named);
  if (!('missing' in found)) return found;
  throw await explainDeadEnd(broker, bus, found);
}

export async function findDestination(
  broker: Broker,
  address: Address,
): Promise<Destination | undefined> {
  const bus = await findBus(broker, address.bus);
  const destination = bus && (await findNamed(broker, bus, address.destination));
  if (!destination || address.subscription === undefined) return destination;
  const key = { pk: subscriptionsOf(destination.uuid), sk: address.subscription };
  const subscription = await findIn(broker, destination.bus, key, homeOf(destination));
  return subscription && seenThrough(destination.aliases ?? [], subscription);
}

export async function findReferenced(broker: Broker, reference: DestinationRef) {
  const destination = await findDestination(broker, reference);
  return destination?.uuid === reference.uuid ? destination : undefined;
}

export async function openDestination(broker: Broker, address: Address): Promise<Destination> {
  const found = await findDestination(broker, address);
  if (found) return found;
  const destination = await openNamed(
    broker,
    await openBus(broker, address.bus),
    address.destination,
  );
  if (address.subscription === undefined) return destination;
  throw await subscriptionNotFound(broker, requireTopicSpace(destination), address.subscription);
}

/** Opens what is to be read, which a destination on another bus cannot be. */
export async function openLocal(broker: Broker, address: Address): Promise<Destination> {
  const destination = await openDestination(broker, address);
  if (!destination.foreign) return destination;
  throw new BrokerError(
    'InvalidRequest',
    `${quoted(destination.name)} is on another bus, so it can only be sent to.`,
  );
}
