import type { DestinationView, QueueSettings } from '../api/schemas/destinations.ts';
import { subscriptionInherits } from '../api/settings/destination-types.ts';
import { isSystemName, systemQueueName } from '../api/values/names.ts';
import { levelOf, type Reliability } from '../api/values/reliability.ts';
import type { TraceLevel } from '../api/values/trace-levels.ts';
import { traceLevels } from '../api/values/trace-levels.ts';
import { MINUTE_MS } from '../limits.ts';
import type { BusRecord, Engine } from './buses.ts';
import { engineDefaults } from './buses.ts';
import { type DestinationRecord, orderOf } from './destination-records.ts';
import { matchingPolicies } from './policies.ts';

export interface Effective extends Pick<DestinationView, 'sources' | 'overrides'> {
  settings: QueueSettings;
  /** Present if the queue has limits. It has had them, without a break, since this time. */
  limitedSince?: number;
  /** The same time, whether or not there are limits. */
  limitsChangedAt: number;
  /** On a topic space: whether it, or any of its topics, limits its subscriptions. */
  limitsSubscribers?: boolean;
}

const defaultsOn = (engine: Engine): QueueSettings => ({
  description: '',
  defaultPriority: 0,
  reliability: 'ASSURED_PERSISTENT',
  maxReliability: 'ASSURED_PERSISTENT',
  overrideOfQOSByProducerAllowed: true,
  maxFailedDeliveries: 5,
  exceptionDestination: systemQueueName(engine),
  blockedRetryTimeoutMs:
    engine.settings.blockedRetryTimeoutMs ?? engineDefaults.blockedRetryTimeoutMs,
  persistRedeliveryCount: false,
  redeliveryDelayMs: 0,
  redeliveryBackoff: 1,
  sendAllowed: true,
  receiveAllowed: true,
  receiveExclusive: false,
  exclusivePolicy: 'reject',
  consumerTimeoutMs: 30_000,
  maxMessages: 0,
  maxBytes: 0,
  overflowPolicy: 'default',
  flowControlBytes: 0,
  expirationMs: 0,
  onExpiry: 'discard',
  propertyControl: 'COMPAT',
  secure: true,
  inheritDefaultRoles: true,
  trace: 'off',
  maintainStrictMessageOrder: false,
  orderScope: 'destination',
  indexCorrelationId: false,
  defaultForwardRoutingPath: [],
  replyDestination: '',
  replyDestinationBus: '',
});

/** Long enough for a requester to restart. */
const TEMPORARY = { indexCorrelationId: true, consumerTimeoutMs: 5 * MINUTE_MS };

/** What a link leaves out is gone for good, whereas a queue's control only changes what is shown. */
const LINK = { propertyControl: 'ALL' } as const;

type Name = keyof QueueSettings;
type Value = QueueSettings[Name];
type Offer = [value: Value, source: string];

const LIMITS = ['maxMessages', 'maxBytes', 'flowControlBytes'] as const;

/** In a policy, zero means that these are not set. */
const UNSET_AT_ZERO = new Set<Name>([...LIMITS, 'expirationMs', 'redeliveryDelayMs']);

/** Flags that a destination cannot switch off once a policy has switched them on. */
const STICKY = new Set<Name>(['receiveExclusive', 'persistRedeliveryCount', 'secure']);

/** Among policies, the lowest rank wins. Where ranks are equal, the longest pattern does. */
function rank(name: Name, value: Value, byDefault: Value): number {
  if (typeof value === 'number') return value;
  if (name === 'overflowPolicy') return value === 'rejectIncoming' ? 0 : 1;
  if (name === 'secure') return Number(!value);
  if (name === 'trace') return -traceLevels.indexOf(value as TraceLevel);
  if (name === 'maxReliability') return levelOf(value as Reliability);
  if (name === 'reliability') return -levelOf(value as Reliability);
  return Number(value === byDefault);
}

function choose(name: Name, own: Value | undefined, offers: Offer[], byDefault: Value) {
  const isUnset = (value: Value) =>
    (value === 0 && UNSET_AT_ZERO.has(name)) || (name === 'overflowPolicy' && value === 'default');
  const [best] = offers
    .filter(([value]) => !isUnset(value))
    .sort(([a], [b]) => rank(name, a, byDefault) - rank(name, b, byDefault));
  const yieldsToPolicy =
    own === 'default' ? name === 'overflowPolicy' : own === false && STICKY.has(name);
  return own === undefined || (yieldsToPolicy && best) ? best : ([own, 'destination'] as Offer);
}

const hasLimits = (settings: QueueSettings) => LIMITS.some((name) => settings[name] > 0);

const limitsTopics = ({ topicPolicies = [] }: DestinationRecord['settings']) =>
  topicPolicies.some((policy) => LIMITS.some((name) => policy[name]));

type Inherited = Pick<Effective, 'settings' | 'sources' | 'limitsChangedAt'>;

function fromPolicies(bus: BusRecord, engine: Engine, record: DestinationRecord): Inherited {
  const policies = isSystemName(record.name) ? [] : matchingPolicies(bus, record.name);
  const settings = {
    ...defaultsOn(engine),
    ...(record.settings.temporary && TEMPORARY),
    ...(record.type === 'link' && LINK),
  };
  const sources: Effective['sources'] = { blockedRetryTimeoutMs: 'engine' };
  for (const name of Object.keys(settings) as Name[]) {
    const offers = policies.flatMap(({ name: pattern, settings: offered }): Offer[] => {
      const value = name === 'description' ? undefined : offered[name];
      // A queue that a pattern names as its exception destination may match that pattern itself.
      const isItself = name === 'exceptionDestination' && value === record.name;
      return value === undefined || isItself ? [] : [[value, `policy:${pattern}`]];
    });
    const chosen = choose(name, record.settings[name], offers, settings[name]);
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
  const settings = {
    ...space.settings,
    description: '',
    receiveExclusive: !record.settings.shared,
  };
  const sources: Effective['sources'] = { receiveExclusive: 'shared' };
  // The subscription may be on another engine.
  for (const name of ['exceptionDestination', 'blockedRetryTimeoutMs'] as const) {
    const isDefault = (space.sources[name] ?? 'engine') === 'engine';
    if (isDefault) Object.assign(settings, { [name]: defaultsOn(engine)[name] });
  }
  for (const name of subscriptionInherits) {
    const own = record.settings[name];
    if (own !== undefined) Object.assign(settings, { [name]: own });
    const inherited = name !== 'description' && name in space.sources ? 'topicSpace' : undefined;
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
 * have given limits to a queue that had none, so that the backlog is counted again.
 */
export function limitedSinceAfter(
  before: { settings: Partial<QueueSettings>; limitedSince?: number } | undefined,
  after: Partial<QueueSettings>,
  now: number,
): number | undefined {
  // A zero counts: clearing one lets a policy's limit through.
  const shape = (settings: DestinationRecord['settings'] = {}) =>
    LIMITS.map((name) => Math.sign(settings[name] ?? -1)).join() + limitsTopics(settings);
  const since = before?.limitedSince;
  return shape(before?.settings) === shape(after) ? since : Math.max(now, (since ?? 0) + 1);
}
