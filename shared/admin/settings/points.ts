import type { PointView } from '../../api/schemas/points.ts';
import type { Broker } from '../../broker.ts';
import { type Address, allPoints, type Point, pointRecordsOf } from '../../catalog/destination.ts';
import type { DestinationRecord, PointRecord } from '../../catalog/destination-records.ts';
import { requireDestination } from '../../catalog/locate.ts';
import { openLocal } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { stalenessMs } from '../../records/cache.ts';
import { isStoppedOnError, readRetryState, retryNow } from '../../storage/retry-state.ts';
import { checkName } from './check-settings.ts';
import { setGate } from './plan-points.ts';
import { reviseDestination } from './save-destination.ts';

export interface PointAddress extends Address {
  engine: string;
  role?: 'mediation';
}

/** Points of one name are one point to a user: the newest, and its predecessors that are draining. */
async function viewOf(broker: Broker, same: [Point, ...Point[]]): Promise<PointView> {
  const { name, engine, role, destination, closed, stopped, until } = same.at(-1) as Point;
  const states = await Promise.all(
    same.map((point) => (role ? readRetryState(broker, point) : undefined)),
  );
  const failure = states.find((state) => state?.value.setback)?.value.setback;
  const causes = {
    engineStopped: engine.stopped,
    stopped,
    stoppedOnError: isStoppedOnError({ setback: failure }),
    waiting: failure,
    draining: until !== undefined,
    started: true,
  };
  return {
    name,
    engine: engine.name,
    type: role ?? (destination.record.type === 'topicSpace' ? 'publication' : 'queue'),
    sendAllowed: !closed,
    state: Object.entries(causes).find(([, holds]) => holds)?.[0] as PointView['state'],
    reason: failure?.reason,
  };
}

export async function listPoints(broker: Broker, address: Address): Promise<PointView[]> {
  const { points, mediationPoints } = await openLocal(broker, address);
  const all = grouped([...points, ...mediationPoints], ({ role, name }) => `${role}/${name}`);
  return Promise.all([...all.values()].map((same) => viewOf(broker, same)));
}

export async function showPoint(broker: Broker, { engine, role, ...address }: PointAddress) {
  const isMeant = (point: PointView) => point.engine === engine && point.type === (role ?? 'queue');
  return (await listPoints(broker, address)).find(isMeant) ?? {};
}

/** Changes the records of one engine's point, oldest first. */
async function revisePoint(
  broker: Broker,
  { engine, role, ...address }: PointAddress,
  revise: (record: DestinationRecord, points: PointRecord[]) => void,
): Promise<PointView> {
  checkName(address.destination);
  const { destination } = await reviseDestination(
    broker,
    address,
    async ({ bus, read, notFound }) => {
      if (!read) throw await notFound();
      const record = structuredClone(read.value);
      if (record.type === 'queue') record.points = pointRecordsOf(bus, record);
      const points =
        record.points?.filter((point) => point.engine === engine && point.role === role) ?? [];
      if (points.length === 0) {
        throw new BrokerError(
          'PointNotFound',
          `${quoted(record.name)} has no ${role ?? 'queue'} point on the engine ${quoted(engine)}.`,
        );
      }
      revise(record, points);
      return record;
    },
  );
  const same = allPoints(destination).filter(
    (point) => point.engine.name === engine && point.role === role,
  );
  return viewOf(broker, same as [Point, ...Point[]]);
}

export const gatePoint = (broker: Broker, address: PointAddress, sendAllowed: boolean) =>
  revisePoint(broker, address, (record, points) => {
    const point = points.at(-1) as PointRecord;
    if (point.until !== undefined)
      throw new BrokerError('InvalidRequest', 'The point is draining. Add its engine again first.');
    setGate(record, point, !sendAllowed, broker.clock.now() + stalenessMs(broker));
  });

/** Starting also ends a stop on error, so that the first message is tried again. */
export async function switchMediationPoint(
  broker: Broker,
  address: PointAddress,
  stopped: boolean,
) {
  const { destination } = await requireDestination(broker, address);
  for (const point of stopped ? [] : destination.mediationPoints) {
    if (point.engine.name === address.engine) await retryNow(broker, point, { starts: true });
  }
  return revisePoint(broker, address, (_, points) => {
    for (const point of points) point.stopped = stopped || undefined;
  });
}
