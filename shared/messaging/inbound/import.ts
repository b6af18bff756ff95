import { forbidden } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { may } from '../../access/roles.ts';
import type { Arrival } from '../../api/events/cloud-events.ts';
import { fromEnvelope, fromRecord, type QueuedRecord } from '../../api/events/queued-records.ts';
import { sendRequest } from '../../api/schemas/messages.ts';
import type { Caller } from '../../api/values/callers.ts';
import { isTopic } from '../../api/values/topic-syntax.ts';
import { IMPORT_COUNT, IMPORTED } from '../../api/values/transport-names.ts';
import type { Broker } from '../../broker.ts';
import { type BusRecord, openBus, requirePart } from '../../catalog/buses.ts';
import { addressOf, type Destination } from '../../catalog/destination.ts';
import { findDestination } from '../../catalog/open.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { importerKey } from '../../catalog/transports.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { cached } from '../../records/cache.ts';
import { scanAll } from '../../records/scan-all.ts';
import { parse } from '../../validation/parse.ts';
import { mqDecoder } from '../mq/unpack.ts';
import { send } from '../produce/send.ts';

async function importersOf(
  broker: Broker,
  bus: BusRecord,
  transport: string,
): Promise<Destination[]> {
  const { pk } = importerKey(bus, transport, '');
  const names = await cached(broker, pk, async () => {
    const all: string[] = [];
    for await (const { sk } of scanAll(broker.catalog, pk)) all.push(sk);
    return all;
  });
  const destinations = await Promise.all(
    names.map((destination) => findDestination(broker, { bus: bus.name, destination })),
  );
  return destinations.flatMap((one) =>
    !one?.aliases && one?.record.settings.import?.includes(transport) ? one : [],
  );
}

/**
 * Sends each arrival, in order, to every destination that imports the transport. Each has its own
 * idempotency key, so a caller who repeats all after a failure stores nothing twice.
 */
export async function importArrivals(
  broker: Broker,
  caller: Caller,
  busName: string,
  name: string,
  arrivals: Arrival[],
): Promise<void> {
  const bus = await openBus(broker, busName);
  const importers = await importersOf(broker, bus, name);
  const rights = await rightsOf(broker, caller, bus);
  const maySend =
    importers.length > 0 && importers.every((destination) => may(rights, 'sender', destination));
  if (!maySend && !rights.onBus('admin'))
    throw forbidden(rights, `the role sender for each destination that imports ${quoted(name)}`);
  const { settings } = requirePart(bus, 'transports', name);
  if (importers.length === 0) {
    throw new BrokerError(
      'DestinationNotFound',
      `No destination has ${quoted(name)} in its "import" setting.`,
    );
  }
  const { messages } = parse(
    sendRequest,
    { messages: arrivals.map(({ message }) => message) },
    'The event',
  );
  const marked = messages.map(({ properties, ...message }) => {
    const imports = Number(properties?.[IMPORT_COUNT] ?? 0) + 1;
    if (!(imports <= limits.hops)) {
      throw new BrokerError(
        'InvalidRequest',
        `This event has been imported ${limits.hops} times, so it is going round in a loop.`,
      );
    }
    return { ...message, properties: { ...properties, [IMPORTED]: true, [IMPORT_COUNT]: imports } };
  });

  async function sendTo(destination: Destination): Promise<void> {
    let after: string | undefined;
    for (const [index, { topic: subject, ...fields }] of marked.entries()) {
      const fitting =
        subject !== undefined && isTopic(syntaxOf(destination), subject)
          ? subject
          : (settings.topic ?? subject);
      const message = {
        ...fields,
        topic: destination.record.type === 'topicSpace' ? fitting : undefined,
      };
      const sent = await send(
        broker,
        caller,
        addressOf(destination),
        { messages: [message], after },
        { decoder: mqDecoder, key: JSON.stringify([name, arrivals[index]?.key]) },
      );
      after = sent.messages[0]?.id;
    }
  }
  // One destination that refuses must not keep the events from the others.
  const outcomes = await Promise.allSettled(importers.map(sendTo));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

/** A record of an SQS queue. Under an `eventBridge` transport, its body is the event that a rule put there. */
export async function importRecord(
  broker: Broker,
  caller: Caller,
  busName: string,
  name: string,
  record: QueuedRecord,
): Promise<void> {
  const { type } = requirePart(await openBus(broker, busName), 'transports', name).settings;
  const arrival = type === 'eventBridge' ? fromEnvelope(record.body) : fromRecord(record);
  await importArrivals(broker, caller, busName, name, [arrival]);
}
