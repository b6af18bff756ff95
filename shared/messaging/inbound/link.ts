import { rightsOf } from '../../access/rights.ts';
import { mayAt } from '../../access/roles.ts';
import { sizeOf } from '../../api/message/content.ts';
import { checkStoredHeader } from '../../api/mq/stored-header.ts';
import type { Transmission } from '../../api/schemas/transmission.ts';
import { type Caller, callerFrom, principalOf } from '../../api/values/callers.ts';
import { linkQueueName, systemQueueName } from '../../api/values/names.ts';
import { levelOf } from '../../api/values/reliability.ts';
import { reversePathOf } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import { type BusRecord, openBus } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import { findNamed, findOwn, openNamed } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { digest } from '../../digest.ts';
import { BrokerError, hasCode } from '../../errors.ts';
import { readDocument, replaceDocument } from '../../records/documents.ts';
import { derivedId, mintId } from '../../records/ids.ts';
import { edited, type StoredMessage } from '../../storage/message.ts';
import { atomically, type UnitOfWork } from '../../storage/unit-of-work.ts';
import { inHalves } from '../messages/in-halves.ts';
import { checkSizes } from '../messages/sizes.ts';
import { maySendToOrigin } from '../permissions/origins.ts';
import { withUncheckedPath } from '../replies/record-requests.ts';
import { withReplyRights } from '../replies/replies.ts';
import { deadLetterHop } from '../routing/hop.ts';
import { routeHop } from '../routing/route.ts';

/** A message that has crossed a link. Its paths are as the bus that it arrives on would write them. */
export interface Crossing {
  destination: string;
  message: StoredMessage;
}

/** What cannot be delivered goes to the exception destination of the link back, or else to the system's. */
async function gatewayOf(broker: Broker, bus: BusRecord, from: string): Promise<Destination> {
  return (
    (await findOwn(broker, bus, linkQueueName(from))) ??
    openNamed(broker, bus, systemQueueName(bus.engines[0]))
  );
}

const rightsFor = (broker: Broker, bus: BusRecord, { sender, authority }: StoredMessage) =>
  rightsOf(broker, callerFrom(authority ?? sender), bus);

/** A reply address beyond the bus that it came from takes the sender role here, as on any send. */
async function mayAskForReply(
  broker: Broker,
  bus: BusRecord,
  from: string,
  message: StoredMessage,
) {
  for (const hop of reversePathOf(message.content) ?? []) {
    if (typeof hop !== 'string' && hop.bus === from) continue;
    if (!(await mayAt(broker, await rightsFor(broker, bus, message), 'sender', bus, hop)))
      return false;
  }
  return true;
}

/** So does a dead letter's origin. */
async function mayNameOrigin(broker: Broker, bus: BusRecord, from: string, message: StoredMessage) {
  const { content } = message;
  if (!content.exception || content.exception.bus === from) return true;
  const rights = await rightsFor(broker, bus, message);
  return maySendToOrigin(broker, rights, bus, content.exception, content);
}

interface Arrival {
  bus: BusRecord;
  from: string;
  firstId: string;
  isStuck?: boolean;
  /** The user of the link's key, if they come from another broker. */
  remote?: Caller;
}

/** Stages what has come from another bus. It has been accepted there, so nothing is refused. */
export async function stageCrossings(
  unit: UnitOfWork,
  { bus, from, firstId, isStuck, remote }: Arrival,
  crossings: Crossing[],
): Promise<void> {
  const { broker } = unit;
  const origin = await gatewayOf(broker, bus, from);
  for (const [to, some] of grouped(crossings, (one) => one.destination)) {
    const messages: StoredMessage[] = [];
    const forbidden: StoredMessage[] = [];
    for (const { message } of some) {
      if (!(await mayNameOrigin(broker, bus, from, message)))
        forbidden.push(edited(message, { exception: undefined }));
      else if (await mayAskForReply(broker, bus, from, message)) messages.push(message);
      else forbidden.push(message);
    }
    const hop = { origin, to, hasCrossed: true };
    await deadLetterHop(unit, forbidden.map(withUncheckedPath), hop, { code: 'Forbidden' });
    if (isStuck) await deadLetterHop(unit, messages, hop, { code: 'TooLarge' });
    else {
      const target = remote && origin.record.type === 'link' && (await findNamed(broker, bus, to));
      const going = target
        ? await withReplyRights(unit, remote, target, messages, origin)
        : messages;
      await routeHop(unit, going, hop, { firstId: derivedId(firstId, to), producer: from });
    }
  }
}

/** Commits in parts where one commit cannot hold all. A single message that no commit can hold is stuck. */
export const inCommits = <T>(items: T[], work: (some: T[], isStuck?: boolean) => Promise<void>) =>
  inHalves(
    items,
    work,
    (error) => hasCode(error, 'TooLarge'),
    (item) => work([item], true),
  );

interface Progress {
  sequence: string;
  lastId: string;
}

/**
 * Takes a batch from a remote broker. A link sends in order, from the first message that it has no answer
 * for. So all up to the last sequence that was stored here are repeats, however late or often they come.
 */
export async function receiveTransmission(
  broker: Broker,
  caller: Caller,
  busName: string,
  from: string,
  { stream, messages }: Transmission,
): Promise<void> {
  const { user } = caller;
  const bus = await openBus(broker, busName);
  const key = { pk: `link#${digest(JSON.stringify([bus.uuid, user, stream]), 40)}`, sk: '-' };
  if (messages.some(({ sequence }, index) => sequence <= (messages[index - 1]?.sequence ?? ''))) {
    throw new BrokerError(
      'InvalidRequest',
      'messages: Each sequence must be above the one before.',
    );
  }
  // A link adds nothing to a body, but the other broker may have added properties.
  for (const { message } of messages) {
    checkSizes([{ ...message, properties: undefined }]);
    if (message.header) checkStoredHeader(message.header);
  }
  const now = broker.clock.now();
  const crossings = messages.map(
    ({ sequence, destination, message, isText, reliability, dueAt, trace = 0, ...labels }) => {
      const text = isText && {
        body: Buffer.from(message.bodyBase64 ?? '', 'base64').toString(),
        bodyBase64: undefined,
      };
      const content = { ...message, ...text };
      const own = {
        reliability: levelOf(reliability),
        size: sizeOf(content),
        dueAt: dueAt > now ? dueAt : 0,
      };
      return {
        sequence,
        destination,
        message: {
          ...labels,
          ...own,
          content,
          trace,
          sender: principalOf(caller),
          publisher: '',
          copy: sequence.split('.')[1],
          failures: 0,
        },
      };
    },
  );
  await inCommits(crossings, (some, isStuck) =>
    atomically(broker, async (unit) => {
      const read = await readDocument<Progress>(broker.store, key);
      const fresh = some.filter(({ sequence }) => sequence > (read?.value.sequence ?? ''));
      const lastId = mintId(broker, read?.value.lastId);
      // Written even for a repeat, since a store may show a write before it is on disk.
      const sequence = fresh.at(-1)?.sequence ?? read?.value.sequence;
      unit.write(replaceDocument(key, read, { sequence, lastId }));
      await stageCrossings(unit, { bus, from, firstId: lastId, isStuck, remote: caller }, fresh);
    }),
  );
}
