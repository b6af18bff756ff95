import type { Broker } from '../../broker.ts';
import type { Destination, Point } from '../../catalog/destination.ts';
import { BrokerError, type Mention, mentioning } from '../../errors.ts';
import type { Counters, Load } from '../../storage/counters.ts';
import { loadOf, type Message } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { completeCounters } from './count-backlog.ts';
import { discardOldest } from './discard-old.ts';

export interface Reservation {
  /** How many of the arriving messages, from the first, are to be left out. */
  dropped: number;
  /** Those, and the older ones that make way. */
  discarded: number;
}

export interface RoomOptions {
  /** Producers are slowed; the broker's own moves are not. */
  flowControl?: boolean;
  /** Treats a `discardOld` queue as full. */
  spareOld?: boolean;
  /** Under `discardOld`, drops even a message that could never fit. */
  neverRefuse?: boolean;
  /** Replaces a plain read of the counters. */
  countersFor?(broker: Broker, point: Point, messages: Message[]): Promise<Counters>;
}

export const MEASURES = ['messages', 'bytes'] as const;

export class DestinationFull extends BrokerError {
  /** How many of the messages, from the first, there is room for. */
  readonly fitting: number;

  constructor(message: Mention, fitting: number) {
    super('DestinationFull', message);
    this.fitting = fitting;
  }
}

export function destinationFull(
  { destination }: Point,
  measure: keyof Load,
  backlog: number,
  arriving: number,
  fitting = 0,
) {
  const setting = measure === 'messages' ? 'maxMessages' : 'maxBytes';
  return new DestinationFull(
    mentioning(
      destination.name,
      (shown) =>
        `${shown} holds ${backlog} ${measure}, and ${arriving} more would pass its ` +
        `${setting} of ${destination.settings[setting]}. Wait for consumers, or raise the limit.`,
    ),
    fitting,
  );
}

export const roomIn = ({ settings }: Destination, backlog: Load): Load => ({
  messages: (settings.maxMessages || Number.POSITIVE_INFINITY) - backlog.messages,
  bytes: (settings.maxBytes || Number.POSITIVE_INFINITY) - backlog.bytes,
});

export function checkFlow({ name, record, settings }: Destination, bytes: number): void {
  if (settings.flowControlBytes === 0 || bytes < settings.flowControlBytes) return;
  const detail = mentioning(
    name,
    (shown) =>
      `${shown} holds ${bytes} bytes, and its flowControlBytes is ${settings.flowControlBytes}. ` +
      'Nothing was stored; send again when consumers have caught up.',
  );
  // One requester must not hold up a responder that serves many.
  throw record.settings.temporary
    ? new DestinationFull(detail, 0)
    : new BrokerError('FlowControlled', detail);
}

/** Lets the unit of work commit only while the point has room for the messages, making room if it may. */
export async function reserveRoom(
  unit: UnitOfWork,
  point: Point,
  messages: Message[],
  { flowControl, spareOld, neverRefuse, countersFor }: RoomOptions,
): Promise<Reservation> {
  const { settings } = point.destination;
  const limit = roomIn(point.destination, { messages: 0, bytes: 0 });
  const arriving = loadOf(messages);
  const counters = await (countersFor?.(unit.broker, point, messages) ??
    completeCounters(unit.broker, point));
  // The unit of work may already acknowledge messages here.
  const backlog = (measure: keyof Load) => counters[measure] + unit.growth(point)[measure];
  const excess = (): Load => ({
    messages: backlog('messages') + arriving.messages - limit.messages,
    bytes: backlog('bytes') + arriving.bytes - limit.bytes,
  });
  const overflowing = () => MEASURES.find((measure) => excess()[measure] > 0);

  if (flowControl) checkFlow(point.destination, backlog('bytes'));

  const reservation = { dropped: 0, discarded: 0 };
  const measure = overflowing();
  if (measure) {
    const neverFits = !neverRefuse && messages.some(({ size }) => size > limit.bytes);
    if (settings.overflowPolicy !== 'discardOld' || spareOld || neverFits) {
      const passed = neverFits ? 'bytes' : measure;
      let bytes = backlog('bytes');
      const fitting = messages.findIndex(({ size }, index) => {
        bytes += size;
        return bytes > limit.bytes || backlog('messages') + index >= limit.messages;
      });
      throw destinationFull(point, passed, backlog(passed), arriving[passed], fitting);
    }
    const discarded = await discardOldest(unit, point, counters, excess());
    if (discarded === undefined) return reservation;
    reservation.discarded = discarded;
    // All that is left is leased, so the arriving messages are the oldest that can go.
    for (; overflowing() && arriving.messages > 0; arriving.messages--) {
      arriving.bytes -= messages[reservation.dropped++]?.size ?? 0;
    }
    reservation.discarded += reservation.dropped;
  }

  for (const measure of MEASURES) {
    if (arriving.messages === 0 || !Number.isFinite(limit[measure])) continue;
    unit.requireCounters(point, [measure, 'absentOrAtMost', counters[measure] - excess()[measure]]);
  }
  reservation.discarded += unit.discardedAhead.get(point.id) ?? 0;
  return reservation;
}
