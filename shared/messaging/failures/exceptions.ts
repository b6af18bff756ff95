import { type Content, sizeOf } from '../../api/message/content.ts';
import { addressOf, type Destination } from '../../catalog/destination.ts';
import { limits } from '../../limits.ts';
import { isoTime } from '../../ports/clock.ts';
import { copyBy, type Message, type StoredMessage } from '../../storage/message.ts';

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

export interface Fault {
  code: ExceptionCode;
  cause?: string;
  /** The destination that refused it, where it would have stayed. The dead letter is that one's too. */
  refusedBy?: Destination;
}

/** What a redrive needs, to go on with the delivery. */
function interruptionOf(
  { content, dueAt: ownDueAt }: StoredMessage,
  origin: Destination,
  now: number,
) {
  const { transit, forwardRoutingPath } = content;
  const dueAt = transit?.dueAt ?? content.dueAt ?? ownDueAt ?? 0;
  const wasInOutbox = !transit && origin.record.type === 'topicSpace';
  const hadChoice = !transit && origin.record.type === 'queue' && origin.points.length > 1;
  return {
    queuePoint: hadChoice ? origin.point.name : undefined,
    inTransit: transit && true,
    forwardRoutingPath,
    topic: wasInOutbox ? (content.topic ?? '') : transit?.topic,
    bridged: (transit?.bridged ?? ((transit || wasInOutbox) && content.bridged)) || undefined,
    dueAt: dueAt > now ? isoTime(dueAt) : undefined,
  };
}

/**
 * The message as its exception destination gets it: it no longer expires, and its count restarts. One that
 * is a dead letter already stays that of its first failure.
 */
export function asDeadLetter(
  message: StoredMessage,
  origin: Destination,
  { code, cause, refusedBy }: Fault,
  now: number,
): Message {
  const [reason, text] = reasons[code];
  const { transit, forwardRoutingPath, dueAt, exception: first, ...rest } = message.content;
  const { destination, subscription } = addressOf(origin);
  const failure = {
    reason,
    code,
    detail: cause ? `${text} Last failure: ${cause}` : text,
    bus: transit?.bus,
    destination: transit?.destination ?? destination,
    subscription: transit ? undefined : subscription,
    at: isoTime(now),
  };
  const content: Content = first
    ? { ...rest, exception: { ...first, latest: failure } }
    : {
        ...rest,
        exception: {
          ...failure,
          ...interruptionOf(message, origin, now),
          failedDeliveries: message.failures,
        },
        authority: transit?.authority ?? message.authority,
      };
  const origins = [origin, refusedBy ?? []].flat().map(({ uuid }) => uuid);
  return {
    ...message,
    content,
    size: sizeOf(content),
    origins: first ? message.origins : origins.join(' '),
    // Each subscription has a copy under the same id, and they may share an exception destination.
    copy: origin.space && !transit ? copyBy(origin.uuid, message) : message.copy,
    // It must not share its publication's payload, which lacks all this.
    source: undefined,
    hops: message.hops + 1,
    expiresAt: 0,
    dueAt: 0,
    failures: 0,
  };
}

/** Why it moved last. */
export const lastFailureOf = ({ content: { exception } }: Message) =>
  exception?.latest ?? exception;
