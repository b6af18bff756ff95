import type { DestinationView, QueueSettings } from '../api/schemas/destinations.ts';
import { bestOffer, type Offer } from '../api/settings/precedence.ts';
import {
  descriptorOf,
  type QueueSettingName,
  queueSettingsWhere,
  subscriptionInherits,
} from '../api/settings/queue.ts';
import { isSystemName } from '../api/values/names.ts';
import { levelOf } from '../api/values/reliability.ts';
import type { BusRecord, Engine } from './buses.ts';
import { defaultSettings, engineDependent } from './default-settings.ts';
import { type DestinationRecord, orderOf } from './destination-records.ts';
import { matchingPolicies } from './policies.ts';

export interface Effective extends Pick<DestinationView, 'sources' | 'overrides'> {
  settings: QueueSettings;
  /** Present if the destination has limits. It has had them, without a break, since this time. */
  limitedSince?: number;
  /** The same time, whether or not there are limits. */
  limitsChangedAt: number;
  /** On a topic space: whether it, or any of its topics, limits its subscriptions. */
  limitsSubscribers?: boolean;
}

const LIMITS = queueSettingsWhere((one) => one.needsCounters);

const hasLimits = (settings: Partial<QueueSettings>) => LIMITS.some((name) => settings[name]);

const limitsTopics = ({ topicPolicies = [] }: DestinationRecord['settings']) =>
  topicPolicies.some(hasLimits);

type Inherited = Pick<Effective, 'settings' | 'sources' | 'limitsChangedAt'>;

function fromPolicies(bus: BusRecord, engine: Engine, record: DestinationRecord): Inherited {
  const policies = isSystemName(record.name) ? [] : matchingPolicies(bus, record.name);
  const settings = defaultSettings(engine, record);
  const sources: Effective['sources'] = { blockedRetryTimeoutMs: 'engine' };
  for (const name of Object.keys(settings) as QueueSettingName[]) {
    const { precedence, isNotInherited } = descriptorOf(name);
    const offers = policies.flatMap(({ name: pattern, settings: offered }): Offer<unknown>[] => {
      const value = isNotInherited ? undefined : offered[name];
      // A queue that a pattern names as its exception destination may match that pattern itself.
      const isItself = name === 'exceptionDestination' && value === record.name;
      return value === undefined || isItself ? [] : [[value, `policy:${pattern}`]];
    });
    const own = record.settings[name];
    const best = bestOffer(precedence, offers, settings[name]);
    const yields = own === undefined || (best && own === precedence?.yields);
    const chosen: Offer<unknown> | undefined = yields ? best : [own, 'destination'];
    if (!chosen) continue;
    Object.assign(settings, { [name]: chosen[0] });
    sources[name] = chosen[1];
  }
  if (levelOf(settings.reliability) > levelOf(settings.maxReliability)) {
    settings.reliability = settings.maxReliability;
    sources.reliability = sources.maxReliability as string;
  }

  const limitsChangedAt = Math.max(0, ...[record, ...policies].map((s) => s.limitedSince ?? 0));
  return { settings, sources, limitsChangedAt };
}

function fromTopicSpace(space: Effective, engine: Engine, record: DestinationRecord): Inherited {
  const defaults = defaultSettings(engine, record);
  const settings = { ...space.settings, receiveExclusive: !record.settings.shared };
  const sources: Effective['sources'] = { receiveExclusive: 'shared' };
  // The subscription may be on another engine.
  for (const name of engineDependent) {
    const isDefault = (space.sources[name] ?? 'engine') === 'engine';
    if (isDefault) Object.assign(settings, { [name]: defaults[name] });
  }
  for (const name of subscriptionInherits) {
    const own = record.settings[name];
    const { isNotInherited } = descriptorOf(name);
    if (own !== undefined || isNotInherited)
      Object.assign(settings, { [name]: own ?? defaults[name] });
    const inherited = !isNotInherited && name in space.sources ? 'topicSpace' : undefined;
    const source = own === undefined ? inherited : 'subscription';
    if (source) sources[name] = source;
  }
  // A closed gate on the topic space wins. Those for senders have been passed at publication.
  settings.receiveAllowed &&= space.settings.receiveAllowed;
  Object.assign(settings, { sendAllowed: true, maxReliability: 'ASSURED_PERSISTENT' });
  return {
    settings,
    sources,
    limitsChangedAt: Math.max(space.limitsChangedAt, record.limitedSince ?? 0),
  };
}

export function effectiveSettings(
  bus: BusRecord,
  engine: Engine,
  record: DestinationRecord,
  space?: Effective,
): Effective {
  const inherited = space
    ? fromTopicSpace(space, engine, record)
    : fromPolicies(bus, engine, record);
  const { settings, sources, limitsChangedAt } = inherited;
  const overrides: Effective['overrides'] = [];
  // A topic space's order and limits are for each of its subscriptions, not for its outbox.
  if (record.type === 'topicSpace')
    return {
      ...inherited,
      settings: { ...settings, receiveExclusive: false },
      overrides,
      limitsSubscribers: hasLimits(settings) || limitsTopics(record.settings),
    };
  const order = orderOf(settings);
  if (order !== 'priority') {
    overrides.push(
      { setting: 'defaultPriority', effect: 'Priority is kept, but does not affect the order.' },
      { setting: 'engines', effect: 'The queue has one point.' },
    );
  }
  if (order === 'destination') {
    overrides.push({ setting: 'receiveExclusive', effect: 'Only one consumer may be attached.' });
    if (!settings.receiveExclusive) sources.receiveExclusive = 'maintainStrictMessageOrder';
    settings.receiveExclusive = true;
  }

  return {
    ...inherited,
    overrides,
    limitedSince: hasLimits(settings) || space?.limitsSubscribers ? limitsChangedAt : undefined,
  };
}

/**
 * The `limitedSince` of a destination or policy after an edit. It moves on whenever the edit may
 * have given limits to a destination that had none, so that the backlog is counted again.
 */
export function limitedSinceAfter(
  before: { settings: Partial<QueueSettings>; limitedSince?: number } | undefined,
  after: Partial<QueueSettings>,
  now: number,
): number | undefined {
  // A zero counts: clearing one lets a policy's limit through.
  const shape = (settings: DestinationRecord['settings'] = {}) =>
    LIMITS.map((name) => Math.sign(Number(settings[name] ?? -1))).join() + limitsTopics(settings);
  const since = before?.limitedSince;
  return shape(before?.settings) === shape(after) ? since : Math.max(now, (since ?? 0) + 1);
}
