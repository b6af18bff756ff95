import { randomUUID } from 'node:crypto';
import { requireToAdminister } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import type { BusSettings, BusView } from '../../api/schemas/buses.ts';
import type { Caller } from '../../api/values/callers.ts';
import {
  DEFAULT_BUS,
  DEFAULT_ENGINE,
  DEFAULT_TOPIC_SPACE,
  systemQueueName,
} from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import {
  BUSES,
  type BusRecord,
  busKey,
  busNotFound,
  type Engine,
  readBus,
  requireBus,
} from '../../catalog/buses.ts';
import {
  type DestinationRecord,
  destinationKey,
  newDestination,
} from '../../catalog/destination-records.ts';
import { differences } from '../../collections.ts';
import { quoted } from '../../errors.ts';
import type { Write } from '../../ports/store.ts';
import { outlastCaches } from '../../records/cache.ts';
import { documentItem, replaceDocument } from '../../records/documents.ts';
import {
  applyEdit,
  checkPreconditions,
  type Edit,
  etagOf,
  type Versioned,
} from '../../records/edits.ts';
import { readPage } from '../../records/pages.ts';
import { untilWon } from '../../records/until-won.ts';
import type { Paging } from '../../validation/paging.ts';

export function versionedBus({ name, uuid, settings, engines }: BusRecord): Versioned<BusView> {
  const view = {
    name,
    uuid,
    description: '',
    audit: true,
    mqTopicSpace: DEFAULT_TOPIC_SPACE,
    ...settings,
    engines: engines.map((e) => e.name),
  };
  return { view, etag: etagOf(uuid, settings) };
}

export async function showBus(broker: Broker, name: string) {
  return versionedBus((await requireBus(broker, name)).value);
}

export async function listBuses(broker: Broker, caller: Caller, paging: Paging) {
  const isShown = async (bus: BusRecord) =>
    (await rightsOf(broker, caller, bus)).onBus('connector');
  const { records, cursor } = await readPage(broker.catalog, BUSES, paging, isShown);
  return { buses: records.map((bus) => versionedBus(bus).view), cursor };
}

export function newSystemQueue({ name }: Engine): DestinationRecord {
  const settings = {
    description: `Undeliverable messages on engine ${name}`,
    exceptionDestination: '',
  };
  return {
    ...newDestination(systemQueueName({ name }), settings),
    points: [{ engine: name, number: 0 }],
  };
}

/** Returns undefined if the name is taken. */
export async function createBus(broker: Broker, name: string, settings: BusSettings) {
  const engine = { name: DEFAULT_ENGINE, epoch: 0, settings: {} };
  const bus: BusRecord = {
    name,
    uuid: randomUUID(),
    createdAt: broker.clock.now(),
    settings,
    engines: [engine],
    policies: [],
  };
  const system = newSystemQueue(engine);
  const spaces =
    name === DEFAULT_BUS ? [newDestination(DEFAULT_TOPIC_SPACE, {}, 'topicSpace')] : [];
  const created = await broker.catalog.commit([
    replaceDocument(busKey(name), undefined, bus),
    ...[system, ...spaces].map((record) => ({
      put: documentItem(destinationKey(bus, record.name), record),
    })),
  ]);
  return created ? bus : undefined;
}

/** Changes a bus's record, and answers once every handler has the change. */
export async function reviseBus(
  broker: Broker,
  name: string,
  revise: (bus: BusRecord, alongside: Write[]) => BusRecord | Promise<BusRecord>,
): Promise<BusRecord> {
  const revised = await untilWon(broker, async () => {
    const read = await requireBus(broker, name);
    const writes: Write[] = [];
    const bus = await revise(read.value, writes);
    return (await broker.catalog.commit([...writes, replaceDocument(read.key, read, bus)]))
      ? bus
      : undefined;
  });
  await outlastCaches(broker);
  return revised;
}

export async function saveBus(
  broker: Broker,
  caller: Caller,
  name: string,
  edit: Edit<BusSettings>,
): Promise<Versioned<BusView>> {
  const subject = `The bus ${quoted(name)}`;
  if (!(await readBus(broker, name))) {
    if (edit.merge) throw await busNotFound(broker, name);
    checkPreconditions(edit, undefined, subject);
    const settings = applyEdit<BusSettings>(undefined, edit);
    requireToAdminister(
      await rightsOf(broker, caller),
      settings.audit === false ? ['name', 'audit'] : ['name'],
    );
    const created = await createBus(broker, name, settings);
    if (created) return { ...versionedBus(created), created: true };
  }
  const bus = await reviseBus(broker, name, async (bus) => {
    checkPreconditions(edit, versionedBus(bus).etag, subject);
    const after = { ...bus, settings: applyEdit(bus.settings, edit) };
    requireToAdminister(
      await rightsOf(broker, caller, bus),
      differences(versionedBus(bus).view, versionedBus(after).view),
    );
    return after;
  });
  return versionedBus(bus);
}
