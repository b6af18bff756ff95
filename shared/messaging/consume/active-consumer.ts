import { type Caller, identityOf } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { Address, Point, Queue } from '../../catalog/destination.ts';
import { openQueue } from '../../catalog/open.ts';
import { BrokerError, quoted } from '../../errors.ts';
import type { Attributes, Condition, Write } from '../../ports/store.ts';
import { randomToken } from '../../records/ids.ts';
import { untilWon } from '../../records/until-won.ts';
import { stateKey } from '../../storage/layout.ts';
import { dismissWaiters, wakeWaiters } from '../../storage/long-poll.ts';
import type { Change } from '../../storage/unit-of-work.ts';
import { endPresence, showPresence } from './presence.ts';

// An exclusive point has one owner at a time. Its generation rises with every change of owner, and
// each take and settlement commits only under its own generation, so a replaced consumer can do
// nothing more, whatever the clocks say.

export interface Owner {
  /** Empty while nobody is attached. */
  consumer: string;
  generation: number;
  heardAt: number;
  /** Whether leases from before this generation may still lie in Aside. */
  recovering: boolean;
}

/** A consumer id belongs to its user. */
export const consumerOf = (caller: Caller, id: string) => JSON.stringify([identityOf(caller), id]);

export async function readOwner({ store }: Broker, point: Point): Promise<Owner> {
  const item = await store.get(stateKey(point, 'owner'));
  const { consumer = '', generation = 0, heardAt = 0, recovering } = item ?? ({} as Attributes);
  return { consumer, generation, heardAt, recovering: Boolean(recovering) } as Owner;
}

function ownerWrite(
  point: Point,
  generation: number,
  set: Attributes,
  ...more: Condition[]
): Write {
  const same: Condition = generation
    ? ['generation', 'equals', generation]
    : ['generation', 'absent'];
  return {
    update: stateKey(point, 'owner'),
    set: { ...set, s: randomToken() },
    if: [same, ...more],
  };
}

/** Lets the change commit only under this generation. It also shows that the owner is alive. */
export function requireOwner(change: Change, point: Point, generation: number): void {
  if (generation === 0) return;
  change.write(ownerWrite(point, generation, { heardAt: change.broker.clock.now() }));
}

export async function markRecovered({ store }: Broker, point: Point, { generation }: Owner) {
  await store.write(ownerWrite(point, generation, { recovering: 0 }), { lazy: true });
}

const isHeldAgainst = (consumer: string, owner: Owner, { settings }: Queue, now: number) =>
  ![consumer, ''].includes(owner.consumer) && now - owner.heardAt < settings.consumerTimeoutMs;

function refuseOrStandBy(queue: Queue): undefined {
  if (queue.settings.exclusivePolicy === 'standby') return undefined;
  throw new BrokerError(
    'ExclusiveConsumerAttached',
    `${quoted(queue.name)} has a consumer, and allows only one. It can be replaced once it ` +
      `detaches, or after ${queue.settings.consumerTimeoutMs} ms of silence.`,
  );
}

/** Undefined if another consumer holds the point. */
async function attachTo(
  broker: Broker,
  point: Point,
  consumer: string,
): Promise<Owner | undefined> {
  const { consumerTimeoutMs } = point.queue.settings;
  const owner = await untilWon(broker, async () => {
    const current = await readOwner(broker, point);
    const now = broker.clock.now();
    const silentMs = now - current.heardAt;
    if (current.consumer === consumer && current.generation > 0) {
      if (!consumer || silentMs < consumerTimeoutMs / 10) return current;
      const heartbeat = ownerWrite(point, current.generation, { heardAt: now });
      return (await broker.store.write(heartbeat, { lazy: true })).ok ? current : undefined;
    }
    if (isHeldAgainst(consumer, current, point.queue, now)) return 'taken';
    const next = { consumer, generation: current.generation + 1, heardAt: now };
    const stillSilent: Condition = ['heardAt', 'absentOrAtMost', current.heardAt];
    const takeover = ownerWrite(point, current.generation, { ...next, recovering: 1 }, stillSilent);
    // Its predecessor may have said that nobody is left.
    await showPresence(broker, point.queue, { always: true });
    return (await broker.store.write(takeover)).ok ? { ...next, recovering: true } : undefined;
  });
  return owner === 'taken' ? undefined : owner;
}

/**
 * Makes the consumer the owner of all the points if it can be, and returns undefined if it must stand
 * by. A caller who names no consumer is let in while they are free, but does not hold them.
 */
export async function attach(
  broker: Broker,
  queue: Queue,
  points: Point[],
  consumer = '',
): Promise<Map<Point, Owner> | undefined> {
  // One that is turned away must not be left holding the points before the one that was taken.
  const later = await Promise.all(points.slice(1).map((point) => readOwner(broker, point)));
  if (later.some((owner) => isHeldAgainst(consumer, owner, queue, broker.clock.now())))
    return refuseOrStandBy(queue);
  const owners = new Map<Point, Owner>();
  for (const point of points) {
    const owner = await attachTo(broker, point, consumer);
    if (!owner) return refuseOrStandBy(queue);
    owners.set(point, owner);
  }
  return owners;
}

/** Gives up the points that the consumer holds. Its leases go to the next owner. */
export async function detach(broker: Broker, caller: Caller, address: Address, id: string) {
  const queue = await openQueue(broker, address);
  const consumer = consumerOf(caller, id);
  dismissWaiters(broker, { queue, consumer });
  const freed = await Promise.all(
    queue.points.map(async (point) => {
      const owner = await readOwner(broker, point);
      const nobody = { consumer: '', generation: owner.generation + 1, recovering: 1 };
      return (
        owner.consumer === consumer &&
        broker.store.write(ownerWrite(point, owner.generation, nobody))
      );
    }),
  );
  if (!freed.some(Boolean)) return;
  if (queue.settings.exclusivePolicy === 'reject') await endPresence(broker, queue);
  wakeWaiters(broker, queue);
}
