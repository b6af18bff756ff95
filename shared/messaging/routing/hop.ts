import { levelOf } from '../../api/values/reliability.ts';
import { type Named, qualified } from '../../api/values/routing-paths.ts';
import { isTopic } from '../../api/values/topic-syntax.ts';
import type { Destination } from '../../catalog/destination.ts';
import type { DeadEnd } from '../../catalog/open.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { limits } from '../../limits.ts';
import { edited, type StoredMessage } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import type { ExceptionCode, Fault } from '../failures/exceptions.ts';
import { deadLetter } from '../failures/moves.ts';
import { pathOf } from './paths.ts';

export interface Hop {
  /** Whose exception destination takes what the target will not. */
  origin: Destination;
  to: Named;
  byPath?: boolean;
  /** Present for a bridge, with the topic that it publishes on. */
  bridge?: { topic?: string };
  /** A subscription's `deliverTo`. The messages have not left it, so this does not count as a hop. */
  isDelivery?: boolean;
  /** They come over a link, so the origin only stands in for where they were. */
  hasCrossed?: boolean;
}

/** The message as it arrives at the target of a hop. */
export function asSeenBy(
  { record }: Destination,
  message: StoredMessage,
  { bridge, isDelivery }: Pick<Hop, 'bridge' | 'isDelivery'>,
  now: number,
): StoredMessage {
  const moved = { ...message, arrivedAt: now, hops: message.hops + (isDelivery ? 0 : 1) };
  if (record.type === 'queue') return moved;
  // Another topic means other contents, and so a payload of its own.
  const { topic, retain } = message.content;
  return edited(moved, {
    topic: bridge?.topic ?? topic,
    retain: bridge ? undefined : retain,
    bridged: bridge && true,
  });
}

function faultAtDeadEnd({ missing, aliases }: DeadEnd, { byPath }: Hop): ExceptionCode {
  if (missing === 'link') return 'LinkNotFound';
  if (aliases.length > 0) return 'AliasTargetMissing';
  return byPath ? 'InvalidRoutingPath' : 'DestinationNotFound';
}

/** Why a message cannot make a hop, as far as that is known without trying. */
export function faultOnHop(
  message: StoredMessage,
  hop: Hop,
  target: Destination | DeadEnd,
  denial: ExceptionCode | undefined,
): ExceptionCode | undefined {
  const { isDelivery, bridge } = hop;
  if (message.hops >= limits.hops && !isDelivery) return 'HopLimitReached';
  if ('missing' in target) return faultAtDeadEnd(target, hop);
  if (denial) return denial;
  if (message.reliability > levelOf(target.settings.maxReliability)) return 'ReliabilityTooHigh';
  if (target.record.type !== 'topicSpace') return undefined;
  if (isDelivery) return 'DestinationNotFound';
  if (pathOf(message).length + target.settings.defaultForwardRoutingPath.length > 0)
    return 'InvalidRoutingPath';
  return isTopic(syntaxOf(target), bridge?.topic ?? message.content.topic ?? '')
    ? undefined
    : 'InvalidRequest';
}

/** Stages messages on the origin's exception destination, with all that a redrive needs to make the hop. */
export function deadLetterHop(unit: UnitOfWork, messages: StoredMessage[], hop: Hop, fault: Fault) {
  const { origin, to, bridge, isDelivery } = hop;
  const { bus, destination } = qualified(to, origin.bus.name);
  const transit = {
    bus: bus === origin.bus.name ? undefined : bus,
    destination,
    bridged: Boolean(bridge || isDelivery),
    topic: bridge?.topic,
  };
  return deadLetter(
    unit,
    origin,
    messages.map((one) => edited(one, { transit })),
    fault,
  );
}
