import type { Broker } from '../broker.ts';
import { findReferenced } from '../destinations/open.ts';
import type { Partition, Point, Queue, QueueReference } from '../destinations/queue.ts';
import { allPoints } from '../destinations/queue.ts';
import { limits, SECOND_MS } from '../limits.ts';
import { LINK_BATCH, transmit } from '../links/transmit.ts';
import { mediate, mediationBatchSize } from '../mediations/mediate.ts';
import { isRelayed, pointsInService } from '../points/choose.ts';
import { sleep } from '../ports/clock.ts';
import { untilWon } from '../storage/change.ts';
import { replaceDocument } from '../storage/documents.ts';
import { underLease } from '../storage/drain-lease.ts';
import { queueKey, stateKey } from '../storage/layout.ts';
import { EVERYWHERE, readWindow } from '../storage/walk.ts';
import type { RelayState } from './passage.ts';
import { readRelayState, readWaiting, Setback } from './passage.ts';

const POLL_MS = 250;
const LONGEST_RETRY_MS = 15 * SECOND_MS;

function relayedPoints(queue: Queue): Point[] {
  if (queue.record.settings.paused) return [];
  const points = allPoints(queue).filter(isRelayed);
  return pointsInService(queue, points);
}

const isStoppedOnError = (state: RelayState | undefined) =>
  state?.setback && state.setback.retryAt === undefined;

async function noteSetback(broker: Broker, point: Point, { message: reason, stops }: Setback) {
  const now = broker.clock.now();
  const state = await readRelayState(broker, point);
  const { since = now, count = 0 } = state?.value.setback ?? {};
  const retryAt = stops ? undefined : now + Math.min(LONGEST_RETRY_MS, POLL_MS * 2 ** count);
  const setback = {
    reason: reason.slice(0, limits.headerLength),
    since,
    count: count + 1,
    retryAt,
  };
  await broker.store.write(
    replaceDocument(stateKey(point, 'relay'), state, { ...state?.value, setback }),
    { lazy: true },
  );
  if (count === 0 || stops) broker.warn(`Messages wait on ${point.name}: ${setback.reason}`);
}

type Outcome = 'empty' | 'stopped' | 'waiting' | 'moved';

async function relayNext(broker: Broker, point: Point): Promise<Outcome> {
  const state = (await readRelayState(broker, point))?.value;
  if (isStoppedOnError(state)) return 'stopped';
  if ((state?.setback?.retryAt ?? 0) > broker.clock.now()) return 'waiting';
  const items = await readWaiting(
    broker,
    point,
    point.role ? mediationBatchSize(point) : LINK_BATCH,
  );
  if (!items) return 'empty';
  try {
    if (items.length > 0) await (point.role ? mediate : transmit)(broker, point, items);
  } catch (error) {
    if (!(error instanceof Setback)) throw error;
    await noteSetback(broker, point, error);
  }
  return 'moved';
}

/** Under strict order a point waits until those before it are empty. Otherwise they work side by side. */
async function relayRound(broker: Broker, queue: Queue): Promise<Outcome[]> {
  const points = relayedPoints(queue);
  if (!queue.settings.maintainStrictMessageOrder) {
    const outcomes = await Promise.allSettled(points.map((point) => relayNext(broker, point)));
    return outcomes.map((outcome) => {
      if (outcome.status === 'rejected') throw outcome.reason;
      return outcome.value;
    });
  }
  for (const point of points) {
    const outcome = await relayNext(broker, point);
    if (outcome !== 'empty') return [outcome];
  }
  return [];
}

export async function hasWorkToRelay(broker: Broker, queue: Queue): Promise<boolean> {
  const isEmpty = async (partition: Partition) =>
    (await readWindow(broker, partition, EVERYWHERE, { ranges: ['ready'], limit: 1 })).chunks
      .length === 0;
  for (const point of relayedPoints(queue)) {
    if ((await Promise.all(point.partitions.map(isEmpty))).every(Boolean)) continue;
    if (!isStoppedOnError((await readRelayState(broker, point))?.value)) return true;
    if (queue.settings.maintainStrictMessageOrder) return false;
  }
  return false;
}

/** Drains a link, or a destination's mediation points. Returns whether time ran out first. */
export async function drainRelay(
  broker: Broker,
  reference: QueueReference,
  hasTime: () => boolean,
): Promise<boolean> {
  async function round(): Promise<boolean> {
    const queue = hasTime() && (await findReferenced(broker, reference));
    const outcomes = queue ? await relayRound(broker, queue) : [];
    if (outcomes.includes('moved')) return true;
    if (outcomes.includes('waiting')) await sleep(broker.clock, POLL_MS);
    return outcomes.includes('waiting');
  }
  while (hasTime()) {
    const queue = await findReferenced(broker, reference);
    // This look also comes after a lease is given up, for what arrived while its event was turned away.
    if (!queue || !(await hasWorkToRelay(broker, queue))) return false;
    if (!(await underLease(broker, queueKey(queue, 'relay'), round, { isSlow: true })))
      return false;
  }
  return true;
}

/** Lets the relay of a point try again at once. */
export async function clearSetback(broker: Broker, point: Point): Promise<void> {
  await untilWon(broker, async () => {
    const state = await readRelayState(broker, point);
    if (!state?.value.setback) return true;
    const cleared = replaceDocument(state.key, state, { lastId: state.value.lastId });
    return (await broker.store.write(cleared)).ok || undefined;
  });
}
