import { systemQueueName } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { isSystemQueue } from '../../catalog/destination-records.ts';
import { findNamed } from '../../catalog/open.ts';
import { documentItem, toDocument } from '../../records/documents.ts';
import { scanAll } from '../../records/scan-all.ts';
import type { Message } from '../../storage/message.ts';
import { writeOnce } from '../../storage/write-once.ts';

// A queue's settings do not say where its dead letters are: they change, and dead letters move on. So each
// queue has a list of the exception destinations that have taken any. The system's are always searched.

export const exceptionIndexOf = (uuid: string) => `exceptions#${uuid}`;

/** Comes before the commit that stores the dead letters there. */
export async function indexExceptionDestination(
  broker: Broker,
  { record }: Destination,
  deadLetters: Message[],
) {
  if (isSystemQueue(record) || record.type === 'link') return;
  const origins = new Set(
    deadLetters.flatMap(({ origins }) => (origins ? origins.split(' ') : [])),
  );
  await Promise.all(
    [...origins].map((uuid) => {
      const key = { pk: exceptionIndexOf(uuid), sk: record.uuid };
      return writeOnce(broker, key.pk + key.sk, () => ({ put: documentItem(key, record.name) }));
    }),
  );
}

/** The queues of its bus that may hold a queue's dead letters, in order of uuid. */
export async function exceptionDestinationsOf(
  broker: Broker,
  { bus, uuid, settings }: Destination,
): Promise<Destination[]> {
  const names = [settings.exceptionDestination, ...bus.engines.map(systemQueueName)];
  for await (const item of scanAll(broker.store, exceptionIndexOf(uuid)))
    names.push(toDocument<string>(item).value);
  const found = await Promise.all(names.map((name) => name && findNamed(broker, bus, name)));
  const byUuid = new Map(
    found.flatMap((one) =>
      one && one.record.type === 'queue' ? [[one.uuid, one.point.destination]] : [],
    ),
  );
  return [...byUuid.values()].sort((a, b) => (a.uuid < b.uuid ? -1 : 1));
}
