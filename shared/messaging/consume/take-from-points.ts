import type { Broker } from '../../broker.ts';
import { type Point, partitionsOn } from '../../catalog/destination.ts';
import { keepsOrder } from '../../catalog/points.ts';
import { mintId, randomToken } from '../../records/ids.ts';
import type { LeasedChunk } from '../../storage/chunk.ts';
import { label } from '../../storage/chunk.ts';
import { idOf, laneOf, priorityLane } from '../../storage/layout.ts';
import { needsIsolation } from '../failures/failures.ts';
import { AnswerBudget } from '../messages/answer-budget.ts';
import type { ActiveConsumer } from './active-consumer.ts';
import { hintsFor } from './head-hints.ts';
import { readHead } from './read-head.ts';
import { isDraining, type PointRequest, takeFromPoint } from './take.ts';
import type { SearchPosition, Taken } from './take-matching.ts';

// A receive takes from every point in its scope, so that nothing is stranded.

/** Where a search stands: within one point, and which points it has yet to finish. */
export interface ReceiveCursor {
  /** The queue's, since an alias may be pointed elsewhere meanwhile. */
  uuid: string;
  points: number[];
  within?: SearchPosition;
}

export interface BatchRequest
  extends Pick<PointRequest, 'max' | 'leaseMs' | 'busy' | 'filter' | 'waitMs'> {
  activeConsumers: Map<Point, ActiveConsumer>;
  cursor?: ReceiveCursor;
  overhead: number;
  /** Among equals, the point on this engine comes first. */
  engine?: string;
}

/** What one receive has taken so far. */
class Batch {
  readonly leased: LeasedChunk[] = [];
  restMs = 0;
  next?: ReceiveCursor;
  readonly #broker: Broker;
  readonly #batchRequest: BatchRequest;
  readonly #sizes: number[] = [];

  constructor(broker: Broker, batchRequest: BatchRequest) {
    this.#broker = broker;
    this.#batchRequest = batchRequest;
  }

  get isFull(): boolean {
    // A message that may be blamed for a lapse must stay alone.
    return this.#sizes.length >= this.#batchRequest.max || this.leased.some(needsIsolation);
  }

  async take(
    point: Point,
    terms: Pick<PointRequest, 'resumeAt' | 'lastLane'> = {},
  ): Promise<Taken> {
    const { max, leaseMs, busy, filter, waitMs, activeConsumers, overhead } = this.#batchRequest;
    const active = activeConsumers.get(point);
    const taken = await takeFromPoint(this.#broker, point, {
      max,
      leaseMs,
      busy,
      filter,
      waitMs,
      active,
      answerBudget: () => new AnswerBudget(max, this.#sizes, overhead),
      ...terms,
    });
    for (const { chunk, lease } of taken.leased) {
      for (const slot of lease.deadlines.keys()) this.#sizes.push(label(chunk, 'size', slot));
    }
    this.leased.push(...taken.leased);
    this.restMs += taken.restMs;
    return taken;
  }
}

/** The position of the first message that the point may have to give. */
async function frontOf(
  broker: Broker,
  point: Point,
  generation?: number,
): Promise<string | undefined> {
  for (const partition of point.partitions) {
    const { chunks, more, stale } = await readHead(broker, partition, 8, generation);
    const isUnsure = stale || partition.order !== 'priority';
    const first =
      chunks.find(({ waiting }) => isUnsure || waiting.length > 0) ??
      (more ? chunks.at(-1) : undefined);
    if (first)
      return partition.order === 'priority'
        ? first.position
        : priorityLane(9) + idOf(first.position);
  }
  return undefined;
}

/** Merges the points by priority. Within one, it starts with the point whose first message is oldest. */
async function byPriority(
  broker: Broker,
  points: Point[],
  batchRequest: BatchRequest,
  batch: Batch,
) {
  // Rivals would all make for the oldest.
  const isCrowded = partitionsOn(points).some(
    (partition) => hintsFor(broker, partition).isContended,
  );
  const frontAt = (point: Point, position: string) => {
    // A draining point has the earlier messages of the producers who have left it.
    const rank = point.until !== undefined ? 0 : point.engine.name === batchRequest.engine ? 1 : 2;
    const lane = laneOf(position);
    return { point, lane, order: `${lane}${rank}${isCrowded ? randomToken() : idOf(position)}` };
  };
  const found = await Promise.all(
    points.map(async (point) => {
      const active = batchRequest.activeConsumers.get(point);
      const position =
        (await frontOf(broker, point, active?.generation)) ??
        (active?.recovering ? priorityLane(9) + mintId(broker) : undefined);
      return position === undefined ? [] : frontAt(point, position);
    }),
  );
  const fronts = found.flat();
  while (fronts.length > 0 && !batch.isFull) {
    fronts.sort((a, b) => (a.order < b.order ? -1 : 1));
    const { point } = fronts.shift() as (typeof fronts)[number];
    const [next] = fronts;
    let passed: string | undefined;
    const onPassed = (position: string) => {
      passed = position;
    };
    await batch.take(point, { lastLane: next && { lane: next.lane, onPassed } });
    if (passed) fronts.push(frontAt(point, passed));
  }
}

/** Searches the points one after another, or takes from them so under strict order. */
async function inSequence(
  broker: Broker,
  points: Point[],
  batchRequest: BatchRequest,
  batch: Batch,
) {
  const { destination } = points[0] as Point;
  const { filter } = batchRequest;
  const cursor = batchRequest.cursor?.uuid === destination.uuid ? batchRequest.cursor : undefined;
  const isOrdered = keepsOrder(destination);
  const resumed =
    cursor?.points.flatMap((number) => points.find((point) => point.number === number) ?? []) ?? [];
  const shuffled = () =>
    points
      .map((point) => ({ point, order: point.until === undefined ? Math.random() : -1 }))
      .sort((a, b) => a.order - b.order)
      .map(({ point }) => point);
  const left = resumed.length > 0 ? resumed : isOrdered ? [...points] : shuffled();
  for (let point = left[0]; point && !batch.isFull; left.shift(), point = left[0]) {
    const within = point.number === cursor?.points[0] ? cursor.within : undefined;
    const { leased, next, metBusyGroup } = await batch.take(point, { resumeAt: within });
    if (next)
      batch.next = {
        uuid: destination.uuid,
        points: left.map(({ number }) => number),
        within: next,
      };
    if (next || left.length === 1) return;
    if (!isOrdered) continue;
    const draining = await Promise.all(
      point.partitions.map((one) => isDraining(broker, one, filter)),
    );
    if (leased.length > 0 || metBusyGroup || draining.includes(true)) return;
  }
}

export async function takeFromPoints(
  broker: Broker,
  points: [Point, ...Point[]],
  batchRequest: BatchRequest,
): Promise<Pick<Batch, 'leased' | 'next' | 'restMs'>> {
  const batch = new Batch(broker, batchRequest);
  const isMerged = points.length > 1 && !batchRequest.filter && !keepsOrder(points[0].destination);
  try {
    await (isMerged ? byPriority : inSequence)(broker, points, batchRequest, batch);
  } catch (error) {
    // What is leased already must be delivered, or it would count as failed.
    if (batch.leased.length === 0) throw error;
    broker.warn('Could not take from every point', error);
  }
  return batch;
}
