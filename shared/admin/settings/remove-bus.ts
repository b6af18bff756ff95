import { DEFAULT_BUS } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { type BusRecord, requireBus } from '../../catalog/buses.ts';
import { partitionsOf, resolveDestination } from '../../catalog/destination.ts';
import {
  type DestinationRecord,
  destinationsOf,
  isSystemQueue,
} from '../../catalog/destination-records.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { outlastCaches } from '../../records/cache.ts';
import { deleteDocument, scanDocuments } from '../../records/documents.ts';
import { checkPreconditions, type Preconditions } from '../../records/edits.ts';
import { holdsMessages } from '../../storage/walk.ts';
import { reviseBus, versionedBus } from './buses.ts';
import { CLOSING_MS } from './remove-destination.ts';
import { prepareTombstone } from './tombstone.ts';

/** The system destinations, which are all that a bus may still have when it is deleted. */
async function requireEmpty(broker: Broker, bus: BusRecord, discard: boolean) {
  const range = { pk: destinationsOf(bus), limit: bus.engines.length + 1 };
  const destinations = await scanDocuments<DestinationRecord>(broker.catalog, range);
  for (const { value: record } of destinations) {
    const [busName, name] = [quoted(bus.name), quoted(record.name)];
    if (!isSystemQueue(record)) {
      throw new BrokerError('BusNotEmpty', `${busName} still has ${name}. Delete it first.`);
    }
    if (
      !discard &&
      (await holdsMessages(broker, partitionsOf(resolveDestination(bus, record, 0))))
    ) {
      throw new BrokerError(
        'BusNotEmpty',
        `${name} on ${busName} holds messages. Receive them, or delete with messages=discard.`,
      );
    }
  }
  return destinations;
}

export async function deleteBus(
  broker: Broker,
  name: string,
  { discard, ...preconditions }: Preconditions & { discard: boolean },
) {
  if (name === DEFAULT_BUS) {
    throw new BrokerError('InvalidRequest', `The bus ${quoted(name)} cannot be deleted.`);
  }
  await reviseBus(broker, name, async (bus) => {
    checkPreconditions(preconditions, versionedBus(bus).etag, `The bus ${quoted(name)}`);
    await requireEmpty(broker, bus, discard);
    return { ...bus, closedUntil: broker.clock.now() + CLOSING_MS };
  });

  const closed = await requireBus(broker, name);
  try {
    const destinations = await requireEmpty(broker, closed.value, discard);
    const writes = [closed, ...destinations].map(deleteDocument);
    for (const { value } of destinations) {
      writes.push(
        await prepareTombstone(broker, { bus: closed.value, record: value, messages: 'discard' }),
      );
    }
    if (!(await broker.catalog.commit(writes))) {
      throw new BrokerError('Unavailable', `The bus ${quoted(name)} changed meanwhile. Try again.`);
    }
  } catch (error) {
    await reviseBus(broker, name, (bus) => ({ ...bus, closedUntil: undefined }));
    throw error;
  }
  await outlastCaches(broker);
  return versionedBus(closed.value).view;
}
