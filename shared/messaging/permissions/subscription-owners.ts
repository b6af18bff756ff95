import { deniedTopics } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { may } from '../../access/roles.ts';
import { callerFrom, SUBSCRIPTION_OWNER, THE_BROKER, withClaim } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { seenThrough } from '../../catalog/aliases.ts';
import type { Destination } from '../../catalog/destination.ts';
import type { DestinationRecord } from '../../catalog/destination-records.ts';
import { findNamed } from '../../catalog/open.ts';
import type { StoredMessage } from '../../storage/message.ts';

// A subscription gets what its owner may read. Once that user is deleted, it gets what the user
// could read at the time: its readers lose nothing, and gain nothing.

/** The principal whose rights a subscription's copies need. */
export const authorityOf = ({ owner, isAdministered }: DestinationRecord) =>
  owner === undefined || isAdministered ? THE_BROKER : withClaim(owner, SUBSCRIPTION_OWNER);

/** Undefined for one that an administrator of the bus made, which gets all. */
export function ownerRights(broker: Broker, { bus, record }: Destination) {
  const authority = authorityOf(record);
  return authority === THE_BROKER ? undefined : rightsOf(broker, callerFrom(authority), bus);
}

/** The publications that a subscription may have. */
export async function readableBy(
  broker: Broker,
  subscription: Destination,
  share: StoredMessage[],
): Promise<StoredMessage[]> {
  const rights = await ownerRights(broker, subscription);
  if (!rights) return share;
  const topics = share.map(({ content }) => content.topic);
  const denied = await deniedTopics(broker, rights, 'receiver', subscription, topics);
  return denied.size > 0 ? share.filter(({ content }) => !denied.has(content.topic)) : share;
}

/** Whether a subscription with `deliverTo` may still pass publications on. No receive will ask. */
export async function mayDeliver(broker: Broker, subscription: Destination): Promise<boolean> {
  const { bus, record, space } = subscription;
  const rights = await ownerRights(broker, subscription);
  if (!rights || may(rights, 'receiver', subscription)) return true;
  const through = record.via === undefined ? undefined : await findNamed(broker, bus, record.via);
  // The name that it was made through may stand for something else by now.
  const aliases = through?.uuid === space?.uuid ? through?.aliases : undefined;
  return may(rights, 'receiver', seenThrough(aliases ?? [], subscription));
}
