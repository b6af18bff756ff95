import {
  forbidden,
  lacksRole,
  requireRoleAt,
  requireTopicRole,
} from '../../access/require-role.ts';
import { type Rights, rightsOf } from '../../access/rights.ts';
import { isOwner, may, mayCreateTemporary } from '../../access/roles.ts';
import type { DestinationSettings } from '../../api/schemas/destination-settings.ts';
import { normalisePointLists } from '../../api/schemas/destination-settings.ts';
import { aliasTerms } from '../../api/settings/alias.ts';
import { valuesOf } from '../../api/settings/descriptor.ts';
import { topicAccess } from '../../api/settings/topic-space.ts';
import { type Caller, userOf } from '../../api/values/callers.ts';
import { soleTopicOf } from '../../api/values/topic-syntax.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import {
  type DestinationRecord,
  isAlias,
  newDestination,
} from '../../catalog/destination-records.ts';
import type { Location } from '../../catalog/locate.ts';
import { findNamed } from '../../catalog/open.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { differences, picked } from '../../collections.ts';
import { applyEdit, type Edit } from '../../records/edits.ts';
import {
  OF_A_DESTINATION,
  OF_A_SUBSCRIPTION,
  OF_THE_AUDIT,
  OF_THE_TOPIC_SPACE,
} from './delegated.ts';

// Who may change which setting. Some would otherwise be a way around a role.

const accessDefaults = valuesOf({ ...topicAccess, ...aliasTerms }, 'default');

/** Whether a setting takes less than the bus's administrator. The audit's has a rule of its own. */
const isDelegated = (name: string, list: string[]) =>
  OF_THE_AUDIT.includes(name) || list.includes(name);

/** Deleting a destination, and making it again, would clear them. */
export async function requireToDelete(
  broker: Broker,
  caller: Caller,
  { bus, record }: Destination,
): Promise<void> {
  const rights = await rightsOf(broker, caller, bus);
  const name = Object.keys(record.settings).find((one) => !isDelegated(one, OF_A_DESTINATION));
  if (name && !isAlias(record) && !rights.onBus('admin'))
    throw forbidden(rights, `the role admin on the bus to delete a destination that has ${name}`);
}

/** Whether the `owner` in a request makes its caller the owner of a subscription. Any other is the one that was shown. */
export function takesOver(rights: Rights, { space, read }: Location, owner?: string): boolean {
  if (!space || !read || owner !== rights.user || isOwner(rights, read.value)) return false;
  const { isAdministered } = read.value;
  if (isAdministered ? rights.onBus('admin') : may(rights, 'admin', space)) return true;
  if (owner === userOf(read.value.owner ?? '')) return false;
  const where = isAdministered ? 'on the bus' : 'for the topic space';
  throw forbidden(rights, `the role admin ${where} to change owner`);
}

/**
 * Checks a change before its settings are, so that their errors tell nothing to one who may not make it. Returns it
 * without the settings that the caller may not change, and has only sent back as they were shown.
 */
export async function permittedEdit(
  broker: Broker,
  caller: Caller,
  { bus, key, space, read, resolve }: Location,
  edit: Edit<DestinationSettings>,
  type: DestinationRecord['type'],
): Promise<Edit<DestinationSettings>> {
  const rights = await rightsOf(broker, caller, bus);
  const record = read?.value ?? newDestination(key.sk, {}, type);
  const settings = applyEdit(read?.value.settings, edit);
  if (record.type === 'alias') normalisePointLists(key.sk, settings, record.settings);
  const [before, after] = [resolve(record), resolve({ ...record, settings })];
  const values = (destination: Destination) => ({
    ...accessDefaults,
    ...destination.record.settings,
    ...destination.settings,
  });
  const changed = differences(values(before), values(after));
  const locked = new Set<string>();
  const refuseAny = (names: string[], need: string) => {
    for (const name of names) locked.add(name);
    const name = changed.find((one) => names.includes(one));
    if (name) throw forbidden(rights, `${need} to change ${name}`);
  };
  if (!rights.onBus('auditAdmin')) refuseAny(OF_THE_AUDIT, 'the role auditAdmin on the bus');
  // Stored, an inherited value would no longer follow what it is inherited from.
  const permitted = () => {
    const free = Object.entries(edit.settings).filter(([name]) => !locked.has(name));
    return {
      ...edit,
      settings: {
        ...Object.fromEntries(free),
        ...picked(record.settings, [...locked] as (keyof DestinationSettings)[]),
      },
    };
  };
  if (rights.onBus('admin')) return permitted();

  // Who may come this far with a subscription was settled when the request was authorized.
  if (!space && !read) {
    const isCreator = type === 'queue' && settings.temporary && mayCreateTemporary(rights, key.sk);
    if (!isCreator && !rights.onName('admin', key.sk))
      throw lacksRole(rights, 'admin', { destination: key.sk });
  } else if (!space && !may(rights, 'admin', before)) {
    refuseAny(
      changed.filter((name) => !OF_THE_AUDIT.includes(name)),
      'the role admin',
    );
  }
  const delegated = space ? OF_A_SUBSCRIPTION : OF_A_DESTINATION;
  const named = [...changed, ...Object.keys({ ...record.settings, ...edit.settings })];
  refuseAny(
    named.filter((name) => !isDelegated(name, delegated)),
    'the role admin on the bus',
  );
  if (space && !may(rights, 'admin', space)) {
    // What it gets is filtered by its owner's rights, which are not this caller's.
    const terms = read && !isOwner(rights, record) ? ['topic', 'selector'] : [];
    refuseAny([...OF_THE_TOPIC_SPACE, ...terms], 'the role admin for the topic space');
  }
  const { exceptionDestination, deliverTo, replyDestination, replyDestinationBus } =
    after.record.settings;
  const reached = {
    exceptionDestination,
    deliverTo,
    replyDestination: replyDestination && {
      bus: replyDestinationBus || bus.name,
      destination: replyDestination,
    },
  };
  for (const [name, target] of Object.entries(reached)) {
    if (target && changed.some((one) => one.startsWith(name)))
      await requireRoleAt(broker, caller, 'sender', bus, target);
  }
  const exceptions =
    changed.includes('exceptionDestination') &&
    exceptionDestination &&
    (await findNamed(broker, bus, exceptionDestination));
  // An exception move passes through neither.
  if (
    exceptions &&
    exceptions.mediationPoints.length + exceptions.settings.defaultForwardRoutingPath.length > 0
  ) {
    throw forbidden(
      rights,
      'the role admin on the bus to name an exception destination that has a mediation or a default path',
    );
  }
  // A path is followed with each sender's rights, which must not be borrowed.
  for (const hop of changed.includes('defaultForwardRoutingPath')
    ? after.settings.defaultForwardRoutingPath
    : []) {
    await requireRoleAt(broker, caller, 'sender', bus, hop);
  }
  if (space && (!read || changed.includes('topic'))) {
    const topic = soleTopicOf(syntaxOf(space), settings.topic);
    // With wildcards it is accepted, and gets only the topics that its owner may read.
    if (topic !== undefined) await requireTopicRole(broker, rights, 'receiver', space, [topic]);
  }
  return permitted();
}
