import pLimit from 'p-limit';
import { reachesByRole } from '../../access/reply-right.ts';
import { rightsOf } from '../../access/rights.ts';
import { ANONYMOUS, type Caller, callerFrom, MARK, withClaim } from '../../api/values/callers.ts';
import { isSystemName } from '../../api/values/names.ts';
import { type Named, qualified, reversePathOf } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { isSourceOf } from '../../catalog/destination-records.ts';
import { foreignBusOf } from '../../catalog/links.ts';
import { findNamed } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { DAY_MS } from '../../limits.ts';
import type { Write } from '../../ports/store.ts';
import { referenceTo } from '../../storage/due-work.ts';
import type { Message, StoredMessage } from '../../storage/message.ts';
import {
  nameUsedFor,
  pendingRequestsFor,
  pendingRequestWrites,
  requestPart,
  responders,
} from './pending-requests.ts';

const PENDING_MS = DAY_MS;
const WRITES_AT_ONCE = 50;
const UNCHECKED = `${MARK}uncheckedReplyAddress`;

const isUnchecked = (sender: string) => callerFrom(sender).claimed?.includes(UNCHECKED);

/** For a message whose reverse path has passed no check. Its reply then gets only its sender's roles. */
export const withUncheckedPath = <T extends Message>(message: T): T =>
  isRequest(message) && !isUnchecked(message.sender)
    ? { ...message, sender: withClaim(message.sender, UNCHECKED) }
    : message;

export const isRequest = ({ content }: Message) => Boolean(reversePathOf(content)?.length);

const isTheBroker = ({ user }: Caller) => isSystemName(user) && user !== ANONYMOUS;

/** Whether a name still leads where it did when the request was sent. */
const isAsChecked = ({ record, foreign, aliases = [] }: Destination, sentAt: number) =>
  [...aliases, ...(foreign ? [] : [record])].every(
    (one) => isSourceOf(one, undefined, sentAt) && (one.retargetedAt ?? 0) <= sentAt,
  );

interface Responder {
  /** The start of its sort keys. */
  prefix: string;
  isPushed?: boolean;
  /** The part of a reply's way that this bus will see. */
  wayOf(way: Named[]): Named[];
  /** Whether the responder can send to these without the request. */
  hasRoles?(hops: (Destination | undefined)[]): Promise<boolean>;
}

async function recordRequests(
  broker: Broker,
  destination: Destination,
  requests: StoredMessage[],
  responder: Responder,
) {
  const { bus } = destination;
  const writes: Write[] = [];
  const termsOf = ({ sender, content }: Message) =>
    JSON.stringify([sender, reversePathOf(content)]);
  for (const alike of grouped(requests, termsOf).values()) {
    const [{ sender: requester, content: first }] = alike;
    const way = responder.wayOf(reversePathOf(first)?.toReversed() ?? []);
    const [address, ...onward] = way;
    // Nobody's roles were checked for the reply address of an import.
    if (address === undefined || isTheBroker(callerFrom(requester))) continue;
    const found = await Promise.all(way.map((hop) => findNamed(broker, bus, hop)));
    if (await responder.hasRoles?.(found)) continue;
    const pk = pendingRequestsFor(bus, found[0] ? nameUsedFor(found[0]) : address);
    const checked = isUnchecked(requester) ? [] : found;
    for (const { content, sentAt } of alike) {
      const ids = new Set([content.correlationId ?? content.id, content.id]);
      writes.push(
        ...pendingRequestWrites(pk, {
          requester,
          hops: checked.flatMap((hop) => (hop && isAsChecked(hop, sentAt) ? hop.uuid : [])),
          until: broker.clock.now() + PENDING_MS,
          keys: [...ids].map((id) => responder.prefix + requestPart(bus, id, onward)),
          pushedFrom: responder.isPushed ? referenceTo(destination) : undefined,
        }),
      );
    }
  }
  await pLimit(WRITES_AT_ONCE).map(writes, (write) => broker.store.write(write));
}

/** Lets a consumer answer the requests that it is about to get. One that has the roles costs nothing. */
export async function recordDelivered(
  broker: Broker,
  caller: Caller,
  destination: Destination,
  requests: StoredMessage[],
): Promise<void> {
  const wayOf = (way: Named[]) => way;
  if (isTheBroker(caller))
    return recordRequests(broker, destination, requests, {
      prefix: responders.receiversOf(destination),
      isPushed: true,
      wayOf,
    });
  return recordRequests(broker, destination, requests, {
    prefix: responders.user(await rightsOf(broker, caller, destination.bus)),
    wayOf,
    hasRoles: async (hops) =>
      (await Promise.all(hops.map((hop) => reachesByRole(broker, caller, hop)))).every(Boolean),
  });
}

/** Lets another broker answer the requests that a link is about to give it. */
export function recordTransmitted(broker: Broker, link: Destination, messages: StoredMessage[]) {
  const isHere = (hop: Named) => qualified(hop, link.bus.name).bus !== foreignBusOf(link);
  return recordRequests(broker, link, messages.filter(isRequest), {
    prefix: responders.link(link),
    wayOf: (way) => (way.some(isHere) ? way.slice(way.findIndex(isHere)) : []),
  });
}
