import { deniedTopics } from '../../access/require-role.ts';
import type { Rights } from '../../access/rights.ts';
import { mayAt } from '../../access/roles.ts';
import type { Content } from '../../api/message/content.ts';
import type { ExceptionDetails } from '../../api/schemas/messages.ts';
import type { Named } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import type { BusRecord } from '../../catalog/buses.ts';
import { findNamed } from '../../catalog/open.ts';

/** Where a redrive takes a dead letter. */
export const originOf = ({
  bus,
  destination,
}: Pick<ExceptionDetails, 'bus' | 'destination'>): Named =>
  bus === undefined ? destination : { bus, destination };

/**
 * Whether these rights would let a caller send a dead letter to its origin. They are asked of whoever redrives
 * it, and of whoever brings it in with an origin already written, since that would borrow the redriver's rights.
 */
export async function maySendToOrigin(
  broker: Broker,
  rights: Rights,
  bus: BusRecord,
  exception: ExceptionDetails,
  { topic }: Pick<Content, 'topic'>,
): Promise<boolean> {
  const { subscription } = exception;
  const named = originOf(exception);
  // Nobody sends to a subscription, so there it takes the right to administer.
  if (subscription !== undefined) return mayAt(broker, rights, 'admin', bus, named, subscription);
  if (!(await mayAt(broker, rights, 'sender', bus, named))) return false;
  const origin = await findNamed(broker, bus, named);
  return (
    origin?.record.type !== 'topicSpace' ||
    (await deniedTopics(broker, rights, 'sender', origin, [exception.topic ?? topic])).size === 0
  );
}
