import { type Broker, tolerate } from '../broker.ts';
import { addressOf, type Destination, type DestinationRef } from '../catalog/destination.ts';
import { digest } from '../digest.ts';
import { SECOND_MS } from '../limits.ts';
import type { WakeUp } from '../ports/events.ts';
import type { Write } from '../ports/store.ts';
import { documentItem } from '../records/documents.ts';
import { idPrefixAt, timeOfId } from '../records/ids.ts';
import type { Chunk } from './chunk.ts';
import { idOf, laneOf } from './layout.ts';
import type { UnitOfWork } from './unit-of-work.ts';
import type { Window } from './walk.ts';
import { writeOnce } from './write-once.ts';

// The due-work list is all that the sweep reads, so an idle destination costs nothing. Work enters the
// list before the write that makes it necessary.

export const DUE_SHARDS = 8;

export const dueShard = (shard: number) => `due#${shard}`;

// A job's type is stored, and these four differ from their names.
export const EXPIRY_CHECK = 'visit';
export const FULL_SWEEP = 'patrol';
export const DEPTH_COUNT = 'census';
export const FORWARD = 'relay';

/** In a job, `queue` is any destination. */
export type Job =
  /** Ends what has expired or lapsed in part of a partition. */
  | { type: typeof EXPIRY_CHECK; queue: DestinationRef; partition: string; window: Window }
  /** Empties what is left of a deleted destination. */
  | { type: 'tombstone'; uuid: string; until: number }
  /** Drops the partitions that a change of order left behind, once they are empty. */
  | { type: 'retire'; queue: DestinationRef }
  /** Removes a destination's draining points, once they are empty. */
  | { type: 'removePoints'; queue: DestinationRef }
  /** Keeps mediation points and links forwarding, in case an event was lost or a retry is due later. */
  | { type: typeof FORWARD; queue: DestinationRef }
  /** Fans out what an outbox holds, in case its event was lost. */
  | { type: 'drain'; outbox: DestinationRef }
  /** Passes a topic space's change of order on to its subscriptions, and adds those that its exports lack. */
  | { type: 'reorder'; space: DestinationRef }
  /** Deletes what is temporary or not durable, if its consumers have fallen silent. */
  | { type: 'presence'; queue: DestinationRef }
  /** Finishes giving a new subscription the retained publications. */
  | { type: 'replay'; queue: DestinationRef }
  /** Keeps a destination that has `push` draining, in case an event was lost or work is due later. */
  | { type: 'push'; queue: DestinationRef }
  /** Deletes what a channel no longer retains. */
  | { type: 'trim'; uuid: string }
  /** Finishes the depth count of a deep backlog. */
  | { type: typeof DEPTH_COUNT; queue: DestinationRef; point: string }
  /** Looks at the head of every destination or, after a restart, at all that each holds. */
  | {
      type: typeof FULL_SWEEP;
      deep: boolean;
      bus?: string;
      after?: [bus: string, destination: string, subscription?: string];
    }
  /** Deletes payloads that no chunk refers to. */
  | {
      type: 'collect';
      from: string;
      fullPassAt: number;
      rest?: [shard: number, to: string, after?: string];
    };

export type JobOf<Type extends Job['type']> = Extract<Job, { type: Type }>;

/** The next whole multiple of `stepMs`. A job that is put off so has one entry, however often that happens. */
export const stepAfter = (time: number, stepMs: number) => (Math.floor(time / stepMs) + 1) * stepMs;

/** The same job for the same time is one entry, however often it is written. */
export function jobWrite(job: Job, at: number): Write {
  const name = digest(JSON.stringify(job), 16);
  const pk = dueShard(Number.parseInt(name.slice(0, 2), 16) % DUE_SHARDS);
  return { put: documentItem({ pk, sk: idPrefixAt(at) + name }, job) };
}

export const referenceTo = (destination: Destination): DestinationRef => ({
  ...addressOf(destination),
  uuid: destination.uuid,
});

/** Asks for the sweep now. Should the event be lost, the schedule comes within a minute. */
export async function wakeSweep(broker: Broker): Promise<void> {
  await tolerate(broker, 'wake the sweep', broker.events.publish({ type: 'WorkDue' }));
}

/** Puts a job in the list for a time to come, unless this handler has done so already. */
export const scheduleOnce = (broker: Broker, job: Job, at: number) =>
  writeOnce(broker, at + JSON.stringify(job), () => jobWrite(job, at));

/** Changes this close together share the entry that covers a lost event. */
const BACKSTOP_MS = 5 * SECOND_MS;

/** Publishes the event once the unit of work is committed. The job does the same work should it be lost. */
export async function wakeAfter(unit: UnitOfWork, event: WakeUp, job: Job): Promise<void> {
  const { broker } = unit;
  const backstop = () => stepAfter(broker.clock.now() + BACKSTOP_MS, BACKSTOP_MS);
  const at = backstop();
  await scheduleOnce(broker, job, at);
  unit.announce(JSON.stringify(event), async () => {
    await tolerate(broker, `publish ${event.type}`, broker.events.publish(event));
    // The job may have come and gone while the commit was on its way.
    if (broker.clock.now() >= at) await scheduleOnce(broker, job, backstop());
  });
}

export function wakeToPush(unit: UnitOfWork, destination: Destination): Promise<void> {
  const reference = referenceTo(destination);
  return wakeAfter(
    unit,
    { type: 'PushReady', queue: reference },
    { type: 'push', queue: reference },
  );
}

export function wakeToForward(unit: UnitOfWork, destination: Destination): Promise<void> {
  const reference = referenceTo(destination);
  return wakeAfter(
    unit,
    { type: 'RelayReady', queue: reference },
    { type: FORWARD, queue: reference },
  );
}

/**
 * Has the sweep look at a chunk at `time` or a little later, and returns when. Times and ids are
 * rounded, to about a sixteenth of the wait, so that chunks sent close together share one entry.
 */
export async function scheduleExpiryCheck(
  broker: Broker,
  chunk: Chunk,
  time: number,
): Promise<number> {
  const now = broker.clock.now();
  const step = SECOND_MS * 2 ** Math.floor(Math.log2(Math.max(1, (time - now) / SECOND_MS / 16)));
  const at = Math.ceil(Math.max(time, now + 1) / step) * step;
  const start = Math.floor(timeOfId(idOf(chunk.position)) / step) * step;
  const { partition } = chunk;
  const lane = laneOf(chunk.position);

  const window = { from: lane + idPrefixAt(start), to: lane + idPrefixAt(start + step) };
  await scheduleOnce(
    broker,
    {
      type: EXPIRY_CHECK,
      queue: referenceTo(partition.point.destination),
      partition: partition.id,
      window,
    },
    at,
  );
  return at;
}
