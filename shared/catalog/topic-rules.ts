import type { QueueSettings, TopicPolicy } from '../api/schemas/destinations.ts';
import { namesOf, on } from '../api/settings/descriptor.ts';
import { bestOffer, type Offer } from '../api/settings/precedence.ts';
import { descriptorOf, queueDescriptors } from '../api/settings/queue.ts';
import { topicWildcards } from '../api/settings/topic-space.ts';
import {
  ONE_LEVEL,
  parseTopicPattern,
  type TopicSyntax,
  topicLevels,
} from '../api/values/topic-syntax.ts';
import { TopicTree } from '../api/values/topic-tree.ts';
import { limits } from '../limits.ts';
import { type Destination, resolveDestination } from './destination.ts';
import type { DestinationRecord } from './destination-records.ts';

/** What a topic space's `topicPolicies` come to for one topic. */
export interface TopicRules {
  settings: Partial<QueueSettings>;
  channel?: string;
  exports: string[];
}

const SET_BY_TOPIC = namesOf(on(queueDescriptors, 'topicPolicy'));

export const syntaxOf = ({ record }: Pick<Destination, 'record'>): TopicSyntax =>
  record.settings.topicSyntax ?? topicWildcards.topicSyntax.default;

function merge({ settings: own }: DestinationRecord, policies: TopicPolicy[]): TopicRules {
  const settings: TopicRules['settings'] = {};
  for (const name of SET_BY_TOPIC) {
    const { precedence, default: byDefault } = descriptorOf(name);
    const offers = policies.flatMap((policy): Offer<unknown>[] =>
      policy[name] === undefined ? [] : [[policy[name], policy.topic]],
    );
    const best = bestOffer(precedence, offers, byDefault);
    if (best) Object.assign(settings, { [name]: best[0] });
  }
  const channel = policies.find((policy) => policy.channel)?.channel ?? own.channel;
  return {
    settings,
    channel,
    exports: [own, ...policies].flatMap((source) => source.export ?? []),
  };
}

const matchers = new WeakMap<DestinationRecord, (levels: string[]) => TopicRules>();

/** The same policies always give the same object. */
function matcherFor(record: DestinationRecord) {
  const { topicPolicies = [] } = record.settings;
  const tree = new TopicTree<number>();
  for (const [index, { topic }] of topicPolicies.entries())
    tree.add(parseTopicPattern(syntaxOf({ record }), topic), index);
  const known = new Map<string, TopicRules>();
  return (levels: string[]) => {
    const indexes = tree.match(levels).sort((a, b) => a - b);
    const rules =
      known.get(indexes.join()) ??
      merge(
        record,
        indexes.map((index) => topicPolicies[index] as TopicPolicy),
      );
    known.set(indexes.join(), rules);
    return rules;
  };
}

function rulesAt({ record }: Destination, levels: string[]): TopicRules {
  const matcher = matchers.get(record) ?? matcherFor(record);
  matchers.set(record, matcher);
  return matcher(levels);
}

export const rulesFor = (space: Destination, topic: string | undefined) =>
  rulesAt(space, space.record.settings.topicPolicies ? topicLevels(syntaxOf(space), topic) : []);

/** Whether the policies for this topic cover all that the subscription matches. */
export function isAllUnder({ record, space }: Destination, topic: string | undefined): boolean {
  if (!space) return true;
  const pattern = parseTopicPattern(syntaxOf(space), record.settings.topic);
  // Each wildcard is tried with a level that no pattern names, at its narrowest and at its widest.
  const sample = (width: number) =>
    pattern.flatMap((part) =>
      typeof part === 'string' ? part : Array<string>(part === ONE_LEVEL ? 1 : width).fill('\0'),
    );
  return [0, limits.topicLevels].every(
    (width) => rulesAt(space, sample(width)) === rulesFor(space, topic),
  );
}

const variants = new WeakMap<Destination, Map<TopicRules, Destination>>();

/** The subscription as it is for one topic: its own settings win, then the topic's, then the topic space's. */
export function onTopic(subscription: Destination, topic: string | undefined): Destination {
  const { bus, record, space } = subscription;
  if (!space?.record.settings.topicPolicies) return subscription;
  const rules = rulesFor(space, topic);
  const known = variants.get(subscription) ?? new Map<TopicRules, Destination>();
  const variant =
    known.get(rules) ??
    resolveDestination(
      bus,
      { ...record, settings: { ...rules.settings, ...record.settings } },
      0,
      space,
    );
  variants.set(subscription, known.set(rules, variant));
  return variant;
}
