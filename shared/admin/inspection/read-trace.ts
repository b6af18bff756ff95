import { rightsOf } from '../../access/rights.ts';
import { may, mayAt, topicTest } from '../../access/roles.ts';
import type { TraceQuery } from '../../api/schemas/trace.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { openBus } from '../../catalog/buses.ts';
import { isSourceOf } from '../../catalog/destination-records.ts';
import { findDestination } from '../../catalog/open.ts';
import { readJournal } from '../../records/journal.ts';
import { type StoredTrace, traceOf } from '../../storage/tracer.ts';

/** What has happened to a message, or to all with one correlation id, on the destinations that the caller may browse. */
export async function readTrace(
  broker: Broker,
  caller: Caller,
  busName: string,
  { id, correlationId = '', ...paging }: TraceQuery,
) {
  const bus = await openBus(broker, busName);
  const rights = await rightsOf(broker, caller, bus);
  const pk =
    id === undefined ? traceOf(bus, 'correlationId', correlationId) : traceOf(bus, 'id', id);
  return readJournal(broker, { pk }, paging, async ({ uuid, ...record }: StoredTrace) => {
    if (rights.onBus('admin')) return record;
    const { destination, subscription, to } = record;
    const queue = await findDestination(broker, { bus: busName, destination, subscription });
    // Grants on the name do not say who could read a destination that has been deleted.
    const isThere =
      queue && !queue.aliases && isSourceOf(queue.record, uuid, Date.parse(record.at));
    if (!isThere || !may(rights, 'browser', queue)) return undefined;
    const test = queue.record.type === 'topicSpace' && topicTest(rights, 'receiver', queue);
    if (test && test(record.topic) === undefined) return undefined;
    return to === undefined || (await mayAt(broker, rights, 'browser', bus, to))
      ? record
      : { ...record, to: undefined };
  });
}
