import type { Item, Settings } from '../../api/definitions/items.ts';
import { fieldOf, isExporter, secretDigestOf, secretFieldOf } from '../../api/definitions/items.ts';
import { givenSettingsOf } from '../../api/definitions/normal-form.ts';
import { isSystemName, linkQueueName } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import type { BusRecord, Part } from '../../catalog/buses.ts';
import { requireBus } from '../../catalog/buses.ts';
import type { DestinationRecord } from '../../catalog/destination-records.ts';
import { destinationsOf, subscriptionsOf } from '../../catalog/destination-records.ts';
import { requireDestination, requireSpace } from '../../catalog/locate.ts';
import { retainedPartition } from '../../messaging/routing/retained.ts';
import { END } from '../../ports/store.ts';
import { readPage } from '../../records/pages.ts';
import { deliverableSlots } from '../../storage/chunk.ts';
import { readReady } from '../../storage/walk.ts';
import type { Paging } from '../../validation/paging.ts';

function concealed(item: Item): Item {
  const { [secretFieldOf[item.kind] ?? '']: secret, ...settings } = item.settings;
  return secret
    ? { ...item, settings, secretDigest: secretDigestOf(item.uuid, String(secret)) }
    : item;
}

function partsIn(record: BusRecord): Item[] {
  const { name: bus, uuid, settings } = record;
  const parts = (
    ['engine', 'policy', 'transport', 'channel', 'mediation', 'bridge'] as const
  ).flatMap((kind) =>
    ((record[fieldOf[kind]] ?? []) as Part<Settings>[]).map(({ name, uuid, settings }) => ({
      kind,
      bus,
      name,
      uuid,
      settings,
    })),
  );
  return [{ kind: 'bus', bus, name: bus, uuid, settings }, ...parts];
}

function itemOf(
  bus: string,
  { name, type, uuid, points = [], ...record }: DestinationRecord,
  topicSpace?: string,
): Item {
  if (type === 'subscription') {
    const isOwned =
      !record.isAdministered || record.isTakenOver || record.settings.durable === false;
    const item: Item = { kind: type, bus, topicSpace, name, uuid, settings: {}, isOwned };
    const cleared = Object.keys(givenSettingsOf(item)).map((setting) => [setting, null]);
    return { ...item, settings: { ...Object.fromEntries(cleared), ...record.settings } };
  }
  if (type === 'link') {
    const { maintainStrictMessageOrder, ...settings } = record.settings;
    return { kind: type, bus, name: name.slice(linkQueueName('').length), uuid, settings };
  }
  function closed(role?: 'mediation') {
    const engines = points.filter(
      (point) => point.closed && point.role === role && point.until === undefined,
    );
    return engines.length > 0 ? engines.map(({ engine }) => engine) : undefined;
  }
  const gates = { closedQueuePoints: closed(), closedMediationPoints: closed('mediation') };
  return { kind: 'destination', bus, name, uuid, settings: { type, ...record.settings, ...gates } };
}

const isDefined = ({ name, type, settings }: DestinationRecord) =>
  type === 'link' ||
  (type === 'subscription' && isExporter({ kind: type, name })) ||
  !(isSystemName(name) || settings.temporary);

/** One page of what has been configured on a bus or, with `topicSpace`, of that one's subscriptions. */
export async function listItems(
  broker: Broker,
  busName: string,
  { topicSpace, ...paging }: Paging & { topicSpace?: string },
) {
  const { value: bus } = await requireBus(broker, busName);
  const space =
    topicSpace && (await requireDestination(broker, { bus: busName, destination: topicSpace }));
  const pk = space ? subscriptionsOf(space.destination.uuid) : destinationsOf(bus);
  const { records, cursor } = await readPage(broker.catalog, pk, paging, isDefined);
  const items = [
    ...(space || paging.cursor ? [] : partsIn(bus)),
    ...records.map((record) => itemOf(busName, record, topicSpace)),
  ];
  return { items: items.map(concealed), cursor };
}

/** Counts one page of what a topic space has retained. */
export async function countRetained(
  broker: Broker,
  bus: string,
  { topicSpace, cursor = '' }: { topicSpace: string; cursor?: string },
) {
  const space = await requireSpace(broker, { bus, destination: topicSpace });
  const window = { from: cursor, to: END };
  const { chunks, next } = await readReady(broker, retainedPartition(space), window, 1000);
  const living = chunks.flatMap((chunk) => deliverableSlots(chunk, broker.clock.now()));
  return { count: living.length, cursor: next };
}
