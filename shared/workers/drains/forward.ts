import type { Broker } from '../../broker.ts';
import {
  allPoints,
  type Partition,
  type Point,
  type Queue,
  type QueueReference,
} from '../../catalog/destination.ts';
import { findReferenced } from '../../catalog/open.ts';
import { isRelayed, keepsOrder, pointsInService } from '../../catalog/points.ts';
import { sleep } from '../../ports/clock.ts';
import { underLease } from '../../records/drain-lease.ts';
import { queueKey } from '../../storage/layout.ts';
import {
  FIRST_RETRY_MS,
  isStoppedOnError,
  LINGER_MS,
  noteSetback,
  type RelayState,
  readRelayState,
  Setback,
} from '../../storage/retry-state.ts';
import { EVERYWHERE, readReady } from '../../storage/walk.ts';
import { readWaiting } from './forward-batch.ts';
import { mediate, mediationBatchSize } from './mediate.ts';
import { LINK_BATCH, transmit } from './transmit.ts';

const NEVER = Number.POSITIVE_INFINITY;

interface Work {
  point: Point;
  state: RelayState;
  /** When it may next be tried. */
  at: number;
}

/** The points that have messages. Under strict order, only the first of them. */
async function workOf(broker: Broker, queue: Queue): Promise<Work[]> {
  const holds = async (partition: Partition) =>
    (await readReady(broker, partition, EVERYWHERE, 1)).chunks.length > 0;
  const points = queue.record.settings.paused
    ? []
    : pointsInService(queue, allPoints(queue).filter(isRelayed));
  const work: Work[] = [];
  for (const point of points) {
    if (!(await Promise.all(point.partitions.map(holds))).includes(true)) continue;
    const state = (await readRelayState(broker, point))?.value ?? {};
    work.push({
      point,
      state,
      at: isStoppedOnError(state) ? NEVER : (state.setback?.retryAt ?? 0),
    });
    if (keepsOrder(queue)) break;
  }
  return work;
}

/** Infinity if nothing will pass until something changes. */
export async function nextRelayAt(broker: Broker, reference: QueueReference): Promise<number> {
  const queue = await findReferenced(broker, reference);
  return Math.min(...(queue ? await workOf(broker, queue) : []).map(({ at }) => at));
}

async function relayNext(broker: Broker, { point, state }: Work): Promise<void> {
  const max = Math.min(
    point.role ? mediationBatchSize(point) : LINK_BATCH,
    state.batchLimit ?? NEVER,
  );
  const items = await readWaiting(broker, point, max);
  if (items.length === 0) return;
  try {
    await (point.role ? mediate(broker, point, items, state) : transmit(broker, point, items));
  } catch (error) {
    if (!(error instanceof Setback)) throw error;
    await noteSetback(broker, point, error, items.length);
  }
}

/** Drains a link, or a destination's mediation points. Returns whether time ran out first. */
export async function drainRelay(
  broker: Broker,
  reference: QueueReference,
  hasTime: () => boolean,
): Promise<boolean> {
  const { clock } = broker;
  async function round(): Promise<boolean> {
    const queue = hasTime() && (await findReferenced(broker, reference));
    const work = queue ? await workOf(broker, queue) : [];
    const waitMs = Math.min(...work.map(({ at }) => at)) - clock.now();
    if (waitMs > LINGER_MS) return false;
    await sleep(clock, Math.min(waitMs, FIRST_RETRY_MS));
    // Nothing may run on after the handler has answered, so a failure waits for the other points.
    const outcomes = await Promise.allSettled(
      work.filter(({ at }) => at <= clock.now()).map((one) => relayNext(broker, one)),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    return true;
  }
  while (hasTime()) {
    // This look also comes after a lease is given up, for what arrived while its event was turned away.
    if ((await nextRelayAt(broker, reference)) > clock.now() + LINGER_MS) return false;
    if (!(await underLease(broker, queueKey(reference, 'relay'), round, { isSlow: true })))
      return false;
  }
  return true;
}
