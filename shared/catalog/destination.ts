import { BrokerError, quoted } from '../errors.ts';
import type { BusRecord, Engine } from './buses.ts';
import { findEngine } from './buses.ts';
import type { DestinationRecord, OrderPeriod, PointRecord } from './destination-records.ts';
import type { Effective } from './effective-settings.ts';
import { effectiveSettings } from './effective-settings.ts';

export interface Address {
  bus: string;
  destination: string;
  subscription?: string;
}

/** Names one destination for good, even if another later takes its name. */
export interface DestinationRef extends Address {
  uuid: string;
}

/**
 * Whatever holds messages, as the rules see it: settings resolved, and its partitions worked
 * out. That is a queue, a subscription, a link, or the outbox of a topic space. Opened through an alias,
 * it has the alias's name, secret, overrides and scope; `point.destination` is always the thing itself.
 */
export interface Destination extends Effective {
  bus: BusRecord;
  record: DestinationRecord;
  /** A subscription's topic space. */
  space?: Destination;
  name: string;
  uuid: string;
  secret: string;
  closed: boolean;
  /** The point whose engine gave these settings their defaults. */
  point: Point;
  /** Its queue points or publication points, oldest first. */
  points: Point[];
  mediationPoints: Point[];
  /** The aliases that led here, the one that was named first. */
  aliases?: DestinationRecord[];
  /** On a link: the destination on the other bus that was asked for. */
  foreign?: { bus: string; destination: string };
}

/** A destination on one engine. */
export interface Point extends Omit<PointRecord, 'engine'> {
  id: string;
  name: string;
  destination: Destination;
  engine: Engine;
  /** Oldest first. There are several only while a change of order drains. */
  partitions: Partition[];
}

export interface Partition extends OrderPeriod {
  /** The partition key. */
  id: string;
  point: Point;
  /** What it holds, if not the point's own messages: a topic space's retained ones, or a channel's log. */
  holds?: 'retained' | 'log';
}

export function pointRecordsOf(bus: BusRecord, { type, points }: DestinationRecord): PointRecord[] {
  if (type !== 'topicSpace') return points ?? [{ engine: bus.engines[0].name, number: 0 }];
  const everywhere = bus.engines.map(({ name, number = 0 }) => ({ engine: name, number }));
  return [...everywhere, ...(points ?? [])];
}

export function resolveDestination(
  bus: BusRecord,
  record: DestinationRecord,
  now: number,
  space?: Destination,
  pointRecords = pointRecordsOf(bus, record),
): Destination {
  const { name, uuid, secret, generations, closedUntil = bus.closedUntil ?? 0 } = record;
  const lists = { points: [] as Point[], mediationPoints: [] as Point[] };
  const common = { bus, record, space, name, uuid, secret, closed: closedUntil > now, ...lists };
  for (const stored of pointRecords) {
    // A point that was added just as its engine went is served by the first.
    const engine = findEngine(bus, stored.engine) ?? bus.engines[0];
    const destination = {
      ...effectiveSettings(bus, engine, record, space),
      ...common,
    } as Destination;
    const id = `${uuid}${stored.role ? 'm' : ''}${stored.number || ''}@${stored.engine}`;
    const point = { ...stored, id, name: `${name}@${stored.engine}`, destination, engine } as Point;
    point.partitions = generations.map(({ number, order, from }) => ({
      number,
      // A mediation takes a point's messages in one line, whatever their groups.
      order: stored.role && order === 'group' ? 'destination' : order,
      from,
      id: `${id}#${number}`,
      point,
    }));
    destination.point = point;
    (stored.role ? lists.mediationPoints : lists.points).push(point);
  }
  const all = [...lists.points, ...lists.mediationPoints];
  return (all.find(({ until }) => until === undefined) ?? (all[0] as Point)).destination;
}

export const allPoints = ({ points, mediationPoints }: Destination) => [
  ...mediationPoints,
  ...points,
];

export const partitionsOn = (points: Point[]) => points.flatMap(({ partitions }) => partitions);

/** Every partition where it may hold messages. */
export const partitionsOf = (destination: Destination) => partitionsOn(allPoints(destination));

export function sendingPartition({ partitions }: Point, now: number): Partition {
  return partitions.findLast(({ from }) => from <= now) ?? (partitions[0] as Partition);
}

const resolved = new WeakMap<DestinationRecord, Destination>();

/** Resolves a cached record again only when what it depends on has been read again. */
export function resolveCached(
  bus: BusRecord,
  record: DestinationRecord,
  now: number,
  space?: Destination,
): Destination {
  const known = resolved.get(record);
  if (known?.bus === bus && known.space === space) return known;
  const destination = resolveDestination(bus, record, now, space);
  resolved.set(record, destination);
  return destination;
}

/** A topic space as it is on its first engine, whichever alias or point it was reached by. */
export const homeOf = ({ point }: Destination) =>
  (point.destination.points[0] ?? point).destination;

export const resolveSubscription = (space: Destination, record: DestinationRecord, now: number) =>
  resolveCached(space.bus, record, now, homeOf(space));

export function requireTopicSpace(destination: Destination): Destination {
  if (destination.record.type === 'topicSpace') return destination;
  throw new BrokerError(
    'InvalidRequest',
    `${quoted(destination.name)} is a queue. Only a topic space has subscriptions.`,
  );
}

export const addressOf = ({ bus, space, record }: Destination): Address =>
  space
    ? { bus: bus.name, destination: space.record.name, subscription: record.name }
    : { bus: bus.name, destination: record.name };
