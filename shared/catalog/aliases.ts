import { aliasOverrides, queueSettingsWhere } from '../api/settings/queue.ts';
import { levelOf } from '../api/values/reliability.ts';
import type { Named } from '../api/values/routing-paths.ts';
import type { BusRecord } from './buses.ts';
import type { Destination, Point } from './destination.ts';
import type { DestinationRecord } from './destination-records.ts';

export const targetOf = ({ name, settings }: DestinationRecord, bus: BusRecord): Named => ({
  bus: settings.targetBus ?? bus.name,
  destination: settings.target ?? name,
});

/** The points that a list of names leaves. No list leaves all. */
export const onlyNamed = (points: Point[], names: string[] | undefined) =>
  names ? points.filter(({ name }) => names.includes(name)) : points;

const GATES = queueSettingsWhere((one) => one.isGate);

/** A destination as callers of the first alias see it. The first setting along the chain wins, but so does any closed gate. */
export function seenThrough(aliases: DestinationRecord[], destination: Destination): Destination {
  const [first] = aliases;
  if (!first) return destination;
  const settings = { ...destination.settings };
  let { points, mediationPoints } = destination;
  for (const { settings: own } of aliases.toReversed()) {
    const gates = GATES.map((gate) => [gate, settings[gate] && own[gate] !== false]);
    if (own.replyDestination !== undefined) settings.replyDestinationBus = '';
    for (const name of aliasOverrides) {
      if (own[name] !== undefined) Object.assign(settings, { [name]: own[name] });
    }
    Object.assign(settings, Object.fromEntries(gates));
    points = onlyNamed(points, own.queuePoints);
    mediationPoints = onlyNamed(mediationPoints, own.mediationPoints);
  }
  if (levelOf(settings.reliability) > levelOf(settings.maxReliability)) {
    settings.reliability = settings.maxReliability;
  }
  const name = destination.space ? destination.name : first.name;
  return { ...destination, name, secret: first.secret, settings, points, mediationPoints, aliases };
}
