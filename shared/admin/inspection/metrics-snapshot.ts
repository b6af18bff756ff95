import pLimit from 'p-limit';
import type { Stats } from '../../api/schemas/inspection.ts';
import { exceptionTestFor } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { allBuses } from '../../catalog/buses.ts';
import type { Queue } from '../../catalog/destination.ts';
import { resolveQueue, resolveSubscription } from '../../catalog/destination.ts';
import { destinationsOf, isAlias, recordsIn } from '../../catalog/destination-records.ts';
import { findNamed } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { subscriptionRecords } from '../../messaging/routing/subscribers.ts';
import { statsOf } from './stats.ts';

export interface Gauges {
  queue: Queue;
  /** Both count what waits to be mediated. */
  depth: number;
  oldestAgeMs: number;
  /** The queue on its bus that takes its dead letters, through any alias. */
  exceptionDestination?: string;
}

/** With what waits to be mediated, which `depth` leaves out. */
export const totalDepth = ({ depth, mediationPoints = [] }: Stats) =>
  mediationPoints.reduce((sum, point) => sum + point.depth, depth);

async function* everyQueue(broker: Broker): AsyncGenerator<Queue> {
  for await (const bus of allBuses(broker)) {
    for await (const record of recordsIn(broker, destinationsOf(bus))) {
      if (isAlias(record)) continue;
      const queue = resolveQueue(bus, record, broker.clock.now());
      yield queue;
      if (record.type !== 'topicSpace') continue;
      for await (const one of subscriptionRecords(broker, queue.uuid))
        yield resolveSubscription(queue, one, broker.clock.now());
    }
  }
}

/** Measures every queue, outbox, subscription and link that is wanted. */
export async function survey(
  broker: Broker,
  isWanted: (queue: Queue) => Promise<boolean> | boolean = () => true,
): Promise<Gauges[]> {
  const queues: Queue[] = [];
  for await (const queue of everyQueue(broker)) {
    await broker.giveWay?.();
    if (await isWanted(queue)) queues.push(queue);
  }
  return pLimit(16).map(queues, async (queue) => {
    await broker.giveWay?.();
    const stats = await statsOf(broker, queue);
    const named = queue.settings.exceptionDestination;
    const target = named ? await findNamed(broker, queue.bus, named) : undefined;
    return {
      queue,
      exceptionDestination: target?.record.type === 'queue' ? target.record.name : undefined,
      oldestAgeMs: Math.max(stats.oldestAgeMs, stats.mediationAgeMs ?? 0),
      depth: totalDepth(stats),
    };
  });
}

/** Takes the gauges of one bus. */
function withKinds(onBus: Gauges[]) {
  const isException = exceptionTestFor(onBus);
  function kindOf({ record, space, name }: Queue) {
    if (record.type === 'topicSpace') return 'outbox';
    return !space && isException(name) ? 'exception' : 'queue';
  }
  return onBus.map((gauges) => ({ ...gauges, kind: kindOf(gauges.queue) }));
}

/** The figures that the alarms watch. What waits on an exception destination is old by design, so it has its own. */
export function summaryOf(all: Gauges[]) {
  const kinds = grouped(
    [...grouped(all, ({ queue }) => queue.bus.name).values()].flatMap(withKinds),
    ({ kind }) => kind,
  );
  const depthOf = (some: Gauges[] = []) => some.reduce((sum, { depth }) => sum + depth, 0);
  const ageOf = (some: Gauges[] = []) =>
    some.reduce((most, { oldestAgeMs }) => Math.max(most, oldestAgeMs), 0);
  return {
    depth: depthOf(all),
    exceptionDepth: depthOf(kinds.get('exception')),
    oldestAgeMs: ageOf(kinds.get('queue')),
    fanOutLagMs: ageOf(kinds.get('outbox')),
  };
}
