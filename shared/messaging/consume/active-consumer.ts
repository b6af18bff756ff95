import { type Caller, identityOf } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { Address, Destination, Point } from '../../catalog/destination.ts';
import { openDestination } from '../../catalog/open.ts';
import { BrokerError, quoted } from '../../errors.ts';
import type { Attributes, Condition, Write } from '../../ports/store.ts';
import { randomToken } from '../../records/ids.ts';
import { untilWon } from '../../records/until-won.ts';
import { pointStateKey } from '../../storage/layout.ts';
import { dismissWaiters, wakeWaiters } from '../../storage/long-poll.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { endPresence, showPresence } from './presence.ts';

// An exclusive point has one active consumer at a time. Its generation rises whenever that changes, and
// each take and settlement commits only under its own generation, so a replaced consumer can do
// nothing more, whatever the clocks say.

export interface ActiveConsumer {
  /** Empty while nobody is attached. */
  consumer: string;
  generation: number;
  heardAt: number;
  /** Whether leases from before this generation may still lie in the InFlight range. */
  recovering: boolean;
}

/** A consumer id belongs to its user. */
export const consumerOf = (caller: Caller, id: string) => JSON.stringify([identityOf(caller), id]);

export async function readActiveConsumer({ store }: Broker, point: Point): Promise<ActiveConsumer> {
  const item = await store.get(pointStateKey(point, 'activeConsumer'));
  const { consumer = '', generation = 0, heardAt = 0, recovering } = item ?? ({} as Attributes);
  return { consumer, generation, heardAt, recovering: Boolean(recovering) } as ActiveConsumer;
}

function activeConsumerWrite(
  point: Point,
  generation: number,
  set: Attributes,
  ...more: Condition[]
): Write {
  const same: Condition = generation
    ? ['generation', 'equals', generation]
    : ['generation', 'absent'];
  return {
    update: pointStateKey(point, 'activeConsumer'),
    set: { ...set, s: randomToken() },
    if: [same, ...more],
  };
}

/** Lets the unit of work commit only under this generation. It also shows that the consumer is alive. */
export function requireActiveConsumer(unit: UnitOfWork, point: Point, generation: number): void {
  if (generation === 0) return;
  unit.write(activeConsumerWrite(point, generation, { heardAt: unit.broker.clock.now() }));
}

export async function markRecovered(
  { store }: Broker,
  point: Point,
  { generation }: ActiveConsumer,
) {
  await store.write(activeConsumerWrite(point, generation, { recovering: 0 }), { lazy: true });
}

const hasAnotherConsumer = (
  consumer: string,
  active: ActiveConsumer,
  { settings }: Destination,
  now: number,
) => ![consumer, ''].includes(active.consumer) && now - active.heardAt < settings.consumerTimeoutMs;

function refuseOrStandBy(destination: Destination): undefined {
  if (destination.settings.exclusivePolicy === 'standby') return undefined;
  throw new BrokerError(
    'ExclusiveConsumerAttached',
    `${quoted(destination.name)} has a consumer, and allows only one. It can be replaced once it ` +
      `detaches, or after ${destination.settings.consumerTimeoutMs} ms of silence.`,
  );
}

/** Undefined if another consumer is attached to the point. */
async function attachTo(
  broker: Broker,
  point: Point,
  consumer: string,
): Promise<ActiveConsumer | undefined> {
  const { consumerTimeoutMs } = point.destination.settings;
  const attached = await untilWon(broker, async () => {
    const current = await readActiveConsumer(broker, point);
    const now = broker.clock.now();
    const silentMs = now - current.heardAt;
    if (current.consumer === consumer && current.generation > 0) {
      if (!consumer || silentMs < consumerTimeoutMs / 10) return current;
      const heartbeat = activeConsumerWrite(point, current.generation, { heardAt: now });
      return (await broker.store.write(heartbeat, { lazy: true })).ok ? current : undefined;
    }
    if (hasAnotherConsumer(consumer, current, point.destination, now)) return 'taken';
    const next = { consumer, generation: current.generation + 1, heardAt: now };
    const stillSilent: Condition = ['heardAt', 'absentOrAtMost', current.heardAt];
    const takeover = activeConsumerWrite(
      point,
      current.generation,
      { ...next, recovering: 1 },
      stillSilent,
    );
    // Its predecessor may have said that nobody is left.
    await showPresence(broker, point.destination, { always: true });
    return (await broker.store.write(takeover)).ok ? { ...next, recovering: true } : undefined;
  });
  return attached === 'taken' ? undefined : attached;
}

/**
 * Makes the consumer the active one on all the points if it can be, and returns undefined if it must stand
 * by. A caller who names no consumer is let in while they are free, but is not attached.
 */
export async function attach(
  broker: Broker,
  destination: Destination,
  points: Point[],
  consumer = '',
): Promise<Map<Point, ActiveConsumer> | undefined> {
  // One that is turned away must not be left attached to the points before the one that was taken.
  const later = await Promise.all(
    points.slice(1).map((point) => readActiveConsumer(broker, point)),
  );
  if (later.some((active) => hasAnotherConsumer(consumer, active, destination, broker.clock.now())))
    return refuseOrStandBy(destination);
  const activeConsumers = new Map<Point, ActiveConsumer>();
  for (const point of points) {
    const active = await attachTo(broker, point, consumer);
    if (!active) return refuseOrStandBy(destination);
    activeConsumers.set(point, active);
  }
  return activeConsumers;
}

/** Gives up the points that the consumer is attached to. Its leases go to its successor. */
export async function detach(broker: Broker, caller: Caller, address: Address, id: string) {
  const destination = await openDestination(broker, address);
  const consumer = consumerOf(caller, id);
  dismissWaiters(broker, { destination, consumer });
  const freed = await Promise.all(
    destination.points.map(async (point) => {
      const active = await readActiveConsumer(broker, point);
      const nobody = { consumer: '', generation: active.generation + 1, recovering: 1 };
      return (
        active.consumer === consumer &&
        broker.store.write(activeConsumerWrite(point, active.generation, nobody))
      );
    }),
  );
  if (!freed.some(Boolean)) return;
  if (destination.settings.exclusivePolicy === 'reject') await endPresence(broker, destination);
  wakeWaiters(broker, destination);
}
