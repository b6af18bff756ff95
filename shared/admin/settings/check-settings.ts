import { exportsOf } from '../../api/schemas/destination-settings.ts';
import type { QueueSettings } from '../../api/schemas/destinations.ts';
import { destinationTypes, hasSetting } from '../../api/settings/destination-types.ts';
import { queueDescriptors } from '../../api/settings/queue.ts';
import { isWildcard } from '../../api/values/name-patterns.ts';
import { isSystemName, REPLY_QUEUES } from '../../api/values/names.ts';
import { levelOf, reliabilities } from '../../api/values/reliability.ts';
import { relativeTo } from '../../api/values/routing-paths.ts';
import { parseTopicPattern, topicLevels } from '../../api/values/topic-syntax.ts';
import type { Broker } from '../../broker.ts';
import type { BusRecord } from '../../catalog/buses.ts';
import { findEngine } from '../../catalog/buses.ts';
import { type DestinationRecord, isAlias } from '../../catalog/destination-records.ts';
import { invalid, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { suggesting } from '../../validation/nearest.ts';
import { requireTarget } from './check-alias.ts';

export function checkName(name: string): void {
  if (name.startsWith(REPLY_QUEUES)) {
    throw invalid(
      `Names that start with "${REPLY_QUEUES}" are the broker's own, and go when they are idle.`,
    );
  }
  if (isSystemName(name)) {
    throw invalid(
      `Names that start with "_SYSTEM." are the broker's own: ${quoted(name)} is fixed.`,
    );
  }
  if (name.split('.').some(isWildcard)) {
    throw invalid(`${quoted(name)} is a pattern. To give settings to many names, make a policy.`);
  }
}

/** Refuses what does not apply to this type of destination. */
export function checkType(
  type: DestinationRecord['type'],
  settings: DestinationRecord['settings'],
): void {
  const { noun, holdsMessages } = destinationTypes[type] ?? {};
  // What a view shows as off may be sent back.
  const isWrong = ([name, value]: [string, unknown]) =>
    !hasSetting(type, name) &&
    (!holdsMessages || !(name in queueDescriptors) || (value && String(value) !== ''));
  const [wrong] = Object.entries(settings).find(isWrong) ?? [];
  if (wrong) throw invalid(`${wrong}: ${noun} does not have this setting.`);
}

/** Checks the engines and the mediation that settings name. */
export function checkPlacement(
  bus: BusRecord,
  settings: DestinationRecord['settings'],
  now: number,
) {
  for (const field of ['engines', 'mediationEngines'] as const) {
    for (const [index, name] of (settings[field] ?? []).entries()) {
      const engine = findEngine(bus, name);
      if (!engine || (engine.closedUntil ?? 0) > now) {
        const others = bus.engines.filter((other) => other !== engine).map((other) => other.name);
        throw invalid(
          suggesting(
            `${field}: The bus ${quoted(bus.name)} has no engine named ${quoted(name)}.`,
            name,
            others,
          ),
        );
      }
      if (settings[field]?.indexOf(name) !== index)
        throw invalid(`${field}: ${quoted(name)} is there twice.`);
    }
  }
  const { mediation, replyDestination, replyDestinationBus } = settings;
  if (mediation && !bus.mediations?.some(({ name }) => name === mediation)) {
    throw invalid(
      `mediation: The bus ${quoted(bus.name)} has no mediation named ${quoted(mediation)}.`,
    );
  }
  if (replyDestinationBus && !replyDestination)
    throw invalid('replyDestinationBus: Give replyDestination too.');
}

/** Checks the transports and channels that settings name. Those that they named before may have gone. */
export function checkConnections(
  bus: BusRecord,
  settings: DestinationRecord['settings'],
  before: DestinationRecord['settings'] = {},
): void {
  const namesIn = (one: typeof settings) => ({
    push: one.push ? [one.push.transport] : [],
    export: exportsOf(one),
    import: one.import ?? [],
    channel: [one, ...(one.topicPolicies ?? [])].flatMap(({ channel }) => channel ?? []),
  });
  const named = namesIn(settings);
  if (new Set(named.channel).size > limits.spaceChannels) {
    throw invalid(`channel: A topic space can feed at most ${limits.spaceChannels} channels.`);
  }
  if (settings.push?.propertyMode === 'inHandle' && settings.push.messageHandle === false)
    throw invalid('push: inHandle needs a message handle.');
  const known = namesIn(before);
  const outward = bus.transports?.filter((one) => one.settings.address);
  for (const [field, noun, usable] of [
    ['push', 'transport with an address', outward],
    ['export', 'transport with an address', outward],
    ['import', 'transport', bus.transports],
    ['channel', 'channel', bus.channels],
  ] as const) {
    const missing = named[field].find(
      (name) => !known[field].includes(name) && !usable?.some((part) => part.name === name),
    );
    if (missing)
      throw invalid(
        `${field}: The bus ${quoted(bus.name)} has no ${noun} named ${quoted(missing)}.`,
      );
  }
  for (const { topic } of settings.topicRoleCuts ?? [])
    if (topic) topicLevels(settings.topicSyntax ?? 'sib', topic);
  for (const { topic } of settings.topicPolicies ?? [])
    parseTopicPattern(settings.topicSyntax ?? 'sib', topic);
}

/** Checks the settings of a destination or a policy, and returns them as they are stored. */
export async function checkSettings<Settings extends Partial<QueueSettings>>(
  broker: Broker,
  bus: BusRecord,
  given: Settings,
  before: Settings | undefined,
  own?: Pick<DestinationRecord, 'name' | 'type'>,
): Promise<Settings> {
  const byDefault = own && isAlias(own) ? reliabilities[0] : 'ASSURED_PERSISTENT';
  const { reliability = byDefault, maxReliability } = given;
  if (maxReliability && levelOf(reliability) > levelOf(maxReliability)) {
    throw invalid(
      `reliability: ${reliability} is above maxReliability. Set it to ${maxReliability} or lower.`,
    );
  }
  if (!given.exceptionDestination) return given;
  const named = relativeTo(bus.name, given.exceptionDestination);
  const itsOwn = () => invalid('exceptionDestination: A destination cannot be its own.');
  if (named === own?.name) throw itsOwn();
  // One that was deleted since must not stand in the way of other changes.
  if (JSON.stringify(named) !== JSON.stringify(before?.exceptionDestination)) {
    const {
      name,
      record,
      bus: home,
    } = await requireTarget(broker, bus, named, 'exceptionDestination');
    if (record.type === 'topicSpace')
      throw invalid(`exceptionDestination: ${quoted(name)} is not a queue.`);
    if (record.name === own?.name && home.uuid === bus.uuid) throw itsOwn();
  }
  return { ...given, exceptionDestination: named };
}
