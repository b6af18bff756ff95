import { randomBytes, randomUUID } from 'node:crypto';
import type { DestinationSettings } from '../api/schemas/destination-settings.ts';
import type { QueueSettings } from '../api/schemas/destinations.ts';
import { systemQueueName } from '../api/values/names.ts';
import type { Broker } from '../broker.ts';
import { BrokerError, quoted } from '../errors.ts';
import type { Key } from '../ports/store.ts';
import { cached } from '../records/cache.ts';
import { toDocument } from '../records/documents.ts';
import { readPage } from '../records/pages.ts';
import { scanAll } from '../records/scan-all.ts';
import { suggesting } from '../validation/nearest.ts';
import type { BusRecord } from './buses.ts';

export interface DestinationRecord {
  name: string;
  type: 'queue' | 'topicSpace' | 'subscription' | 'alias' | 'foreign' | 'link';
  uuid: string;
  /** Signs receipts and cursors. Never shown. */
  secret: string;
  /** Only what was set on the destination itself. */
  settings: DestinationSettings;
  /** The principal who made a subscription or a temporary queue. */
  owner?: string;
  /** A record without it counts as having always been there. */
  createdAt?: number;
  /** When an alias was last pointed elsewhere. */
  retargetedAt?: number;
  /** A subscription that an administrator of the bus made. It gets every topic, and only grants say who reads it. */
  isAdministered?: boolean;
  /** An application made it, whoever owns it now. So definitions leave it alone. */
  isTakenOver?: boolean;
  /** The name that its owner subscribed through. */
  via?: string;
  /** Oldest first. Each change of order starts one, with partitions of its own. */
  generations: [OrderPeriod, ...OrderPeriod[]];
  /** Oldest first. A topic space lists only its mediation points: the others follow the engines. */
  points?: PointRecord[];
  /** The number of the point that was added last. */
  lastPoint?: number;
  /** When a limit was last added or removed. */
  limitedSince?: number;
  /** Set while it is being deleted. Should that request die, the destination opens again. */
  closedUntil?: number;
}

export interface PointRecord {
  engine: string;
  /** Never used twice, so that a point that comes back does not meet what its predecessor left. */
  number: number;
  role?: 'mediation';
  /** When senders start and cease to use it. One that has an `until` is draining. */
  from?: number;
  until?: number;
  /** Whether its `sendAllowed` is false. All that it holds has then come for want of an open point. */
  closed?: boolean;
  /** A mediation point that an administrator has stopped. */
  stopped?: boolean;
}

export type Order = 'priority' | 'destination' | 'group';

export interface OrderPeriod {
  number: number;
  order: Order;
  /** When senders start to use it: all at once, although their caches lapse one by one. */
  from: number;
}

export const isSystemQueue = ({ name }: DestinationRecord) =>
  name.startsWith(systemQueueName({ name: '' }));

/** Whether it only stands for another destination. */
export const isAlias = ({ type }: Pick<DestinationRecord, 'type'>) =>
  type === 'alias' || type === 'foreign';

/** Whether what was stored under this name came from this destination. Without a uuid, the time decides. */
export const isSourceOf = (record: DestinationRecord, uuid: string | undefined, at: number) =>
  uuid === undefined ? at >= (record.createdAt ?? 0) : uuid === record.uuid;

export function orderOf(settings: Partial<QueueSettings>): Order {
  return settings.maintainStrictMessageOrder ? (settings.orderScope ?? 'destination') : 'priority';
}

export function newDestination(
  name: string,
  settings: DestinationRecord['settings'],
  type: DestinationRecord['type'] = 'queue',
  order: Order = 'priority',
): DestinationRecord {
  return {
    name,
    type,
    uuid: randomUUID(),
    secret: randomBytes(24).toString('base64url'),
    settings,
    generations: [{ number: 0, order, from: 0 }],
  };
}

/** The IAM policies of functions that create queues on first use depend on this prefix. */
export const DESTINATIONS = 'destinations#';

export const destinationsOf = ({ uuid }: BusRecord) => DESTINATIONS + uuid;

export const destinationKey = (bus: BusRecord, name: string): Key => ({
  pk: destinationsOf(bus),
  sk: name,
});

export const subscriptionsOf = (spaceUuid: string) => `subscriptions#${spaceUuid}`;

/** The records in a partition of the catalog, by name. */
export async function* recordsIn({ catalog }: Broker, pk: string, after?: string) {
  for await (const item of scanAll(catalog, pk, after))
    yield toDocument<DestinationRecord>(item).value;
}

async function withRemedy(broker: Broker, pk: string, name: string, sentence: string) {
  // Cached, because a producer with a wrong name asks again and again.
  const names = await cached(broker, `names/${pk}`, async () => {
    const page = await readPage<DestinationRecord>(broker.catalog, pk, { limit: 2500 });
    return page.records.map((record) => record.name);
  });
  const others = names.filter((other) => other !== name);
  return suggesting(sentence, name, others, 'Create it first.');
}

export async function destinationNotFound(
  broker: Broker,
  bus: BusRecord,
  name: string,
): Promise<BrokerError> {
  const sentence = `The bus ${quoted(bus.name)} has no destination named ${quoted(name)}.`;
  return new BrokerError(
    'DestinationNotFound',
    await withRemedy(broker, destinationsOf(bus), name, sentence),
  );
}

export async function subscriptionNotFound(
  broker: Broker,
  space: { name: string; uuid: string },
  name: string,
): Promise<BrokerError> {
  const sentence = `${quoted(space.name)} has no subscription named ${quoted(name)}.`;
  return new BrokerError(
    'SubscriptionNotFound',
    await withRemedy(broker, subscriptionsOf(space.uuid), name, sentence),
  );
}
