import { rightsOf } from '../../access/rights.ts';
import { mayUse } from '../../access/roles.ts';
import type { SubscriptionView } from '../../api/schemas/destinations.ts';
import { namesOf, valuesOf } from '../../api/settings/descriptor.ts';
import { lastly } from '../../api/settings/field-order.ts';
import { subscriptionInherits } from '../../api/settings/queue.ts';
import { subscriptionTerms } from '../../api/settings/subscription.ts';
import { type Caller, userOf } from '../../api/values/callers.ts';
import { parseTopicPattern } from '../../api/values/topic-syntax.ts';
import type { Broker } from '../../broker.ts';
import { seenThrough } from '../../catalog/aliases.ts';
import { type Address, type Destination, resolveSubscription } from '../../catalog/destination.ts';
import { type DestinationRecord, subscriptionsOf } from '../../catalog/destination-records.ts';
import { requireSpace } from '../../catalog/locate.ts';
import { findNamed, openDestination } from '../../catalog/open.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { picked } from '../../collections.ts';
import { invalid, quoted } from '../../errors.ts';
import { compileFilter } from '../../messaging/messages/filter.ts';
import { etagOf, type Versioned } from '../../records/edits.ts';
import { readPage } from '../../records/pages.ts';
import type { Paging } from '../../validation/paging.ts';

const TERMS = namesOf(
  lastly(subscriptionTerms, [
    'noLocal',
    'publishProperties',
    'consumer',
    'deliverTo',
    'push',
    'engines',
  ]),
);

/** A view has every term, so that the audit trail shows as null those that are not set. */
const UNSET: object = Object.fromEntries(TERMS.map((name) => [name, undefined]));

export function versionedSubscription(destination: Destination): Versioned<SubscriptionView> {
  const { uuid, record, settings, sources, overrides } = destination;
  const terms = {
    ...UNSET,
    ...valuesOf(subscriptionTerms, 'default'),
    ...record.settings,
    engines: [destination.point.engine.name],
  };
  const view = {
    name: record.name,
    uuid,
    owner: userOf(record.owner ?? ''),
    ...picked(terms, TERMS),
    ...picked(settings, subscriptionInherits),
    sources: picked(sources, subscriptionInherits),
    overrides,
  };
  return { view: view as SubscriptionView, etag: etagOf(uuid, record.settings) };
}

export async function listSubscriptions(
  broker: Broker,
  caller: Caller,
  address: Address,
  paging: Paging,
) {
  const space = await requireSpace(broker, address);
  const rights = await rightsOf(broker, caller, space.bus);
  const { aliases = [] } = await openDestination(broker, address);
  const isShown = (record: DestinationRecord) =>
    mayUse(rights, seenThrough(aliases, resolveSubscription(space, record, 0)));
  const page = await readPage(broker.catalog, subscriptionsOf(space.uuid), paging, isShown);
  const view = (record: DestinationRecord) =>
    versionedSubscription(resolveSubscription(space, record, 0)).view;
  return { subscriptions: page.records.map(view), cursor: page.cursor };
}

/** Checks what only a subscription has. */
export async function checkTerms(
  broker: Broker,
  space: Destination,
  { topic, selector, noLocal, consumer, deliverTo, durable, push }: DestinationRecord['settings'],
  before: DestinationRecord | undefined,
): Promise<void> {
  parseTopicPattern(syntaxOf(space), topic);
  compileFilter({ selector });
  if (noLocal && consumer === undefined) {
    throw invalid(
      'consumer: noLocal needs the id that this subscriber publishes under, as `producer`.',
    );
  }
  if (!deliverTo) return;
  if (push)
    throw invalid(
      'push: A subscription with deliverTo keeps nothing to push. Set it on that queue.',
    );
  if (durable === false)
    throw invalid('durable: A subscription with deliverTo has no consumer to outlive.');
  if (deliverTo === before?.settings.deliverTo) return;
  const target = await findNamed(broker, space.bus, deliverTo);
  if (!target || target.record.type === 'topicSpace') {
    throw invalid(
      `deliverTo: The bus ${quoted(space.bus.name)} has no queue named ${quoted(deliverTo)}.`,
    );
  }
}
