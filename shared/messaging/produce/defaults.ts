import { type Content, sizeOf } from '../../api/message/content.ts';
import type { OutgoingMessage } from '../../api/schemas/messages.ts';
import { valueOfProperty } from '../../api/values/property-values.ts';
import { levelOf } from '../../api/values/reliability.ts';
import { traceLevels } from '../../api/values/trace-levels.ts';
import { type Destination, sendingPartition } from '../../catalog/destination.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { type Message, publisherOf } from '../../storage/message.ts';

/** As on EMS, where the property's presence asks for a trace. */
function askedByProperty({ properties }: Content): number {
  const asked = properties?.JMS_TIBCO_MSG_TRACE;
  return asked === undefined
    ? 0
    : traceLevels.indexOf(valueOfProperty(asked) === 'body' ? 'body' : 'on');
}

/** Applies a destination's defaults and overrides to what a producer sent. */
export function withDefaults(
  destination: Destination,
  messages: OutgoingMessage[],
  sender: string,
  now: number,
  producer?: string,
): Message[] {
  const { name, settings } = destination;
  const isPublication = destination.record.type === 'topicSpace';
  const publisher = isPublication && producer ? publisherOf(sender, producer) : '';
  // For a moment after a change of order, senders still use the old partition.
  const isStrict =
    !destination.foreign &&
    (settings.maintainStrictMessageOrder ||
      sendingPartition(destination.point, now).order !== 'priority');
  // An alias holds nothing, so its own trace travels with the message.
  const byAlias = destination.aliases?.some((alias) => alias.settings.trace)
    ? traceLevels.indexOf(settings.trace)
    : 0;
  return messages.map(({ priority, reliability, timeToLiveMs, delayMs, trace, ...content }) => {
    if (delayMs && isStrict) {
      throw new BrokerError(
        'InvalidRequest',
        `${quoted(name)} keeps strict order, so a message cannot have "delayMs".`,
      );
    }
    const asked = settings.overrideOfQOSByProducerAllowed ? reliability : undefined;
    return {
      content,
      priority: priority ?? settings.defaultPriority,
      reliability: levelOf(asked ?? settings.reliability),
      size: sizeOf(content),
      sentAt: now,
      expiresAt: timeToLiveMs ? now + timeToLiveMs : 0,
      sender,
      publisher,
      hops: 0,
      trace: Math.max(byAlias, trace ? traceLevels.indexOf(trace) : askedByProperty(content)),
      dueAt: delayMs ? now + delayMs : 0,
    };
  });
}
