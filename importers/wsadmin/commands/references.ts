import { DEFAULT_ENGINE, systemQueueName } from '../../../shared/api/values/names.ts';
import { quoted } from '../../../shared/errors.ts';
import { limits } from '../../../shared/limits.ts';
import { Refusal } from '../script/values.ts';
import type { Call, Outcome } from './call.ts';
import type { Cell, Located } from './cell.ts';
import { standsForAnother, typeOf } from './cell.ts';

// The broker's checks on what settings name, made here so that a fault is a finding with its line.

export const SYSTEM_QUEUE = systemQueueName({ name: '' });

/** Where a name leads, through aliases and links. Undefined on a remote bus, or for a system queue. */
export function finalTarget(call: Call, cell: Cell, start: Located): Located | undefined {
  let at = start;
  for (let hops = 0; standsForAnother(at.destination); hops++) {
    if (hops === limits.hops) throw new Refusal('The aliases form a loop, or too long a chain.');
    const [target, targetBus] = [
      at.destination.target ?? at.name,
      at.destination.targetBus ?? at.bus,
    ];
    const bus = targetBus === at.bus ? at.bus : cell.requireLink(call, at.bus, targetBus);
    if (bus === undefined) return undefined;
    if (cell.engines(bus).some((name) => SYSTEM_QUEUE + name === target)) return undefined;
    at = cell.require(call, bus, target, 'queue');
  }
  return at;
}

/** Checks after the last file, unless the destination has gone by then. `undo` takes back what is refused. */
export function checkReference(
  call: Call,
  cell: Cell,
  own: Located,
  parameter: string,
  { check, undo }: { check(): Outcome; undo(): void },
): undefined {
  cell.checkLater(call, parameter, () => {
    if (cell.find(own.bus, own.name) !== own.destination) return undefined;
    try {
      return check();
    } catch (error) {
      undo();
      throw error;
    }
  });
}

export function checkExceptionDestination(call: Call, cell: Cell, own: Located, name: string) {
  const end = finalTarget(call, cell, cell.require(call, own.bus, name, 'queue'));
  if (end?.destination === own.destination)
    throw new Refusal('A destination cannot be its own exception destination.');
  if (end && typeOf(end.destination) !== 'queue')
    throw new Refusal(`${quoted(name)} is not a queue.`);
  return undefined;
}

export function checkPoints(
  call: Call,
  cell: Cell,
  alias: Located,
  list: 'queuePoints' | 'mediationPoints',
) {
  const points = alias.destination[list] ?? [];
  const end = points.length > 0 ? finalTarget(call, cell, alias) : undefined;
  for (const point of points) {
    if (end?.bus !== alias.bus || typeOf(end.destination) !== 'queue')
      throw new Refusal('Only an alias of a queue on the same bus can have this.');
    const { bus, name, destination: queue } = end;
    if (list === 'mediationPoints' && !queue.mediation)
      throw new Refusal(`${quoted(name)} is not mediated.`);
    if (!point.startsWith(`${name}@`))
      throw new Refusal(`${quoted(point)} is not a point of ${quoted(name)}. Write NAME@ENGINE.`);
    const engine = point.slice(name.length + 1);
    const [first = DEFAULT_ENGINE] = queue.engines ?? [];
    const isOrdered = list === 'queuePoints' && queue.maintainStrictMessageOrder;
    // A live queue may have settled on another engine, which only the broker knows.
    if (isOrdered && engine !== first && !cell.session.isLive)
      throw new Refusal(
        `Under strict order, ${quoted(name)} has a point only on ${quoted(first)}.`,
      );
    const field =
      list === 'mediationPoints' && queue.mediationEngines ? 'mediationEngines' : 'engines';
    if ((queue[field] ?? [DEFAULT_ENGINE]).includes(engine)) continue;
    cell.missing(call, `point ${quoted(point)}`);
    cell.addEngine(bus, engine);
    queue[field] = [...(queue[field] ?? [DEFAULT_ENGINE]), engine];
  }
  return undefined;
}
