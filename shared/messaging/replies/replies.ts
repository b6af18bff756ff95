import { admitsReply, reachesByRole, withReplyRight } from '../../access/reply-right.ts';
import { lacksRole } from '../../access/require-role.ts';
import { type Rights, rightsOf } from '../../access/rights.ts';
import { may, mayAt } from '../../access/roles.ts';
import { type Caller, principalOf } from '../../api/values/callers.ts';
import type { Named } from '../../api/values/routing-paths.ts';
import { qualified } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import type { BusRecord } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import { findNamed, findReferenced } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { HOUR_MS, limits } from '../../limits.ts';
import { END } from '../../ports/store.ts';
import { readDocument, scanDocuments } from '../../records/documents.ts';
import type { Message } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import {
  nameUsedFor,
  type PendingRequest,
  PUSHED,
  pendingRequestsFor,
  pendingRequestWrites,
  requestPart,
  responders,
} from './pending-requests.ts';

/** After the first reply, how long it can be repeated, or followed by more. */
const ANSWERED_MS = HOUR_MS;
const MOST_PUSHED_QUEUES = 100;

async function firstPending({ store }: Broker, pk: string, prefix: string, from = prefix) {
  return (await scanDocuments<PendingRequest>(store, { pk, from, to: prefix + END, limit: 1 }))[0];
}

/** The responders that a caller counts as, by being a receiver of a queue that has pushed requests. */
async function pushedResponders(broker: Broker, rights: Rights, pk: string): Promise<string[]> {
  const found: string[] = [];
  for (let count = 0, from = PUSHED; count < MOST_PUSHED_QUEUES; count++) {
    const pending = await firstPending(broker, pk, PUSHED, from);
    if (!pending?.value.pushedFrom) break;
    const destination = await findReferenced(broker, pending.value.pushedFrom);
    if (destination && may(rights, 'receiver', destination))
      found.push(responders.receiversOf(destination));
    from = responders.receiversOf(pending.value.pushedFrom) + END;
  }
  return found;
}

/** Whether a caller has any pending request with this reply address. Its messages are then checked one by one. */
async function hasPendingRequest(broker: Broker, rights: Rights, bus: BusRecord, to: Named) {
  if (!rights.onBus('connector')) return false;
  const found = await findNamed(broker, bus, to);
  const pk = pendingRequestsFor(bus, found ? nameUsedFor(found) : to);
  if (await firstPending(broker, pk, responders.user(rights))) return true;
  return (await pushedResponders(broker, rights, pk)).length > 0;
}

const mayBeReply = ({ content: { correlationId, topic, retain } }: Message) =>
  correlationId !== undefined && topic === undefined && !retain;

async function hasRolesFor(
  broker: Broker,
  caller: Caller,
  target: Destination,
  messages: Message[],
) {
  const onward = messages.flatMap(({ content }) => content.forwardRoutingPath ?? []);
  const hops = grouped(onward, (hop) => JSON.stringify(hop));
  if (hops.size > limits.batchMessages) return false;
  if (!(await reachesByRole(broker, caller, target))) return false;
  for (const [hop] of hops.values())
    if (!(await reachesByRole(broker, caller, await findNamed(broker, target.bus, hop))))
      return false;
  return true;
}

/**
 * Gives those of a caller's messages that answer a request the right that came with it. With `link`, the caller is
 * the broker at its other end. Where the caller's own roles are enough, nothing is read.
 */
export async function withReplyRights<T extends Message>(
  unit: UnitOfWork,
  caller: Caller,
  target: Destination,
  messages: T[],
  link?: Destination,
): Promise<T[]> {
  const { broker } = unit;
  const { bus } = target;
  if (target.record.type === 'topicSpace' || !messages.some(mayBeReply)) return messages;
  if (await hasRolesFor(broker, caller, target, messages)) return messages;
  const rights = await rightsOf(broker, caller, bus);
  if (!rights.onBus('connector')) return messages;
  const pk = pendingRequestsFor(bus, nameUsedFor(target));
  const now = broker.clock.now();
  let pushed: Promise<string[]> | undefined;

  async function pendingFor(
    responder: string,
    request: string,
  ): Promise<PendingRequest | undefined> {
    const pending = (
      await readDocument<PendingRequest>(broker.store, { pk, sk: responder + request })
    )?.value;
    // The store deletes an expired item only in its own time.
    return pending && pending.until > now && (await admitsReply(broker, pending, target))
      ? pending
      : undefined;
  }
  async function find(request: string): Promise<PendingRequest | undefined> {
    let pending = await pendingFor(link ? responders.link(link) : responders.user(rights), request);
    if (pending || link) return pending;
    pushed ??= pushedResponders(broker, rights, pk);
    for (const responder of await pushed) pending ??= await pendingFor(responder, request);
    return pending;
  }

  const byRequest = grouped(messages.filter(mayBeReply), ({ content }) =>
    requestPart(bus, content.correlationId ?? '', content.forwardRoutingPath ?? []),
  );
  const authorities = new Map<T, string>();
  const shortened = await Promise.all(
    [...byRequest].map(async ([request, replies]) => {
      const pending = await find(request);
      if (!pending) return [];
      for (const reply of replies)
        authorities.set(reply, withReplyRight(principalOf(caller), pending));
      const until = now + ANSWERED_MS;
      return pending.until > until ? pendingRequestWrites(pk, { ...pending, until }) : [];
    }),
  );
  unit.afterwards(() =>
    Promise.all(shortened.flat().map((write) => broker.store.write(write, { lazy: true }))),
  );
  return messages.map((one) =>
    authorities.has(one) ? { ...one, authority: authorities.get(one) } : one,
  );
}

export const mayAddress = async (broker: Broker, rights: Rights, bus: BusRecord, to: Named) =>
  (await mayAt(broker, rights, 'sender', bus, to)) || hasPendingRequest(broker, rights, bus, to);

/** Authorizes a send to a destination that is named in a request's body. */
export async function requireToAddress(broker: Broker, caller: Caller, bus: BusRecord, to: Named) {
  const rights = await rightsOf(broker, caller, bus);
  if (!(await mayAddress(broker, rights, bus, to)))
    throw lacksRole(rights, 'sender', qualified(to, bus.name));
}
