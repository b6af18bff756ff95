import type { ExceptionDetails } from '../../api/schemas/messages.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { inUse } from '../../catalog/points.ts';
import { quoted } from '../../errors.ts';
import { readableBy } from '../../messaging/permissions/subscription-owners.ts';
import { candidatesFor } from '../../messaging/routing/shares.ts';
import { subscribersFrom } from '../../messaging/routing/subscribers.ts';
import type { StoredMessage } from '../../storage/message.ts';

// Whether what has an origin's name now is still the right destination for its dead letter.

async function wouldGetCopy(
  broker: Broker,
  destination: Destination,
  space: Destination,
  message: StoredMessage,
) {
  const subscribers = subscribersFrom(space, [destination.record]);
  return (
    (await candidatesFor(broker, space, [subscribers], [message])).length > 0 &&
    (await readableBy(broker, destination, [message])).length > 0
  );
}

/** Why the message must not go there. An administrator makes a queue again, but any user may take the other names. */
export async function objectionTo(
  broker: Broker,
  destination: Destination,
  { inTransit, topic }: ExceptionDetails,
  message: StoredMessage,
): Promise<string | undefined> {
  const { record, space, uuid } = destination;
  const name = quoted(destination.name);
  if (record.type === 'topicSpace' && topic === undefined) {
    if (!inTransit) return `${name} is a topic space. Publish it again.`;
    // An earlier release did not keep a bridge's topic.
    if (!message.origins && message.content.topic === undefined)
      return `It does not say which topic of ${name} it was meant for. Publish it again.`;
  }
  if (inTransit || message.origins?.includes(uuid)) return undefined;
  if (message.origins && record.settings.temporary)
    return `${name} is a later temporary queue of that name.`;
  if (space && !(await wouldGetCopy(broker, destination, space, message)))
    return `The subscription ${name} does not get that topic.`;
  return undefined;
}

/** The queue as only the point where the message failed, while that is in use. Its consumers may read no other. */
export function atPoint(
  destination: Destination,
  name: string | undefined,
  now: number,
): Destination {
  const points = inUse(destination.points, now).filter((point) => point.name === name);
  return points.length > 0 ? { ...destination, points } : destination;
}
