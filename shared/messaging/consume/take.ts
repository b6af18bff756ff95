import type { Broker } from '../../broker.ts';
import type { Partition, Point } from '../../catalog/destination.ts';
import { EVERYWHERE, readDelayed, readWindow, type Window } from '../../storage/walk.ts';
import { cleanUpPage } from '../failures/clean-up.ts';
import type { Filter } from '../messages/filter.ts';
import { type ActiveConsumer, markRecovered } from './active-consumer.ts';
import type { LeaseRequest } from './lease.ts';
import { takeFromHead } from './take-from-head.ts';
import { takeInOrder } from './take-in-order.ts';
import { type SearchPosition, type Taken, takeMatching } from './take-matching.ts';

export interface PointRequest
  extends Pick<LeaseRequest, 'max' | 'leaseMs' | 'busy' | 'answerBudget' | 'lastLane'> {
  active?: ActiveConsumer;
  filter?: Filter;
  resumeAt?: SearchPosition;
  /** How long to block for a group token, under strict order. */
  waitMs: number;
}

/** Returns the leases of the active consumers before this one. Those in Ready are met on the way. */
async function recover(broker: Broker, point: Point, active: ActiveConsumer): Promise<void> {
  const options = { ranges: ['inFlight' as const], generation: active.generation };
  for (const partition of point.partitions) {
    let window: Window | undefined = EVERYWHERE;
    while (window) window = (await cleanUpPage(broker, partition, window, options)).rest;
  }
  await markRecovered(broker, point, active);
}

const DELAYED_READ = 256;

/** Whether an old partition may yet deliver something. A sender's delay may last a year, so nothing waits for that. */
export async function isDraining(broker: Broker, partition: Partition, filter: Filter | undefined) {
  const options = { ranges: ['ready' as const, 'inFlight' as const], limit: 64 };
  const { chunks } = await readWindow(broker, partition, EVERYWHERE, options);
  // What a selector passes over may stay for good, so only what will come back holds its consumer up.
  if (chunks.some(({ leases }) => !filter || leases.length > 0)) return true;
  if (partition.order !== 'priority') return false;
  const delayed = await readDelayed(broker, partition, { limit: DELAYED_READ });
  return delayed.chunks.some(({ failures }) => failures.size > 0);
}

/** Leases the next messages of a queue point. After a change of order, the old partition goes first. */
export async function takeFromPoint(
  broker: Broker,
  point: Point,
  pointRequest: PointRequest,
): Promise<Taken> {
  const { active, filter, resumeAt, waitMs, ...terms } = pointRequest;
  if (active?.recovering) await recover(broker, point, active);
  const leaseRequest: LeaseRequest = {
    ...terms,
    generation: active?.generation ?? 0,
    isActiveConsumer: Boolean(active?.consumer),
  };

  let taken: Taken = { leased: [], restMs: 0 };
  for (const partition of point.partitions) {
    if (filter) {
      if (resumeAt && resumeAt.partition > partition.number) continue;
      const within = resumeAt?.partition === partition.number ? resumeAt : undefined;
      taken = await takeMatching(broker, partition, leaseRequest, filter, within);
    } else if (partition.order === 'priority') {
      taken.leased = await takeFromHead(broker, partition, leaseRequest);
    } else {
      taken.leased = await takeInOrder(broker, partition, leaseRequest, waitMs);
    }
    if (taken.leased.length > 0 || taken.next || partition === point.partitions.at(-1)) break;
    if (taken.metBusyGroup || (await isDraining(broker, partition, filter))) break;
  }
  return taken;
}
