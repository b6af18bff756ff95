import { rightsOf } from '../../access/rights.ts';
import { may, mayUse } from '../../access/roles.ts';
import type { AliasView, DestinationView } from '../../api/schemas/destinations.ts';
import { aliasTerms } from '../../api/settings/alias.ts';
import { connections } from '../../api/settings/connections.ts';
import { namesOf, valuesOf } from '../../api/settings/descriptor.ts';
import { lastly } from '../../api/settings/field-order.ts';
import { placement } from '../../api/settings/placement.ts';
import { aliasOverrides } from '../../api/settings/queue.ts';
import { topicAccess } from '../../api/settings/topic-space.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { requireBus } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import { resolveDestination } from '../../catalog/destination.ts';
import type { DestinationRecord } from '../../catalog/destination-records.ts';
import { destinationsOf, isAlias } from '../../catalog/destination-records.ts';
import { findNamed } from '../../catalog/open.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { picked } from '../../collections.ts';
import type { Versioned } from '../../records/edits.ts';
import { etagOf } from '../../records/edits.ts';
import { readPage } from '../../records/pages.ts';
import type { Paging } from '../../validation/paging.ts';

const SHOWN_IF_SET = namesOf({
  ...lastly(connections, ['channel', 'topicPolicies']),
  ...placement,
});

function destinationView(destination: Destination): DestinationView {
  const { name, uuid, bus, record, settings, sources, overrides } = destination;
  const { type, settings: own } = record;
  const isSpace = type === 'topicSpace';
  const engines = isSpace ? bus.engines.map((engine) => engine.name) : own.engines;
  return {
    name,
    type: type as DestinationView['type'],
    uuid,
    engines: engines ?? [destination.point.engine.name],
    topicSyntax: isSpace ? syntaxOf(destination) : undefined,
    ...settings,
    ...(isSpace && { ...valuesOf(topicAccess, 'default'), ...picked(own, namesOf(topicAccess)) }),
    ...picked(own, SHOWN_IF_SET),
    sources,
    overrides,
  };
}

function aliasView({ name, type, uuid, settings }: DestinationRecord): AliasView {
  const { queuePoints = [], mediationPoints = [] } = settings;
  const scope = {
    queuePoints,
    useAllQueuePoints: queuePoints.length === 0,
    mediationPoints,
    useAllMediationPoints: mediationPoints.length === 0,
    delegateAuthorizationCheckToTarget:
      settings.delegateAuthorizationCheckToTarget ??
      aliasTerms.delegateAuthorizationCheckToTarget.default,
  };
  return {
    name,
    type: type as AliasView['type'],
    uuid,
    description: '',
    ...settings,
    ...(type === 'alias' && scope),
  };
}

const viewOf = (destination: Destination) =>
  isAlias(destination.record) ? aliasView(destination.record) : destinationView(destination);

export async function versionedDestination(
  broker: Broker,
  destination: Destination,
): Promise<Versioned<DestinationView | AliasView>> {
  const { bus, uuid, record } = destination;
  const target = isAlias(record) ? await findNamed(broker, bus, record.name) : undefined;
  const effective = target && picked(target.settings, aliasOverrides);
  return {
    view: { ...viewOf(destination), ...(effective && { effective }) },
    etag: etagOf(uuid, record.settings),
  };
}

/** Only those on which the caller has some role. */
export async function listDestinations(
  broker: Broker,
  caller: Caller,
  busName: string,
  paging: Paging,
) {
  const { value: bus } = await requireBus(broker, busName);
  const rights = await rightsOf(broker, caller, bus);
  async function isShown(record: DestinationRecord): Promise<boolean> {
    if (rights.onBus('admin')) return true;
    const own = resolveDestination(bus, record, 0);
    const target = isAlias(record) ? await findNamed(broker, bus, record.name) : own;
    return may(rights, 'admin', own) || mayUse(rights, target ?? own);
  }
  const page = await readPage(broker.catalog, destinationsOf(bus), paging, isShown);
  const destinations = page.records.map((record) => viewOf(resolveDestination(bus, record, 0)));
  return { destinations, cursor: page.cursor };
}
