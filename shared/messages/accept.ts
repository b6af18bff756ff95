import { isSystemQueue } from '../destinations/catalog.ts';
import { type Queue, sendingPartition } from '../destinations/queue.ts';
import { BrokerError, quoted } from '../errors.ts';
import { limits, SECOND_MS } from '../limits.ts';
import { publisherOf } from '../topics/subscribers.ts';
import { bodyBytes, type Message, sizeOf } from './message.ts';
import { propertyBytes } from './properties.ts';
import { levelOf } from './reliability.ts';
import type { OutgoingMessage } from './schemas.ts';

function refuseAbove(limit: number, bytes: number, what: string, remedy: string): void {
  if (bytes > limit) {
    throw new BrokerError('TooLarge', `${what} ${bytes} bytes; the limit is ${limit}. ${remedy}`);
  }
}

export function checkSizes(messages: OutgoingMessage[]): void {
  let total = 0;
  for (const message of messages) {
    const body = bodyBytes(message);
    const properties = propertyBytes(message.properties);
    refuseAbove(limits.bodyBytes, body, 'A body is', 'Store it elsewhere and send a reference.');
    refuseAbove(limits.propertyBytes, properties, "A message's properties are", 'Use the body.');
    total += body + properties;
  }
  refuseAbove(
    limits.requestContentBytes,
    total,
    'Bodies and properties come to',
    'Split the batch.',
  );
}

/** Applies a destination's defaults and overrides to what a producer sent. */
export function accept(
  queue: Queue,
  messages: OutgoingMessage[],
  sender: string,
  now: number,
  producer?: string,
): Message[] {
  const { name, settings } = queue;
  const isPublication = queue.record.type === 'topicSpace';
  const publisher = isPublication && producer ? publisherOf(sender, producer) : '';
  // For a moment after a change of order, senders still use the old partition.
  const isStrict =
    !queue.foreign &&
    (settings.maintainStrictMessageOrder ||
      sendingPartition(queue.point, now).order !== 'priority');
  // Each subscription applies its own.
  const expirationMs = isPublication ? 0 : settings.expirationMs;
  return messages.map(({ priority, reliability, timeToLiveMs, delayMs, ...content }) => {
    if (delayMs && isStrict) {
      throw new BrokerError(
        'InvalidRequest',
        `${quoted(name)} keeps strict order, so a message cannot have "delayMs".`,
      );
    }
    // The system exception destination has nowhere to pass an expired message on to.
    const lifetimeMs = isSystemQueue(queue.record) ? 0 : expirationMs || timeToLiveMs;
    const expiresAt = lifetimeMs ? now + lifetimeMs : 0;
    // A message that expires while delayed comes due just afterwards, only to leave.
    const latestDueAt = expiresAt ? expiresAt + SECOND_MS : Number.POSITIVE_INFINITY;
    const asked = settings.overrideOfQOSByProducerAllowed ? reliability : undefined;
    return {
      content,
      priority: priority ?? settings.defaultPriority,
      reliability: levelOf(asked ?? settings.reliability),
      size: sizeOf(content),
      sentAt: now,
      expiresAt,
      sender,
      publisher,
      hops: 0,
      dueAt: delayMs ? Math.min(now + delayMs, latestDueAt) : 0,
    };
  });
}
