import type { Caller } from '../access/callers.ts';
import { rightsOf } from '../access/rights.ts';
import { may, mayAt, topicTest } from '../access/roles.ts';
import type { Broker } from '../broker.ts';
import { openBus } from '../buses/catalog.ts';
import { findQueue } from '../destinations/open.ts';
import { readJournal } from '../storage/journal.ts';
import type { TraceQuery, TraceRecord } from './schemas.ts';
import { traceOf } from './tracer.ts';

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
  return readJournal(broker, { pk }, paging, async (record: TraceRecord) => {
    const { destination, subscription, to } = record;
    const found = await findQueue(broker, { bus: busName, destination, subscription });
    const queue =
      found && Date.parse(record.at) >= (found.record.createdAt ?? 0) ? found : undefined;
    const test =
      queue?.record.type === 'topicSpace' ? topicTest(rights, 'receiver', queue) : undefined;
    // What was private to its owner must not fall to a broad grant, or to its name's next holder, once it is deleted.
    const isShown = queue
      ? may(rights, 'browser', queue) && (!test || test(record.topic) !== undefined)
      : rights.onName('browser', destination, { defaults: false, patterns: false }, subscription);
    if (!isShown) return undefined;
    return to === undefined || (await mayAt(broker, rights, 'browser', bus, to))
      ? record
      : { ...record, to: undefined };
  });
}
