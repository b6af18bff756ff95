import { checkStillKnown } from '../../access/keys.ts';
import { deniedTopics } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { may } from '../../access/roles.ts';
import { openCursor, signCursor } from '../../access/signatures.ts';
import type { ListenAnswer, ListenQuery } from '../../api/schemas/channels.ts';
import type { Caller } from '../../api/values/callers.ts';
import { systemQueueName } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import { type BusRecord, openBus, requirePart } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import { isSourceOf } from '../../catalog/destination-records.ts';
import { findOwn, openDestination } from '../../catalog/open.ts';
import type { Connection } from '../../ports/connection.ts';
import { randomToken } from '../../records/ids.ts';
import { type Chunk, deliverableSlots } from '../../storage/chunk.ts';
import { idOf } from '../../storage/layout.ts';
import { waitFor } from '../../storage/long-poll.ts';
import type { StoredMessage } from '../../storage/message.ts';
import { readReady } from '../../storage/walk.ts';
import { DEFAULT_PAGE_SIZE } from '../../validation/paging.ts';
import { type Channel, logOf, positionAt, readTail, spaceOf } from '../enqueue/channel-log.ts';
import { AnswerBudget } from '../messages/answer-budget.ts';
import { compileFilter, EVERYTHING } from '../messages/filter.ts';
import { matchingMessages, SearchBudget } from '../messages/scan-matching.ts';
import { showMessage } from '../messages/show.ts';

type Heard = Omit<ListenAnswer, 'cursor'> & { count: number };

/** Reads on from message number `heard.count`, and adds to `heard`. */
async function readOn(
  broker: Broker,
  host: Destination,
  channel: Channel,
  heard: Heard,
  limit: number,
  isWanted: (message: StoredMessage) => Promise<boolean>,
) {
  const tail = (await readTail(broker, channel))?.value.count ?? 0;
  if (tail <= heard.count) return;
  const window = { from: positionAt(heard.count + 1), to: positionAt(tail) };
  const { chunks, next } = await readReady(
    broker,
    logOf(channel, host),
    window,
    Math.min(limit, 256),
  );
  const now = broker.clock.now();
  const living = (chunk: Chunk) => deliverableSlots(chunk, now);
  const budget = new AnswerBudget(limit);
  const searchBudget = new SearchBudget(broker);
  for await (const [chunk, found] of matchingMessages(
    broker,
    chunks,
    EVERYTHING,
    searchBudget,
    living,
  )) {
    const messages = new Map(found);
    const first = Number.parseInt(idOf(chunk.position), 16) - chunk.waiting.length;
    heard.missed += Math.max(0, first - heard.count);
    heard.count = Math.max(first, heard.count);
    for (const slot of chunk.waiting.slice(heard.count - first)) {
      const message = messages.get(slot);
      await broker.giveWay?.();
      if (!message) heard.missed++;
      else if (await isWanted(message)) {
        if (!budget.admit(message.size)) return;
        const { deliveryCount, ...shown } = showMessage(message);
        heard.messages.push(shown);
      }
      heard.count++;
    }
    if (searchBudget.spent) return;
  }
  if (next !== undefined) return;
  heard.missed += tail - heard.count;
  heard.count = tail;
}

/** A listener hears what it could subscribe to. */
async function readableTo(broker: Broker, caller: Caller, bus: BusRecord) {
  const rights = await rightsOf(broker, caller, bus);
  return async (message: StoredMessage): Promise<boolean> => {
    if (rights.onBus('admin')) return true;
    const { content, sentAt } = message;
    const { name, uuid } = spaceOf(message);
    const space = await findOwn(broker, bus, name);
    if (space?.record.type !== 'topicSpace' || !isSourceOf(space.record, uuid, sentAt))
      return false;
    if (!may(rights, 'receiver', space)) return false;
    return (await deniedTopics(broker, rights, 'receiver', space, [content.topic])).size === 0;
  };
}

/** Reads a channel from the listener's own cursor. It writes nothing. */
export async function listen(
  broker: Broker,
  caller: Caller,
  busName: string,
  name: string,
  query: ListenQuery,
  connection?: Connection,
): Promise<ListenAnswer> {
  const { cursor, limit = DEFAULT_PAGE_SIZE, waitMs = 0 } = query;
  const filter = compileFilter(query) ?? EVERYTHING;
  const bus = await openBus(broker, busName);
  const channel = requirePart(bus, 'channels', name);
  const host = await openDestination(broker, {
    bus: busName,
    destination: systemQueueName(bus.engines[0]),
  });
  const signer = { name, secret: host.secret + channel.uuid };
  const start = cursor
    ? openCursor<number>(signer, 'channel', cursor)
    : ((await readTail(broker, channel))?.value.count ?? 0);
  const heard: Heard = { messages: [], missed: 0, count: start };
  // Listeners do not compete, so each has a line of its own.
  await waitFor(broker, channel, { line: randomToken(), waitMs, connection }, async () => {
    await checkStillKnown(broker, caller);
    const mayRead = await readableTo(broker, caller, await openBus(broker, busName));
    await readOn(
      broker,
      host,
      channel,
      heard,
      limit,
      async (one) => filter.matches(one) && mayRead(one),
    );
    return heard.messages.length > 0 || heard.missed > 0 || undefined;
  });
  return {
    messages: heard.messages,
    missed: heard.missed,
    cursor: signCursor(signer, 'channel', heard.count),
  };
}
