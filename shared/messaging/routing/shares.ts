import { topicLevels } from '../../api/values/topic-syntax.ts';
import { EXPORT_PREFIX, IMPORTED } from '../../api/values/transport-names.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { rulesFor, syntaxOf } from '../../catalog/topic-rules.ts';
import { filterInSteps, paced } from '../../ports/pace.ts';
import { arrivalOf, type StoredMessage } from '../../storage/message.ts';
import type { Subscriber, Subscribers } from './subscribers.ts';

// Which subscriptions get which publications: by topic for all at once, and by the rest for one at a time.

/** A subscription, with those of the publications' topics that its pattern matches. */
export interface Candidate extends Subscriber {
  topics: Set<string | undefined>;
}

export type Publication = StoredMessage & {
  /** It asks to be retained, but its topic has retained a newer one. */
  isSuperseded?: boolean;
};

/** In order of name. */
export async function candidatesFor(
  broker: Broker,
  space: Destination,
  all: Subscribers[],
  publications: Publication[],
): Promise<Candidate[]> {
  const candidates = new Map<Subscriber, Candidate>();
  for (const topic of new Set(publications.map(({ content }) => content.topic))) {
    if (candidates.size > 0) await broker.giveWay?.();
    const levels = topicLevels(syntaxOf(space), topic);
    for (const subscriber of all.flatMap(({ tree }) => tree.match(levels))) {
      const { record, filter, ignores } = subscriber;
      if (!candidates.get(subscriber)?.topics.add(topic))
        candidates.set(subscriber, { record, filter, ignores, topics: new Set([topic]) });
    }
  }
  return [...candidates.values()].sort((a, b) => (a.record.name < b.record.name ? -1 : 1));
}

export const isRetained = ({ content, isSuperseded }: Publication) =>
  Boolean(content.retain) && !isSuperseded;

function wants(space: Destination, candidate: Candidate, publication: Publication): boolean {
  const { record, filter, ignores, topics } = candidate;
  const { content, publisher } = publication;
  if (!topics.has(content.topic)) return false;
  // A retained one is due to a new subscription in any case.
  if (arrivalOf(publication) < (record.createdAt ?? 0) && !isRetained(publication)) return false;
  // Bridges do not chain, so they alone cannot form a loop.
  if (ignores === publisher || (record.settings.bridge && content.bridged)) return false;
  if (record.name.startsWith(EXPORT_PREFIX)) {
    const isExported = rulesFor(space, content.topic).exports.includes(
      record.name.slice(EXPORT_PREFIX.length),
    );
    if (!isExported || content.properties?.[IMPORTED]) return false;
  }
  return filter?.matches(publication) ?? true;
}

export const shareOf = <T extends Publication>(
  broker: Broker,
  space: Destination,
  candidate: Candidate,
  publications: T[],
) =>
  paced(
    broker,
    filterInSteps(publications, (publication) => wants(space, candidate, publication)),
  );
