import type { DestinationSettings } from '../../api/schemas/destination-settings.ts';
import { normalisePointLists } from '../../api/schemas/destination-settings.ts';
import { fixedDefaults } from '../../api/settings/destination-types.ts';
import { identityIn } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { DestinationRecord, OrderPeriod } from '../../catalog/destination-records.ts';
import { isAlias, newDestination, orderOf } from '../../catalog/destination-records.ts';
import { limitedSinceAfter } from '../../catalog/effective-settings.ts';
import type { Location } from '../../catalog/locate.ts';
import { picked } from '../../collections.ts';
import { BrokerError } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { stalenessMs } from '../../records/cache.ts';
import type { Edit } from '../../records/edits.ts';
import { applyEdit, checkUnchanged } from '../../records/edits.ts';
import { checkAlias } from './check-alias.ts';
import { checkLink } from './check-link.ts';
import { checkConnections, checkPlacement, checkSettings, checkType } from './check-settings.ts';
import { planPoints } from './plan-points.ts';
import { checkTerms } from './subscriptions.ts';

/** Who is asking, and so owns what is new; and the type and the uuid, if the request says them. */
export interface Identity extends Pick<DestinationRecord, 'owner' | 'isAdministered' | 'via'> {
  type?: DestinationRecord['type'] | null;
  uuid?: string | null;
  /** It also becomes the owner of what exists. */
  takesOver?: boolean;
}

const TARGET = ['target', 'targetBus'] as const;
const OWNERSHIP = ['owner', 'isAdministered', 'via'] as const;

function keepFixed(settings: DestinationSettings, { type, settings: before }: DestinationRecord) {
  const byDefault = fixedDefaults(type, before.temporary);
  for (const name of Object.keys(byDefault) as (keyof DestinationSettings)[]) {
    checkUnchanged(
      { [name]: settings[name]?.toString() },
      { [name]: String(before[name] ?? byDefault[name]) },
    );
    if (before[name] !== undefined) Object.assign(settings, { [name]: before[name] });
  }
}

async function checkedSettings(
  broker: Broker,
  { bus, space, key, read }: Location,
  type: DestinationRecord['type'],
  edit: Edit<DestinationSettings>,
): Promise<DestinationSettings> {
  const before = read?.value;
  const given = applyEdit(before?.settings, edit);
  checkType(type, given);
  const own = space ? undefined : { name: key.sk, type };
  const settings = await checkSettings(broker, bus, given, before?.settings, own);
  if (before) keepFixed(settings, before);
  if (type === 'topicSpace') {
    checkUnchanged(
      { engines: settings.engines?.join() },
      { engines: bus.engines.map(({ name }) => name).join() },
    );
    delete settings.engines;
  }
  normalisePointLists(key.sk, settings, before?.settings);
  checkPlacement(bus, settings, broker.clock.now());
  checkConnections(bus, settings, before?.settings);
  if (space) await checkTerms(broker, space, settings, before);
  if (type === 'link') await checkLink(broker, bus, key.sk, settings, before?.settings);
  return settings;
}

/** The record as an edit leaves it. */
export async function editedRecord(
  broker: Broker,
  location: Location,
  edit: Edit<DestinationSettings>,
  identity: Identity,
): Promise<DestinationRecord> {
  const { bus, space, key, read } = location;
  const before = read?.value;
  if (before) checkUnchanged({ type: identity.type, uuid: identity.uuid }, before);
  const type = space ? 'subscription' : (before?.type ?? identity.type ?? 'queue');
  const settings = await checkedSettings(broker, location, type, edit);
  const now = broker.clock.now();
  const changeover = before && now + stalenessMs(broker);
  const askedOrder = orderOf({ ...space?.settings, ...settings });
  // A topic space's order is its subscriptions'. Its outbox has none of its own.
  const order = type === 'topicSpace' ? 'priority' : askedOrder;
  const owned = space || settings.temporary ? picked(identity, OWNERSHIP) : {};
  const record: DestinationRecord = {
    ...(before ?? { ...newDestination(key.sk, settings, type, order), ...owned, createdAt: now }),
    ...(identity.takesOver && { ...owned, ...(!before?.isAdministered && { isTakenOver: true }) }),
    settings,
    limitedSince: limitedSinceAfter(before, settings, now),
  };
  if (before && TARGET.some((name) => settings[name] !== before.settings[name]))
    record.retargetedAt = now;
  // The groups of its token may have changed.
  if (identity.owner && identityIn(identity.owner) === identityIn(record.owner ?? ''))
    Object.assign(record, picked(identity, ['owner', 'via']));
  if (Buffer.byteLength(JSON.stringify(settings)) > limits.recordBytes) {
    throw new BrokerError(
      'TooLarge',
      `The settings of a destination take at most ${limits.recordBytes} bytes.`,
    );
  }
  const last = record.generations.at(-1) as OrderPeriod;
  if (last.order !== order) {
    record.generations = [
      ...record.generations,
      { number: last.number + 1, order, from: changeover ?? 0 },
    ];
  }
  if (isAlias(record)) await checkAlias(broker, bus, record, before?.settings);
  else planPoints(bus, record, askedOrder !== 'priority', changeover);
  return record;
}
