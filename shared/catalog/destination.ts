import { BrokerError, quoted } from '../errors.ts';
import type { BusRecord, Engine } from './buses.ts';
import { findEngine } from './buses.ts';
import type { DestinationRecord, Generation, PointRecord } from './destination-records.ts';
import type { Effective } from './effective-settings.ts';
import { effectiveSettings } from './effective-settings.ts';

export interface Address {
  bus: string;
  destination: string;
  subscription?: string;
}

/** Names one queue for good, even if another later takes its name. */
export interface QueueReference extends Address {
  uuid: string;
}

/**
 * Whatever holds messages, as the rules see it: settings resolved, and its places in the store worked
 * out. That is a queue, a subscription, a link, or the outbox of a topic space. Opened through an alias,
 * it has the alias's name, secret, overrides and scope; `point.queue` is always the thing itself.
 */
export interface Queue extends Effective {
  bus: BusRecord;
  record: DestinationRecord;
  /** A subscription's topic space. */
  space?: Queue;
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

/** A queue on one engine. */
export interface Point extends Omit<PointRecord, 'engine'> {
  id: string;
  name: string;
  queue: Queue;
  engine: Engine;
  /** Oldest first. There are several only while a change of order drains. */
  partitions: Partition[];
}

export interface Partition extends Generation {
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

export function resolveQueue(
  bus: BusRecord,
  record: DestinationRecord,
  now: number,
  space?: Queue,
  pointRecords = pointRecordsOf(bus, record),
): Queue {
  const { name, uuid, secret, generations, closedUntil = bus.closedUntil ?? 0 } = record;
  const lists = { points: [] as Point[], mediationPoints: [] as Point[] };
  const common = { bus, record, space, name, uuid, secret, closed: closedUntil > now, ...lists };
  for (const stored of pointRecords) {
    // A point that was added just as its engine went is served by the first.
    const engine = findEngine(bus, stored.engine) ?? bus.engines[0];
    const queue = { ...effectiveSettings(bus, engine, record, space), ...common } as Queue;
    const id = `${uuid}${stored.role ? 'm' : ''}${stored.number || ''}@${stored.engine}`;
    const point = { ...stored, id, name: `${name}@${stored.engine}`, queue, engine } as Point;
    point.partitions = generations.map(({ number, order, from }) => ({
      number,
      // A mediation takes a point's messages in one line, whatever their groups.
      order: stored.role && order === 'group' ? 'destination' : order,
      from,
      id: `${id}#${number}`,
      point,
    }));
    queue.point = point;
    (stored.role ? lists.mediationPoints : lists.points).push(point);
  }
  const all = [...lists.points, ...lists.mediationPoints];
  return (all.find(({ until }) => until === undefined) ?? (all[0] as Point)).queue;
}

export const allPoints = ({ points, mediationPoints }: Queue) => [...mediationPoints, ...points];

export const partitionsOn = (points: Point[]) => points.flatMap(({ partitions }) => partitions);

/** Every place where it may hold messages. */
export const partitionsOf = (queue: Queue) => partitionsOn(allPoints(queue));

export function sendingPartition({ partitions }: Point, now: number): Partition {
  return partitions.findLast(({ from }) => from <= now) ?? (partitions[0] as Partition);
}

const resolved = new WeakMap<DestinationRecord, Queue>();

/** Resolves a cached record again only when what it depends on has been read again. */
export function resolveCached(
  bus: BusRecord,
  record: DestinationRecord,
  now: number,
  space?: Queue,
): Queue {
  const known = resolved.get(record);
  if (known?.bus === bus && known.space === space) return known;
  const queue = resolveQueue(bus, record, now, space);
  resolved.set(record, queue);
  return queue;
}

/** A topic space as it is on its first engine, whichever alias or point it was reached by. */
export const homeOf = ({ point }: Queue) => (point.queue.points[0] ?? point).queue;

export const resolveSubscription = (space: Queue, record: DestinationRecord, now: number) =>
  resolveCached(space.bus, record, now, homeOf(space));

export function requireTopicSpace(queue: Queue): Queue {
  if (queue.record.type === 'topicSpace') return queue;
  throw new BrokerError(
    'InvalidRequest',
    `${quoted(queue.name)} is a queue. Only a topic space has subscriptions.`,
  );
}

export const addressOf = ({ bus, space, record }: Queue): Address =>
  space
    ? { bus: bus.name, destination: space.record.name, subscription: record.name }
    : { bus: bus.name, destination: record.name };
