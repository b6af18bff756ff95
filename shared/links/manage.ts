import type { Caller } from '../access/callers.ts';
import { forbidden } from '../access/demands.ts';
import { rightsOf } from '../access/rights.ts';
import type { Broker } from '../broker.ts';
import { findBus, requireBus } from '../buses/catalog.ts';
import {
  applyEdit,
  type Edit,
  etagOf,
  type Preconditions,
  type Versioned,
} from '../configuration/edits.ts';
import {
  type DestinationRecord,
  destinationsOf,
  linkQueueName,
  recordsIn,
} from '../destinations/catalog.ts';
import type { Settings } from '../destinations/edit-record.ts';
import { type Location, locate } from '../destinations/locate.ts';
import { type Queue, resolveQueue } from '../destinations/queue.ts';
import { deleteRecord } from '../destinations/remove.ts';
import { byEdit, reviseDestination } from '../destinations/save.ts';
import type { Disposal } from '../destinations/tombstone.ts';
import { BrokerError, quoted } from '../errors.ts';
import { readRelayState } from '../relay/setbacks.ts';
import { picked } from '../validation/fields.ts';
import { didYouMean } from '../validation/nearest.ts';
import { type LinkSettings, type LinkView, linkInherits } from './schemas.ts';
import { foreignBusOf, knownAsOf, remoteBusOf } from './terms.ts';

const addressOfLink = (bus: string, name: string) => ({ bus, destination: linkQueueName(name) });

async function versionedLink(broker: Broker, link: Queue): Promise<Versioned<LinkView>> {
  const { address, paused = false } = link.record.settings;
  const { setback } = (await readRelayState(broker, link.point))?.value ?? {};
  const view: LinkView = {
    name: foreignBusOf(link),
    address,
    remoteBus: remoteBusOf(link),
    knownAs: knownAsOf(link),
    paused,
    ...(picked(link.settings, linkInherits) as Pick<LinkView, (typeof linkInherits)[number]>),
    queue: link.name,
    state: paused ? 'paused' : setback ? 'down' : 'up',
    reason: setback?.reason,
  };
  return { view, etag: etagOf(link.uuid, link.record.settings) };
}

async function requireLink(broker: Broker, bus: string, name: string): Promise<Queue> {
  const { read, resolve } = await locate(broker, addressOfLink(bus, name));
  if (read) return resolve(read.value);
  const names = (await listLinks(broker, bus)).map((link) => link.name);
  throw new BrokerError(
    'LinkNotFound',
    `The bus ${quoted(bus)} has no link ${quoted(name)}.${didYouMean(name, names)}`,
  );
}

export async function listLinks(broker: Broker, busName: string): Promise<LinkView[]> {
  const { value: bus } = await requireBus(broker, busName);
  const views: LinkView[] = [];
  for await (const record of recordsIn(broker, destinationsOf(bus), linkQueueName(''))) {
    if (record.type !== 'link') break;
    views.push((await versionedLink(broker, resolveQueue(bus, record, 0))).view);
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
    const localBusOf = ({ address, remoteBus = name }: Settings) =>
      address ? undefined : remoteBus;
    const local = localBusOf(applyEdit<Settings>(stored, { ...edit, settings }));
    // What that bus will not have ends on its exception destination, so it takes its consent.
    if (local !== undefined && local !== (stored && localBusOf(stored))) {
      const rights = await rightsOf(broker, caller, await findBus(broker, local));
      if (!rights.onBus('admin'))
        throw forbidden(rights, `the role admin on the bus ${quoted(local)} too`);
    }
    return byEdit(broker, { ...edit, settings }, { type: 'link' })(location);
  }
  const { queue, created } = await reviseDestination(broker, addressOfLink(bus, name), revision);

  return { ...(await versionedLink(broker, queue)), created };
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
