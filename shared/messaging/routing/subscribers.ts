import { LRUCache } from 'lru-cache';
import { isPattern, parseTopicPattern } from '../../api/values/topic-syntax.ts';
import { TopicTree } from '../../api/values/topic-tree.ts';
import { type Broker, remembered } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import {
  type DestinationRecord,
  newDestination,
  recordsIn,
  subscriptionsOf,
} from '../../catalog/destination-records.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { SECOND_MS } from '../../limits.ts';
import type { Key, Write } from '../../ports/store.ts';
import { cached } from '../../records/cache.ts';
import { documentItem, readDocument } from '../../records/documents.ts';
import { publisherOf } from '../../storage/message.ts';
import { compileFilter, EVERYTHING, type Filter } from '../messages/filter.ts';

// A handler keeps the subscriptions of a topic space in a tree, and each second reads only a marker
// that every change to them replaces.

/** A scan may miss the newest write of a commit, so a tree built this soon after one is not kept. */
const SETTLING_MS = 3 * SECOND_MS;

export interface Subscriber {
  record: DestinationRecord;
  filter?: Filter;
  /** Under `noLocal`, the publisher whose publications it does not get. */
  ignores?: string;
}

export interface Subscribers {
  tree: TopicTree<Subscriber>;
  /** Whether any has a limit of its own. */
  haveLimits: boolean;
}

export const markerKey = (spaceUuid: string): Key => ({ pk: `subscribers#${spaceUuid}`, sk: '-' });

/** Commits with every change to a subscription. */
export const markerWrite = ({ clock }: Broker, space: Destination): Write => ({
  put: documentItem(markerKey(space.uuid), clock.now()),
});

export const subscriptionRecords = (broker: Broker, spaceUuid: string, after?: string) =>
  recordsIn(broker, subscriptionsOf(spaceUuid), after);

/** Compiling the selectors of a whole topic space at once would hold up other requests. */
function compiledWhenNeeded(selector: string): Filter {
  let filter: Filter | undefined;
  return {
    matches(message) {
      filter ??= compileFilter({ selector }) ?? EVERYTHING;
      return filter.matches(message);
    },
  };
}

export function subscribersFrom(space: Destination, records: DestinationRecord[]): Subscribers {
  const subscribers = { tree: new TopicTree<Subscriber>(), haveLimits: false };
  for (const record of records) {
    const {
      topic,
      selector,
      noLocal,
      consumer = '',
      maxMessages,
      maxBytes,
      flowControlBytes,
    } = record.settings;
    const ignores = noLocal ? publisherOf(record.owner ?? '', consumer) : undefined;
    subscribers.tree.add(parseTopicPattern(syntaxOf(space), topic), {
      record,
      filter: selector ? compiledWhenNeeded(selector) : undefined,
      ignores,
    });
    subscribers.haveLimits ||= Boolean(maxMessages || maxBytes || flowControlBytes);
  }
  return subscribers;
}

const trees = remembered(
  () => new LRUCache<string, { stamp: string; subscribers: Subscribers }>({ max: 200 }),
);

export function subscribersOf(broker: Broker, space: Destination): Promise<Subscribers> {
  return cached(broker, `subscribers/${space.uuid}`, async () => {
    const startedAt = broker.clock.now();
    const { stamp = '', value: changedAt = 0 } =
      (await readDocument<number>(broker.catalog, markerKey(space.uuid))) ?? {};
    const known = trees(broker).get(space.uuid);
    if (known?.stamp === stamp) return known.subscribers;
    const records: DestinationRecord[] = [];
    for await (const record of subscriptionRecords(broker, space.uuid)) records.push(record);
    const subscribers = subscribersFrom(space, records);
    if (startedAt > changedAt + SETTLING_MS) trees(broker).set(space.uuid, { stamp, subscribers });
    return subscribers;
  });
}

const bridgeTrees = new WeakMap<Destination, Subscribers>();

/** A bridge from a topic space acts as a subscription with `deliverTo`, which is never stored. */
export function bridgesFrom(space: Destination): Subscribers {
  const known = bridgeTrees.get(space);
  if (known) return known;
  const records = (space.bus.bridges ?? [])
    // The name may have passed to a topic space with another syntax, in which the pattern matches nothing.
    .filter(
      ({ settings }) =>
        settings.source === space.name && isPattern(syntaxOf(space), settings.topic),
    )
    .map(({ uuid, settings: { topic, selector, target, targetTopic } }): DestinationRecord => {
      const settings = {
        topic,
        selector,
        deliverTo: target,
        bridge: { topic: targetTopic },
        expirationMs: 0,
        publishProperties: 'NONE' as const,
      };
      return { ...newDestination(`_SYSTEM.bridge.${uuid}`, settings, 'subscription'), uuid };
    });
  const bridges = subscribersFrom(space, records);
  bridgeTrees.set(space, bridges);
  return bridges;
}
