import type { BusRecord } from '../../catalog/buses.ts';
import { pointRecordsOf } from '../../catalog/destination.ts';
import type { DestinationRecord, PointRecord } from '../../catalog/destination-records.ts';

// A point is never changed under its senders. It gets an `until`, from which time it only drains, and
// its successor a `from` at the same instant. So they all change over at once, although their caches
// lapse one by one.

const isCurrent = ({ until }: PointRecord) => until === undefined;

function addPoint(record: DestinationRecord, point: Omit<PointRecord, 'number'>): void {
  const number = record.points ? (record.lastPoint ?? 0) + 1 : 0;
  record.points = [...(record.points ?? []), { ...point, number }];
  record.lastPoint = number;
}

function drain(record: DestinationRecord, leaving: PointRecord[], until: number): void {
  record.points = record.points?.map((point) =>
    leaving.includes(point) ? { ...point, until } : point,
  );
}

function planRole(
  record: DestinationRecord,
  role: PointRecord['role'],
  wanted: string[],
  at: number | undefined,
): void {
  const current = (record.points ?? []).filter((point) => point.role === role && isCurrent(point));
  drain(
    record,
    current.filter(({ engine }) => !wanted.includes(engine)),
    at ?? 0,
  );
  for (const engine of wanted) {
    if (!current.some((point) => point.engine === engine))
      addPoint(record, { engine, role, from: at });
  }
}

/** Gives a record the points that its settings ask for. For a new one, `at` is undefined. */
export function planPoints(
  bus: BusRecord,
  record: DestinationRecord,
  isStrict: boolean,
  at: number | undefined,
): void {
  const { type, settings } = record;
  const { engines = [bus.engines[0].name], mediation, mediationEngines = engines } = settings;
  if (at !== undefined && type !== 'topicSpace') record.points = pointRecordsOf(bus, record);
  const enginesOf = (role: PointRecord['role']) =>
    (record.points ?? []).flatMap((point) =>
      point.role === role && isCurrent(point) ? point.engine : [],
    );
  const plan = (role: PointRecord['role'], wanted: string[]) => {
    // Strict order has one point. It stays where it is, if it may.
    const kept = enginesOf(role).find((engine) => wanted.includes(engine));
    planRole(record, role, isStrict ? (kept ? [kept] : wanted.slice(0, 1)) : wanted, at);
  };
  if (type !== 'topicSpace') plan(undefined, engines);
  // New messages must not overtake those on the mediation point, so it stays while any can come.
  const passesThrough = isStrict && settings.sendAllowed !== false;
  plan('mediation', mediation ? mediationEngines : passesThrough ? enginesOf('mediation') : []);
  if (!mediation) record.points = record.points?.map(({ stopped, ...point }) => point);
}

/** Closing starts a new point, so that what the old one has is still delivered, and what arrives while it is closed is not. */
export function setGate(
  record: DestinationRecord,
  point: PointRecord,
  closed: boolean,
  at: number,
) {
  if (closed === Boolean(point.closed)) return;
  if (!closed) {
    delete point.closed;
    return;
  }
  drain(record, [point], at);
  addPoint(record, { ...point, closed, from: at });
}
