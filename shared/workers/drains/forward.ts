import type { Broker } from '../../broker.ts';
import {
  allPoints,
  type Destination,
  type DestinationRef,
  type Partition,
  type Point,
} from '../../catalog/destination.ts';
import { findReferenced } from '../../catalog/open.ts';
import { isForwarded, keepsOrder, pointsInService } from '../../catalog/points.ts';
import { sleep } from '../../ports/clock.ts';
import {
  FIRST_RETRY_MS,
  isStoppedOnError,
  LINGER_MS,
  RetryLater,
  type RetryState,
  readRetryState,
  scheduleRetry,
} from '../../storage/retry-state.ts';
import { EVERYWHERE, readReady } from '../../storage/walk.ts';
import type { Drainer, DrainTask } from './drain.ts';
import { readWaiting } from './forward-batch.ts';
import { mediate, mediationBatchSize } from './mediate.ts';
import { LINK_BATCH, transmit } from './transmit.ts';

const NEVER = Number.POSITIVE_INFINITY;

interface PointWork {
  point: Point;
  state: RetryState;
  /** When it may next be tried. */
  at: number;
}

/** The points that have messages. Under strict order, only the first of them. */
async function workOf(broker: Broker, destination: Destination): Promise<PointWork[]> {
  const hasMessages = async (partition: Partition) =>
    (await readReady(broker, partition, EVERYWHERE, 1)).chunks.length > 0;
  const points = destination.record.settings.paused
    ? []
    : pointsInService(destination, allPoints(destination).filter(isForwarded));
  const work: PointWork[] = [];
  for (const point of points) {
    if (!(await Promise.all(point.partitions.map(hasMessages))).includes(true)) continue;
    const state = (await readRetryState(broker, point))?.value ?? {};
    work.push({
      point,
      state,
      at: isStoppedOnError(state) ? NEVER : (state.setback?.retryAt ?? 0),
    });
    if (keepsOrder(destination)) break;
  }
  return work;
}

/** Infinity if nothing will pass until something changes. */
export async function nextForwardAt(broker: Broker, reference: DestinationRef): Promise<number> {
  const destination = await findReferenced(broker, reference);
  return Math.min(...(destination ? await workOf(broker, destination) : []).map(({ at }) => at));
}

async function forwardNext(broker: Broker, { point, state }: PointWork): Promise<void> {
  const max = Math.min(
    point.role ? mediationBatchSize(point) : LINK_BATCH,
    state.batchLimit ?? NEVER,
  );
  const items = await readWaiting(broker, point, max);
  if (items.length === 0) return;
  try {
    await (point.role ? mediate(broker, point, items, state) : transmit(broker, point, items));
  } catch (error) {
    if (!(error instanceof RetryLater)) throw error;
    await scheduleRetry(broker, point, error, items.length);
  }
}

async function forwardEach({ broker, reference, hasTime }: DrainTask): Promise<boolean> {
  const { clock } = broker;
  const destination = hasTime() && (await findReferenced(broker, reference));
  const work = destination ? await workOf(broker, destination) : [];
  const waitMs = Math.min(...work.map(({ at }) => at)) - clock.now();
  if (waitMs > LINGER_MS) return false;
  await sleep(clock, Math.min(waitMs, FIRST_RETRY_MS));
  // Nothing may run on after the handler has answered, so a failure waits for the other points.
  const outcomes = await Promise.allSettled(
    work.filter(({ at }) => at <= clock.now()).map((one) => forwardNext(broker, one)),
  );
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  return true;
}

/** Takes messages onward from a link, or from a destination's mediation points. */
export const forwarding: Drainer<'RelayReady'> = {
  wokenBy: 'RelayReady',
  lease: 'relay',
  isSlow: true,
  async findWork(task) {
    const { broker, reference } = task;
    const isDueSoon = (await nextForwardAt(broker, reference)) <= broker.clock.now() + LINGER_MS;
    return isDueSoon ? { step: () => forwardEach(task) } : undefined;
  },
};
