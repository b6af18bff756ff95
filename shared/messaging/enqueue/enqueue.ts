import { levelOf, reliabilities } from '../../api/values/reliability.ts';
import {
  addressOf,
  type Destination,
  type Partition,
  type Point,
  sendingPartition,
} from '../../catalog/destination.ts';
import { isSystemQueue } from '../../catalog/destination-records.ts';
import { findDestination } from '../../catalog/open.ts';
import { isForwarded, type PointAffinity, pointsToSendTo } from '../../catalog/points.ts';
import { picked } from '../../collections.ts';
import { BrokerError, hasCode, quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { mintId } from '../../records/ids.ts';
import { buildChunks, cutIntoRuns, insertChunks } from '../../storage/build-chunks.ts';
import { wakeToForward, wakeToPush } from '../../storage/due-work.ts';
import { arrivalOf, edited, identified, type Message } from '../../storage/message.ts';
import { appendInSequence } from '../../storage/sequence.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { forgetCount } from './count-backlog.ts';
import { type RoomOptions, reserveRoom } from './reserve-room.ts';

/** The ids of a request run on from `firstId`, so this is all that an idempotency key must keep. */
export interface Enqueued {
  firstId: string;
  count: number;
  discarded: number;
}

export interface EnqueueOptions extends PointAffinity {
  after?: string;
  /** Where the messages are to sort, unless strict order puts them at the end. */
  firstId?: string;
}

/** The codes with which a destination turns messages away. Nothing has been staged when it does. */
export const REFUSALS = ['SendNotAllowed', 'ReliabilityTooHigh', 'DestinationFull'] as const;

/** Throws unless the destination takes these messages now, whatever it holds. */
export function checkAccepts(
  { name, record, foreign, settings, closed }: Destination,
  messages: Message[],
): void {
  if (record.type === 'link' && !foreign) {
    throw new BrokerError(
      'SendNotAllowed',
      `${quoted(name)} is a link. Send to a destination on its bus.`,
    );
  }
  if (closed) throw new BrokerError('SendNotAllowed', `${quoted(name)} is being deleted.`);
  if (!settings.sendAllowed) {
    throw new BrokerError(
      'SendNotAllowed',
      `${quoted(name)} does not take messages now. An administrator can set sendAllowed.`,
    );
  }
  const highest = levelOf(settings.maxReliability);
  const above = messages.find(({ reliability }) => reliability > highest);
  if (above) {
    throw new BrokerError(
      'ReliabilityTooHigh',
      `${reliabilities[above.reliability]} is above the maxReliability of ${quoted(name)}. ` +
        `Ask for ${settings.maxReliability} or lower.`,
    );
  }
}

/** Stages messages in a partition, whatever its destination's settings and limits say. */
export async function append(
  unit: UnitOfWork,
  partition: Partition,
  messages: Message[],
  {
    after,
    firstId: given,
    dropped,
  }: Pick<EnqueueOptions, 'after' | 'firstId'> & { dropped?: number } = {},
): Promise<string> {
  const { broker } = unit;
  const { destination } = partition.point;
  if (destination.limitedSince === undefined) {
    unit.afterwards(async () => {
      // Limits may have been set, and the backlog counted, while this request was stalled.
      const current = await findDestination(broker, addressOf(destination));
      if (current?.limitedSince !== undefined) await forgetCount(broker, partition.point);
    });
  }
  if (isForwarded(partition.point)) await wakeToForward(unit, destination);
  else if (destination.record.settings.push) await wakeToPush(unit, destination);
  const runs = cutIntoRuns(partition, messages, dropped);
  const isStrict = partition.order !== 'priority';
  const firstId = isStrict
    ? await appendInSequence(unit, partition, runs, after)
    : (given ?? mintId(broker, after));
  if (!isStrict) await insertChunks(unit, await buildChunks(broker, partition, runs, firstId));
  if (dropped)
    unit.drop(partition.point, identified(messages.slice(0, dropped), firstId), 'overflow');
  return firstId;
}

/** Applies the `expirationMs` of the destination that stores the messages, but to no dead letter. A topic space's is for its subscriptions. */
function expiring({ record, settings }: Destination, messages: Message[]): Message[] {
  const lifetimeMs = record.type === 'topicSpace' ? 0 : settings.expirationMs;
  // The system exception destination has nowhere to pass an expired message on to.
  const isLasting = isSystemQueue(record);
  if (!lifetimeMs && !isLasting && !messages.some(({ dueAt }) => dueAt)) return messages;
  return messages.map((message) => {
    const { dueAt = 0 } = message;
    const expiresAt =
      isLasting || message.content.exception
        ? 0
        : lifetimeMs
          ? arrivalOf(message) + lifetimeMs
          : message.expiresAt;
    if (!expiresAt || dueAt <= expiresAt + SECOND_MS) return { ...message, expiresAt };
    // A message that expires while delayed comes due just afterwards, only to leave.
    const content = { ...message.content, dueAt };
    return { ...message, content, source: undefined, expiresAt, dueAt: expiresAt + SECOND_MS };
  });
}

/** A point that the broker drains takes messages at once, and notes what they will need further on. */
function inTransit(
  { foreign, aliases = [], name, points, point }: Destination,
  messages: Message[],
): Message[] {
  const isScoped = aliases.some(({ settings }) => settings.queuePoints ?? settings.mediationPoints);
  const scope =
    points.length < point.destination.points.length ? points.map((one) => one.name) : undefined;
  const addressed = foreign ?? (isScoped ? { destination: name, queuePoints: scope } : {});
  return messages.map((one) => {
    const kept = picked(one, ['dueAt', 'expiresAt', 'arrivedAt', 'authority']);
    return Object.assign(edited(one, { transit: Object.assign({}, addressed, kept) }), {
      dueAt: 0,
    });
  });
}

/** Stages messages on one of the points, without asking whether the destination accepts them. */
export async function enqueue(
  unit: UnitOfWork,
  destination: Destination,
  points: Point[],
  arriving: Message[],
  options: RoomOptions & EnqueueOptions,
): Promise<Enqueued> {
  const { broker } = unit;
  const [point, ...others] = pointsToSendTo(broker, destination, points, options) as [
    Point,
    ...Point[],
  ];
  let messages = isForwarded(point) ? inTransit(destination, arriving) : arriving;
  messages = expiring(destination, messages);
  let chosen = point;
  let reservation = { dropped: 0, discarded: 0 };
  while (destination.limitedSince !== undefined) {
    try {
      reservation = await reserveRoom(unit, chosen, messages, options);
      break;
    } catch (error) {
      const next = others.shift();
      if (!next || !hasCode(error, 'DestinationFull', 'FlowControlled')) throw error;
      chosen = next;
    }
  }
  const partition = sendingPartition(chosen, broker.clock.now());
  // Strict order cannot have a delay. A producer is told so, but what is passed on comes at once.
  if (partition.order !== 'priority' && messages.some(({ dueAt }) => dueAt)) {
    messages = messages.map((message) => ({ ...message, dueAt: 0 }));
  }
  const { after, firstId: given } = options;
  const firstId = await append(unit, partition, messages, {
    after,
    firstId: given,
    dropped: reservation.dropped,
  });
  return { firstId, count: messages.length, discarded: reservation.discarded };
}

/** Stages messages on a queue point, with no mediation, routing path or bridge. The destination may refuse them. */
export async function enqueueDirectly(
  unit: UnitOfWork,
  destination: Destination,
  messages: Message[],
  options: RoomOptions & EnqueueOptions = {},
): Promise<Enqueued> {
  checkAccepts(destination, messages);
  return enqueue(unit, destination, destination.points, messages, options);
}
