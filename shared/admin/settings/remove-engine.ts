import type { EngineView } from '../../api/schemas/buses.ts';
import type { Broker } from '../../broker.ts';
import { type BusRecord, type Engine, requireEngine } from '../../catalog/buses.ts';
import { allPoints, homeOf, type Point, resolveDestination } from '../../catalog/destination.ts';
import {
  destinationKey,
  destinationsOf,
  isSystemQueue,
  recordsIn,
} from '../../catalog/destination-records.ts';
import { BrokerError, type ErrorCode, quoted } from '../../errors.ts';
import { subscriptionRecords } from '../../messaging/routing/subscribers.ts';
import { checkPreconditions, type Preconditions } from '../../records/edits.ts';
import { handOverDiscards } from '../../storage/counters.ts';
import { wakeSweep } from '../../storage/due-work.ts';
import { holdsMessages } from '../../storage/walk.ts';
import { reviseBus } from './buses.ts';
import { versionedEngine } from './engines.ts';
import { CLOSING_MS } from './remove-destination.ts';
import { type Disposal, prepareTombstone } from './tombstone.ts';

/** What the engine has that nobody put there: its system exception destination, and its publication points. */
async function requireUnused(broker: Broker, bus: BusRecord, engine: Engine, messages?: Disposal) {
  const isHere = (point: Point) => point.engine.name === engine.name;
  const refuse = (code: ErrorCode, text: string) =>
    new BrokerError(code, `The engine ${quoted(engine.name)} ${text}`);
  const own: Point[] = [];
  for await (const record of recordsIn(broker, destinationsOf(bus))) {
    const destination = resolveDestination(bus, record, 0);
    const { type, settings } = record;
    const points = allPoints(destination).filter(isHere);
    const isImplied = ({ role }: Point) =>
      isSystemQueue(record) || (type === 'topicSpace' && !role);
    const isNamed = [settings.engines, settings.mediationEngines].flat().includes(engine.name);
    if (isNamed || !points.every(isImplied)) {
      const isDraining =
        !isNamed && points.every((point) => isImplied(point) || point.until !== undefined);
      throw refuse(
        'InUse',
        isDraining
          ? `still has a point of ${quoted(record.name)}, which only has to drain. Try again when that is empty, and the sweep has removed it.`
          : `is used by ${quoted(record.name)}. Take it out of that one's engines, and let its point drain.`,
      );
    }
    own.push(...points);
    for await (const subscription of type === 'topicSpace'
      ? subscriptionRecords(broker, record.uuid)
      : []) {
      if (!subscription.settings.engines?.includes(engine.name)) continue;
      throw refuse(
        'InUse',
        `has the subscription ${quoted(subscription.name)} of ${quoted(record.name)}.`,
      );
    }
  }
  for (const { name, partitions } of messages ? [] : own) {
    if (!(await holdsMessages(broker, partitions))) continue;
    throw refuse(
      'DestinationNotEmpty',
      `holds messages on ${quoted(name)}. Remove it with messages=discard, or with messages=move to put them on an exception destination.`,
    );
  }
  return own;
}

/** Closes the engine, waits until every sender knows, and only then looks for messages. */
export async function removeEngine(
  broker: Broker,
  busName: string,
  name: string,
  { messages, ...preconditions }: Preconditions & { messages?: Disposal },
): Promise<EngineView> {
  const close = (closedUntil?: number) => (bus: BusRecord) => {
    requireEngine(bus, name).closedUntil = closedUntil;
    return bus;
  };
  const closed = await reviseBus(broker, busName, async (bus) => {
    const engine = requireEngine(bus, name);
    checkPreconditions(
      preconditions,
      versionedEngine(bus, engine).etag,
      `The engine ${quoted(name)}`,
    );
    if (engine === bus.engines[0]) {
      throw new BrokerError(
        'InvalidRequest',
        `${quoted(name)} is the bus's first engine, which cannot be removed.`,
      );
    }
    await requireUnused(broker, bus, engine, messages);
    return close(broker.clock.now() + CLOSING_MS)(bus);
  });
  await reviseBus(broker, busName, async (bus, alongside) => {
    const engine = requireEngine(bus, name);

    for (const point of await requireUnused(broker, bus, engine, messages)) {
      const { destination, number } = point;
      const { record } = destination;
      const isSystem = isSystemQueue(record);
      if (!isSystem) await handOverDiscards(broker, point, homeOf(destination).point);
      const points = isSystem ? undefined : [{ engine: name, number }];
      const tombstone = await prepareTombstone(broker, {
        bus,
        record,
        points,
        messages: messages ?? 'move',
      });
      // There may be more topic spaces than a commit holds. A tombstone waits until its point has gone.
      if (isSystem) alongside.push(tombstone, { delete: destinationKey(bus, record.name) });
      else await broker.catalog.write(tombstone);
    }
    return {
      ...bus,
      engines: bus.engines.filter((other) => other !== engine) as BusRecord['engines'],
    };
  }).catch(async (error) => {
    await reviseBus(broker, busName, close());
    throw error;
  });
  await wakeSweep(broker);
  return versionedEngine(closed, requireEngine(closed, name)).view;
}
