import { SCOPES } from '../../api/schemas/destination-settings.ts';
import type { Named } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import { targetOf } from '../../catalog/aliases.ts';
import type { BusRecord } from '../../catalog/buses.ts';
import { openBus } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import type { DestinationRecord } from '../../catalog/destination-records.ts';
import { remoteBusOf } from '../../catalog/links.ts';
import { explainDeadEnd, follow } from '../../catalog/open.ts';
import { invalid, quoted } from '../../errors.ts';
import { suggesting } from '../../validation/nearest.ts';

/**
 * What a name leads to, following links within this deployment. On a remote bus nothing can be
 * checked, so there it is the link.
 */
export async function requireTarget(
  broker: Broker,
  bus: BusRecord,
  named: Named,
  field: string,
  aliases: DestinationRecord[] = [],
): Promise<Destination> {
  const passed = new Set(aliases.map(({ uuid }) => uuid));
  let found = await follow(broker, bus, named, aliases);
  for (let home = bus; ; ) {
    if ('missing' in found) {
      // The other names on another bus are not this one's administrator's to see.
      if (home !== bus && found.missing !== 'end')
        throw invalid(`${field}: The other bus has no destination of that name.`);
      const error = await explainDeadEnd(broker, home, found, aliases.length);
      throw error.prefixed(`${field}: `, 'InvalidRequest');
    }
    if (found.record.type === 'link' && !found.foreign) throw invalid(`${field}: That is a link.`);
    if (!found.foreign || found.record.settings.address) return found;
    const { destination } = found.foreign;
    home = await openBus(broker, remoteBusOf(found));
    found = await follow(broker, home, destination);
    for (const { uuid, name } of found.aliases ?? []) {
      if (passed.has(uuid)) found = { missing: 'end', name, aliases: [] };
      passed.add(uuid);
    }
  }
}

export async function checkAlias(
  broker: Broker,
  bus: BusRecord,
  alias: DestinationRecord,
  before: DestinationRecord['settings'] = {},
): Promise<void> {
  const { type, settings } = alias;
  if (type === 'alias' && !settings.target) throw invalid('target: An alias needs one.');
  if (type === 'foreign' && (settings.targetBus ?? bus.name) === bus.name) {
    throw invalid('targetBus: Expected the name of a link to another bus.');
  }
  // A target that was deleted since must not stand in the way of other changes.
  const terms = ['target', 'targetBus', 'queuePoints', 'mediationPoints'] as const;
  if (terms.every((name) => String(settings[name]) === String(before[name]))) return;
  const field = type === 'foreign' ? 'targetBus' : 'target';
  const target = await requireTarget(broker, bus, targetOf(alias, bus), field, [alias]);
  for (const [list, , kind] of SCOPES) {
    if (!settings[list]) continue;
    if (target.record.type !== 'queue' || target.bus.uuid !== bus.uuid) {
      throw invalid(`${list}: Only an alias of a queue on the same bus can have this.`);
    }
    const names = target[kind].flatMap(({ name, until }) => (until === undefined ? name : []));
    const unknown = settings[list].find((name) => !names.includes(name));
    if (unknown) {
      const all = target.point.destination[kind].map(({ name }) => name);
      throw invalid(
        suggesting(
          `${list}: The target has no point named ${quoted(unknown)}.`,
          unknown,
          all,
          'Write NAME@ENGINE.',
        ),
      );
    }
  }
}
