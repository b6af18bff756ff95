import type { Broker } from '../../broker.ts';
import type { DestinationRef } from '../../catalog/destination.ts';
import type { HasTime } from '../../ports/clock.ts';
import type { Connection } from '../../ports/connection.ts';
import type { WakeUp } from '../../ports/events.ts';
import { underLease } from '../../records/drain-lease.ts';
import { destinationStateKey } from '../../storage/layout.ts';

// A drain is the broker taking a destination's messages onward itself: by fan-out, push or forwarding.
// All three share this loop, and differ in what a step commits.

export type DrainEvent = Exclude<WakeUp, { type: 'WorkDue' }>;

/** `idle`: nothing can be done soon. `busy`: another drain has the lease. `outOfTime`: work may be left. */
export type DrainResult = 'idle' | 'busy' | 'outOfTime';

/** Where drains share a process, gives one call its part of their memory. */
export type ReserveMemory = () => Connection & { release(): void };

export interface DrainTask {
  broker: Broker;
  reference: DestinationRef;
  hasTime: HasTime;
  reserveMemory?: ReserveMemory;
}

/** What is done under one lease. */
export interface DrainWork {
  /** Returns whether to go on. */
  step(): Promise<boolean>;
  /** Waits for what the steps have left running, since nothing may run on after a handler has answered. */
  finish?(): Promise<void>;
  /** Set when nothing more can be done now, whatever the destination holds. */
  readonly isStopped?: boolean;
}

export interface Drainer<Type extends DrainEvent['type'] = DrainEvent['type']> {
  wokenBy: Type;
  /** The sort key of its lease. */
  lease: 'drain' | 'relay';
  /** Whether one step may outlast the lease. */
  isSlow?: boolean;
  findWork(task: DrainTask, isFirstLook: boolean): Promise<DrainWork | undefined>;
}

/** Drains the destination that an event names. The caller lists the drainers, so a function bundles only its own. */
export async function drain<Type extends DrainEvent['type']>(
  broker: Broker,
  drainers: Drainer<Type>[],
  event: DrainEvent & { type: NoInfer<Type> },
  hasTime: HasTime,
  reserveMemory?: ReserveMemory,
): Promise<DrainResult> {
  const drainer = drainers.find(({ wokenBy }) => wokenBy === event.type);
  if (!drainer) throw new Error(`No drainer here takes the event ${event.type}.`);
  const { lease, isSlow } = drainer;
  const reference = referenceIn(event);
  const leaseKey = destinationStateKey(reference, lease);
  // It looks again after giving up the lease, for what arrived while its event was turned away.
  for (let isFirstLook = true; ; isFirstLook = false) {
    const work = await drainer.findWork({ broker, reference, hasTime, reserveMemory }, isFirstLook);
    if (!work) return 'idle';
    // Two drains at once are safe, but would pay for the same work.
    const hadLease = await underLease(broker, leaseKey, () => work.step(), { isSlow }).finally(() =>
      work.finish?.(),
    );
    if (!hadLease) return 'busy';
    if (work.isStopped) return 'idle';
    if (!hasTime()) return 'outOfTime';
  }
}

const referenceIn = (event: DrainEvent): DestinationRef =>
  event.type === 'OutboxReady' ? event.outbox : event.queue;
