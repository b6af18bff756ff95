import { requireRole } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { isOwner } from '../../access/roles.ts';
import { type Caller, identityOf } from '../../api/values/callers.ts';
import { REPLY_QUEUES } from '../../api/values/names.ts';
import type { Broker } from '../../broker.ts';
import type { BusRecord } from '../../catalog/buses.ts';
import { type Destination, type Partition, resolveDestination } from '../../catalog/destination.ts';
import { destinationKey, newDestination } from '../../catalog/destination-records.ts';
import { findOwn, openNamed } from '../../catalog/open.ts';
import { digest } from '../../digest.ts';
import { BrokerError } from '../../errors.ts';
import { HOUR_MS } from '../../limits.ts';
import { replaceDocument } from '../../records/documents.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { type Wait, waitFor } from '../../storage/long-poll.ts';
import { followPointers } from '../../storage/pointers.ts';
import { stateOf, unexpiredSlots } from '../../storage/states.ts';
import { Tracer } from '../../storage/tracer.ts';
import { showPresence, watchPresence } from '../consume/presence.ts';
import { compileFilter, type Filter } from '../messages/filter.ts';
import type { PresenterFor } from '../messages/presenter.ts';
import { matchingMessages, SearchBudget } from '../messages/scan-matching.ts';

/** How long a reply can be collected again. */
const KEPT_MS = HOUR_MS;

const REPLY_QUEUE = {
  temporary: true,
  consumerTimeoutMs: KEPT_MS,
  expirationMs: KEPT_MS,
  description: 'Replies to the requests of one user',
};

/** Each user has one. Its name depends on nothing else, so a requester that restarts finds it again. */
export async function openReplyQueue(
  broker: Broker,
  bus: BusRecord,
  caller: Caller,
  salt = '',
): Promise<Destination> {
  const owner = identityOf(caller);
  const name = REPLY_QUEUES + digest(owner + salt, 24);
  let destination = await findOwn(broker, bus, name);
  const rights = await rightsOf(broker, caller, bus);
  // Two users of one name, neither with an incarnation, differ only in their age.
  if (destination && !salt && !isOwner(rights, destination.record))
    return openReplyQueue(broker, bus, caller, `\n${rights.since}`);
  if (!destination) {
    const now = broker.clock.now();
    const record = { ...newDestination(name, REPLY_QUEUE), owner, createdAt: now };
    await watchPresence(broker, resolveDestination(bus, record, now), now + KEPT_MS);
    // Losing to another first request is as good as winning.
    await broker.catalog.write(replaceDocument(destinationKey(bus, name), undefined, record));
    destination = await openNamed(broker, bus, name);
  }
  await showPresence(broker, destination);
  if (!destination.closed) return destination;
  throw new BrokerError(
    'Unavailable',
    'The reply queue was idle, and is being replaced. Try again.',
  );
}

/** Finds a reply, and leaves it there for a repeat of the request. */
export function awaitReply(
  broker: Broker,
  caller: Caller,
  destination: Destination,
  correlationId: string,
  wait: Pick<Wait, 'waitMs' | 'connection'>,
  presenterFor: PresenterFor,
) {
  const filter = compileFilter({ correlationId }) as Filter;
  return waitFor(broker, destination, { ...wait, line: correlationId }, async () => {
    await requireRole(broker, caller, 'receiver', destination);
    const [partition] = destination.point.partitions as [Partition];
    const { chunks } = await followPointers(broker, partition, {
      correlationId,
      after: '',
      limit: 8,
    });
    const now = broker.clock.now();
    const due = (chunk: Chunk) =>
      unexpiredSlots(chunk, now).filter((slot) => stateOf(chunk, slot, now) !== 'delayed');
    for await (const [, [match]] of matchingMessages(
      broker,
      chunks,
      filter,
      new SearchBudget(broker),
      due,
    )) {
      if (!match) continue;
      const tracer = new Tracer(broker);
      tracer.note(destination, [match[1]], { event: 'delivered', user: caller.user });
      await tracer.write();
      return presenterFor(destination, {}).show(match[1]);
    }
    return undefined;
  });
}
