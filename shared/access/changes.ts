import type { Broker } from '../broker.ts';
import type { Edit } from '../configuration/edits.ts';
import { applyEdit, differences } from '../configuration/edits.ts';
import type { DestinationRecord } from '../destinations/catalog.ts';
import { newDestination } from '../destinations/catalog.ts';
import type { Settings } from '../destinations/edit-record.ts';
import type { Location } from '../destinations/locate.ts';
import type { Queue } from '../destinations/queue.ts';
import { accessDefaults } from '../destinations/schemas.ts';
import { parseTopicPattern, separatorOf } from '../topics/syntax.ts';
import { syntaxOf } from '../topics/topic-rules.ts';
import type { Caller } from './callers.ts';
import { demandAt, demandTopics, forbidden, lacksRole } from './demands.ts';
import { type Rights, rightsOf } from './rights.ts';
import { may } from './roles.ts';

// Who may change which setting. Some would otherwise be a way around a role.

/** These reach outside the destination, or decide who may use it. */
const OF_THE_BUS = [
  'push',
  'export',
  'import',
  'channel',
  'topicPolicies',
  'mediation',
  'mediationEngines',
  'contextProperties',
  'target',
  'targetBus',
  'queuePoints',
  'mediationPoints',
  'delegateAuthorizationCheckToTarget',
  'secure',
  'inheritDefaultRoles',
  'topicAccessCheckRequired',
  'topicRoleCuts',
  'trace',
];

/** With these a subscriber could hold up the publishers, or escape its limits. */
const OF_THE_SPACE = ['maxMessages', 'maxBytes', 'overflowPolicy', 'flowControlBytes'];

export function mayCreateTemporary(rights: Rights, name: string): boolean {
  return rights.onName('creator', name, { defaults: name.startsWith('_Q.') });
}

/** Checks a change before its settings are, so that their errors tell nothing to one who may not make it. */
export async function demandToChange(
  broker: Broker,
  caller: Caller,
  { bus, key, space, read, resolve }: Location,
  edit: Edit<Settings>,
  type: DestinationRecord['type'],
): Promise<void> {
  const rights = await rightsOf(broker, caller, bus);
  const record = read?.value ?? newDestination(key.sk, {}, type);
  const settings = applyEdit(read?.value.settings, edit);
  const [before, after] = [resolve(record), resolve({ ...record, settings })];
  const values = (queue: Queue) => ({
    ...accessDefaults,
    ...queue.record.settings,
    ...queue.settings,
  });
  const changed = differences(values(before), values(after));
  const refuseAny = (names: string[], need: string) => {
    const name = changed.find((one) => names.includes(one));
    if (name) throw forbidden(rights, `${need} to change ${name}`);
  };
  if (!rights.onBus('auditAdmin')) refuseAny(['auditAllowed'], 'the role auditAdmin on the bus');
  if (rights.onBus('admin')) return;

  // Who may come this far with a subscription has been settled at the door.
  if (!space && !read) {
    const isCreator = type === 'queue' && settings.temporary && mayCreateTemporary(rights, key.sk);
    if (!isCreator && !rights.onName('admin', key.sk))
      throw lacksRole(rights, 'admin', { destination: key.sk });
  } else if (!space && !may(rights, 'admin', before)) {
    refuseAny(
      changed.filter((name) => name !== 'auditAllowed'),
      'the role admin',
    );
  }
  refuseAny(OF_THE_BUS, 'the role admin on the bus');
  if (space && !may(rights, 'admin', space))
    refuseAny(OF_THE_SPACE, 'the role admin for the topic space');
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
      await demandAt(broker, caller, 'sender', bus, target);
  }
  // A path is followed with each sender's rights, which must not be borrowed.
  for (const hop of changed.includes('defaultForwardRoutingPath')
    ? after.settings.defaultForwardRoutingPath
    : []) {
    await demandAt(broker, caller, 'sender', bus, hop);
  }
  if (space && (!read || changed.includes('topic'))) {
    const pattern = parseTopicPattern(syntaxOf(space), settings.topic);
    // With wildcards it is accepted, and gets only the topics that its owner may read.
    if (pattern.every((level) => typeof level === 'string')) {
      await demandTopics(broker, rights, 'receiver', space, [
        pattern.join(separatorOf(syntaxOf(space))),
      ]);
    }
  }
}
