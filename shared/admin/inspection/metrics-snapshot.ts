import pLimit from 'p-limit';
import type { Stats } from '../../api/schemas/inspection.ts';
import { exceptionTestFor } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { allBuses } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import { resolveDestination, resolveSubscription } from '../../catalog/destination.ts';
import { destinationsOf, isAlias, recordsIn } from '../../catalog/destination-records.ts';
import { findNamed } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { subscriptionRecords } from '../../messaging/routing/subscribers.ts';
import { statsOf } from './stats.ts';

export interface Gauges {
  destination: Destination;
  /** Both count what waits to be mediated. */
  depth: number;
  oldestAgeMs: number;
  /** The queue on its bus that takes its dead letters, through any alias. */
  exceptionDestination?: string;
}

/** With what waits to be mediated, which `depth` leaves out. */
export const totalDepth = ({ depth, mediationPoints = [] }: Stats) =>
  mediationPoints.reduce((sum, point) => sum + point.depth, depth);

async function* everyDestination(broker: Broker): AsyncGenerator<Destination> {
  for await (const bus of allBuses(broker)) {
    for await (const record of recordsIn(broker, destinationsOf(bus))) {
      if (isAlias(record)) continue;
      const destination = resolveDestination(bus, record, broker.clock.now());
      yield destination;
      if (record.type !== 'topicSpace') continue;
      for await (const one of subscriptionRecords(broker, destination.uuid))
        yield resolveSubscription(destination, one, broker.clock.now());
    }
  }
}

/** Measures every queue, outbox, subscription and link that is wanted. */
export async function metricsSnapshot(
  broker: Broker,
  isWanted: (destination: Destination) => Promise<boolean> | boolean = () => true,
): Promise<Gauges[]> {
  const destinations: Destination[] = [];
  for await (const destination of everyDestination(broker)) {
    await broker.giveWay?.();
    if (await isWanted(destination)) destinations.push(destination);
  }
  return pLimit(16).map(destinations, async (destination) => {
    await broker.giveWay?.();
    const stats = await statsOf(broker, destination);
    const named = destination.settings.exceptionDestination;
    const target = named ? await findNamed(broker, destination.bus, named) : undefined;
    return {
      destination,
      exceptionDestination: target?.record.type === 'queue' ? target.record.name : undefined,
      oldestAgeMs: Math.max(stats.oldestAgeMs, stats.mediationAgeMs ?? 0),
      depth: totalDepth(stats),
    };
  });
}

/** Takes the gauges of one bus. */
function withKinds(onBus: Gauges[]) {
  const isException = exceptionTestFor(onBus);
  function kindOf({ record, space, name }: Destination) {
    if (record.type === 'topicSpace') return 'outbox';
    return !space && isException(name) ? 'exception' : 'queue';
  }
  return onBus.map((gauges) => ({ ...gauges, kind: kindOf(gauges.destination) }));
}

/** The figures that the alarms watch. What waits on an exception destination is old by design, so it has its own. */
export function summaryOf(all: Gauges[]) {
  const kinds = grouped(
    [...grouped(all, ({ destination }) => destination.bus.name).values()].flatMap(withKinds),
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
