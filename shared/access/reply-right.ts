import { type Caller, callerFrom, MARK, withClaim } from '../api/values/callers.ts';
import type { Broker } from '../broker.ts';
import { findBus } from '../catalog/buses.ts';
import type { Destination } from '../catalog/destination.ts';
import { remoteBusOf } from '../catalog/links.ts';
import { findNamed } from '../catalog/open.ts';
import { limits } from '../limits.ts';
import { rightsOf } from './rights.ts';
import { may } from './roles.ts';

/** What a reply may do beyond its sender's own roles. It travels in the reply's authority. */
export interface ReplyRight {
  /** A principal. The reply may go wherever that one could send. */
  requester: string;
  /** The uuids of the reverse path's hops. The requester needs no role on those that the broker added. */
  hops: string[];
}

const REPLY = `${MARK}reply `;

export const withReplyRight = (principal: string, { requester, hops }: ReplyRight) =>
  withClaim(principal, REPLY + JSON.stringify({ requester, hops }));

export function replyRightOf({ claimed }: Caller): ReplyRight | undefined {
  const claim = claimed?.find((one) => one.startsWith(REPLY));
  return claim === undefined ? undefined : JSON.parse(claim.slice(REPLY.length));
}

/** A reply address names no topic, so it gives no right on a topic space. */
export async function admitsReply(
  broker: Broker,
  right: ReplyRight | undefined,
  target: Destination,
) {
  if (!right || target.record.type === 'topicSpace') return false;
  if (right.hops.includes(target.uuid)) return true;
  return may(await rightsOf(broker, callerFrom(right.requester), target.bus), 'sender', target);
}

/** Whether a caller's own roles take a message there, on whichever bus of this deployment that is. */
export async function reachesByRole(
  broker: Broker,
  caller: Caller,
  target: Destination | undefined,
  linksLeft: number = limits.hops,
): Promise<boolean> {
  if (!target || !may(await rightsOf(broker, caller, target.bus), 'sender', target)) return false;
  if (!target.foreign || target.record.settings.address || linksLeft === 0) return true;
  const bus = await findBus(broker, remoteBusOf(target));
  const beyond = bus && (await findNamed(broker, bus, target.foreign.destination));
  return reachesByRole(broker, caller, beyond, linksLeft - 1);
}
