import { LRUCache } from 'lru-cache';
import { type Broker, remembered } from '../broker.ts';
import { digest } from '../digest.ts';
import { BrokerError, quoted } from '../errors.ts';
import { onlyNamed } from './aliases.ts';
import type { Destination, Point } from './destination.ts';

// Which of a destination's points take a message, and which give one.

const isOpen = ({ engine, closed }: Point) => !engine.stopped && !closed;

/** Whether the broker itself takes the point's messages onward. */
export const isForwarded = ({ role, destination }: Point) =>
  role === 'mediation' || destination.record.type === 'link';

export const keepsOrder = ({ record, settings }: Destination) =>
  record.type === 'topicSpace'
    ? settings.maintainStrictMessageOrder
    : record.generations.at(-1)?.order !== 'priority';

/** Leaves out those that are draining, or are yet to start. */
export const inUse = (points: Point[], now: number) =>
  points.filter(
    ({ from = 0, until = Number.POSITIVE_INFINITY, engine }) =>
      from <= now && now < until && (engine.closedUntil ?? 0) <= now,
  );

export interface PointAffinity {
  /** The engine that it counts as attached to. */
  engine?: string;
  /** The engine that a message comes from, on a later hop. Its point is only preferred. */
  nearby?: string;
  /** Binds it to one point, for as long as that is open. */
  producer?: string;
}

const rounds = remembered(() => new LRUCache<string, number>({ max: 2000 }));

/** Each handler starts its round at a position of its own, so that many cold ones spread out too. */
function roundRobin(broker: Broker, { uuid }: Destination, points: Point[]): Point[] {
  const count = rounds(broker).get(uuid) ?? Math.floor(Math.random() * 2 ** 20);
  rounds(broker).set(uuid, count + 1);
  const start = count % points.length;
  return [...points.slice(start), ...points.slice(0, start)];
}

/** Rendezvous hashing: a point that comes or goes moves only its own producers. */
function boundTo(producer: string, points: Point[]): Point {
  const score = ({ name }: Point) => digest(producer + name, 12);
  return points.reduce((best, point) => (score(point) > score(best) ? point : best));
}

export const pointsGone = (code: 'SendNotAllowed' | 'ReceiveNotAllowed', { name }: Destination) =>
  new BrokerError(
    code,
    `${quoted(name)} is scoped to points that no longer exist. An administrator can change that.`,
  );

/** The points to offer a send to, in order. With none open, a closed one holds it until one is. */
export function pointsToSendTo(
  broker: Broker,
  destination: Destination,
  candidates: Point[],
  { engine, nearby = engine, producer }: PointAffinity,
): Point[] {
  const isOrderedSpace = destination.record.type === 'topicSpace' && keepsOrder(destination);
  const points = inUse(candidates, broker.clock.now()).slice(0, isOrderedSpace ? 1 : undefined);
  const [first, second] = points;
  if (!first) throw pointsGone('SendNotAllowed', destination);
  if (!second) {
    if (isOpen(first) || first.engine.name !== engine) return points;
    throw new BrokerError(
      'SendNotAllowed',
      `The only point of ${quoted(destination.name)} is on this sender's engine, and ${first.engine.stopped ? 'that is stopped' : 'its sendAllowed is false'}.`,
    );
  }
  const usable =
    [points.filter(isOpen), points.filter(({ engine }) => !engine.stopped)].find(
      ({ length }) => length > 0,
    ) ?? points;
  const local = usable.find((point) => point.engine.name === nearby);
  // Publications from one point keep their order, and a topic space's points are not for balancing.
  if (destination.record.type === 'topicSpace') return [local ?? (usable[0] as Point)];
  if (producer !== undefined) return [local ?? boundTo(producer, usable)];
  const others = usable.filter((point) => point !== local);
  return [...(local ? [local] : []), ...roundRobin(broker, destination, others)];
}

/** The points whose messages may be taken now. Under strict order, none past one that is out of service. */
export function pointsInService(destination: Destination, points: Point[]): Point[] {
  const isAnyOpen = points.some((point) => isOpen(point) && point.until === undefined);
  const serves = ({ engine, closed, stopped, until }: Point) =>
    !engine.stopped && !stopped && (!closed || isAnyOpen || until !== undefined);
  if (!keepsOrder(destination)) return points.filter(serves);
  const end = ({ until = Number.MAX_SAFE_INTEGER }: Point) => until;
  const inOrder = points.toSorted((a, b) => end(a) - end(b));
  const gap = inOrder.findIndex((point) => !serves(point));
  return gap < 0 ? inOrder : inOrder.slice(0, gap);
}

/** The points that a request is about: the one that it names, or else all the queue points. */
export function pointsNamed(
  destination: Destination,
  { queuePoint, mediationPoint }: { queuePoint?: string; mediationPoint?: string },
): Point[] {
  const name = mediationPoint ?? queuePoint;
  if (name === undefined) return destination.points;
  const points = onlyNamed(
    mediationPoint === undefined ? destination.points : destination.mediationPoints,
    [name],
  );
  if (points.length > 0) return points;
  const kind = mediationPoint === undefined ? 'queue' : 'mediation';
  throw new BrokerError(
    'PointNotFound',
    `${quoted(destination.name)} has no ${kind} point named ${quoted(name)}. Write NAME@ENGINE.`,
  );
}
