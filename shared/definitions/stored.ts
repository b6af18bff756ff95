import type { Broker } from '../broker.ts';
import type { BusRecord, Part } from '../buses/catalog.ts';
import { requireBus } from '../buses/catalog.ts';
import { readPage } from '../configuration/pages.ts';
import type { DestinationRecord } from '../destinations/catalog.ts';
import {
  destinationsOf,
  isSystemName,
  linkQueueName,
  subscriptionsOf,
} from '../destinations/catalog.ts';
import { requireDestination } from '../destinations/locate.ts';
import { digest } from '../storage/layout.ts';
import type { Paging } from '../validation/fields.ts';
import type { Item, Settings } from './items.ts';
import { fieldOf, secretFieldOf } from './items.ts';

/** Lets a plan see that a secret differs, without showing it. */
export const secretDigestOf = (uuid: string | undefined, secret: string) =>
  digest(`${uuid} ${secret}`, 32);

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
    const isOwned = !record.isAdministered || record.settings.durable === false;
    return { kind: type, bus, topicSpace, name, uuid, settings: record.settings, isOwned };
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
  type === 'link' || !(isSystemName(name) || settings.temporary);

/** One page of what has been configured on a bus or, with `topicSpace`, of that one's subscriptions. */
export async function listItems(
  broker: Broker,
  busName: string,
  { topicSpace, ...paging }: Paging & { topicSpace?: string },
) {
  const { value: bus } = await requireBus(broker, busName);
  const space =
    topicSpace && (await requireDestination(broker, { bus: busName, destination: topicSpace }));
  const pk = space ? subscriptionsOf(space.queue.uuid) : destinationsOf(bus);
  const { records, cursor } = await readPage(broker.catalog, pk, paging, isDefined);
  const items = [
    ...(space || paging.cursor ? [] : partsIn(bus)),
    ...records.map((record) => itemOf(busName, record, topicSpace)),
  ];
  return { items: items.map(concealed), cursor };
}
