import { forbidden } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import type { DestinationSettings } from '../../api/schemas/destination-settings.ts';
import type { LinkSettings, LinkView } from '../../api/schemas/links.ts';
import { linkTerms } from '../../api/settings/link.ts';
import { linkInherits } from '../../api/settings/queue.ts';
import type { Caller } from '../../api/values/callers.ts';
import { linkQueueName } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { findBus, requireBus } from '../../catalog/buses.ts';
import { type Destination, resolveDestination } from '../../catalog/destination.ts';
import {
  type DestinationRecord,
  destinationsOf,
  recordsIn,
} from '../../catalog/destination-records.ts';
import { foreignBusOf, knownAsOf, remoteBusOf } from '../../catalog/links.ts';
import { type Location, locate } from '../../catalog/locate.ts';
import { picked } from '../../collections.ts';
import { BrokerError, quoted } from '../../errors.ts';
import {
  applyEdit,
  type Edit,
  etagOf,
  type Preconditions,
  type Versioned,
} from '../../records/edits.ts';
import { readRetryState } from '../../storage/retry-state.ts';
import { suggesting } from '../../validation/nearest.ts';
import { deleteRecord } from './remove-destination.ts';
import { reviseDestination } from './save-destination.ts';
import type { Disposal } from './tombstone.ts';
import { byEdit } from './write-record.ts';

const addressOfLink = (bus: string, name: string) => ({ bus, destination: linkQueueName(name) });

async function versionedLink(broker: Broker, link: Destination): Promise<Versioned<LinkView>> {
  const { address, paused = linkTerms.paused.default } = link.record.settings;
  const { setback: failure } = (await readRetryState(broker, link.point))?.value ?? {};
  const view: LinkView = {
    name: foreignBusOf(link),
    address,
    remoteBus: remoteBusOf(link),
    knownAs: knownAsOf(link),
    paused,
    ...(picked(link.settings, linkInherits) as Pick<LinkView, (typeof linkInherits)[number]>),
    queue: link.name,
    state: paused ? 'paused' : failure ? 'down' : 'up',
    reason: failure?.reason,
  };
  return { view, etag: etagOf(link.uuid, link.record.settings) };
}

async function requireLink(broker: Broker, bus: string, name: string): Promise<Destination> {
  const { read, resolve } = await locate(broker, addressOfLink(bus, name));
  if (read) return resolve(read.value);
  const names = (await listLinks(broker, bus)).map((link) => link.name);
  throw new BrokerError(
    'LinkNotFound',
    suggesting(`The bus ${quoted(bus)} has no link ${quoted(name)}.`, name, names),
  );
}

export async function listLinks(broker: Broker, busName: string): Promise<LinkView[]> {
  const { value: bus } = await requireBus(broker, busName);
  const views: LinkView[] = [];
  for await (const record of recordsIn(broker, destinationsOf(bus), linkQueueName(''))) {
    if (record.type !== 'link') break;
    views.push((await versionedLink(broker, resolveDestination(bus, record, 0))).view);
  }
  return views;
}

export const showLink = async (broker: Broker, bus: string, name: string) =>
  versionedLink(broker, await requireLink(broker, bus, name));

export async function saveLink(
  broker: Broker,
  caller: Caller,
  bus: string,
  name: string,
  edit: Edit<LinkSettings>,
) {
  const before = edit.merge ? await requireLink(broker, bus, name) : undefined;
  const { address, apiKey } = edit.settings;
  // A key goes only to the address that it was given for.
  const isMoved = before && address !== undefined && address !== before.record.settings.address;
  const settings = {
    ...edit.settings,
    ...(isMoved && !apiKey && { apiKey: null }),
    maintainStrictMessageOrder: true,
  };
  async function revision(location: Location): Promise<DestinationRecord> {
    const stored = location.read?.value.settings;
    const localBusOf = ({ address, remoteBus = name }: DestinationSettings) =>
      address ? undefined : remoteBus;
    const local = localBusOf(applyEdit<DestinationSettings>(stored, { ...edit, settings }));
    // What that bus will not have ends on its exception destination, so it takes its consent.
    if (local !== undefined && local !== (stored && localBusOf(stored))) {
      const rights = await rightsOf(broker, caller, await findBus(broker, local));
      if (!rights.onBus('admin'))
        throw forbidden(rights, `the role admin on the bus ${quoted(local)} too`);
    }
    return byEdit(broker, { ...edit, settings }, { type: 'link' })(location);
  }
  const { destination, created } = await reviseDestination(
    broker,
    addressOfLink(bus, name),
    revision,
  );

  return { ...(await versionedLink(broker, destination)), created };
}

export async function deleteLink(
  broker: Broker,
  bus: string,
  name: string,
  deletion: Preconditions & { messages?: Disposal },
) {
  const { view } = await showLink(broker, bus, name);
  await deleteRecord(broker, addressOfLink(bus, name), deletion);
  return view;
}
