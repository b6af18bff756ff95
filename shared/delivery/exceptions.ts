import type { Address } from '../destinations/queue.ts';
import { limits } from '../limits.ts';
import { type Message, type StoredMessage, sizeOf } from '../messages/message.ts';
import { isoTime } from '../messages/show.ts';

/** The numbers are the service integration bus's. It has none for expiry. */
const reasons = {
  InvalidRequest: [1, "The topic is not valid in the destination's syntax."],
  DestinationNotFound: [15, 'The destination does not exist.'],
  SendNotAllowed: [17, 'The destination was not taking messages.'],
  Forbidden: [18, 'Its sender may not send there.'],
  TopicForbidden: [20, 'Its sender may not publish on that topic.'],
  DestinationFull: [25, 'The destination was full.'],
  ReliabilityTooHigh: [33, "The reliability is above the destination's maximum."],
  AliasTargetMissing: [28, "The alias's target does not exist."],
  InvalidRoutingPath: [
    37,
    'The routing path names no such destination, or goes on past a topic space.',
  ],
  LinkNotFound: [38, 'There is no link to that bus.'],
  HopLimitReached: [
    43,
    `The message has been passed on ${limits.hops} times, so it is going round in a loop.`,
  ],
  TooLarge: [1, 'Its route has more branches than one commit can hold.'],
  MediationFailed: [101, 'The mediation failed.'],
  MediationMalformed: [102, 'The mediation made a message that is not valid.'],
  DestinationDeleted: [32, 'The destination was deleted.'],
  FailureLimitReached: [35, 'The limit of failed deliveries was reached.'],
  Expired: [200, 'The message expired.'],
} as const;

export type ExceptionCode = keyof typeof reasons;

/** The message as its exception destination gets it: it no longer expires, and its count restarts. */
export function asException(
  message: StoredMessage,
  origin: Omit<Address, 'bus'>,
  { code, cause, now }: { code: ExceptionCode; cause?: string; now: number },
): Message {
  const [reason, text] = reasons[code];
  const { transit, forwardRoutingPath, ...rest } = message.content;
  const exception = {
    reason,
    code,
    detail: cause ? `${text} Last failure: ${cause}` : text,
    bus: transit?.bus,
    destination: transit?.destination ?? origin.destination,
    subscription: transit ? undefined : origin.subscription,
    inTransit: transit && true,
    forwardRoutingPath,
    failedDeliveries: message.failures,
    at: isoTime(now),
  };
  const content = { ...rest, exception };
  const hops = message.hops + 1;
  return { ...message, content, size: sizeOf(content), expiresAt: 0, dueAt: 0, hops, failures: 0 };
}
