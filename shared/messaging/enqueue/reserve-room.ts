import type { Broker } from '../../broker.ts';
import type { Point, Queue } from '../../catalog/destination.ts';
import { BrokerError, quoted } from '../../errors.ts';
import type { Ledger, Load } from '../../storage/counters.ts';
import { loadOf, type Message } from '../../storage/message.ts';
import type { Change } from '../../storage/unit-of-work.ts';
import { countedLedger } from './count-backlog.ts';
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
  /** Takes the place of a plain read of the ledger. */
  ledgerFor?(broker: Broker, point: Point, messages: Message[]): Promise<Ledger>;
}

export const MEASURES = ['messages', 'bytes'] as const;

export class DestinationFull extends BrokerError {
  /** How many of the messages, from the first, there is room for. */
  readonly fitting: number;

  constructor(message: string, fitting: number) {
    super('DestinationFull', message);
    this.fitting = fitting;
  }
}

export function destinationFull(
  { queue }: Point,
  measure: keyof Load,
  held: number,
  arriving: number,
  fitting = 0,
) {
  const setting = measure === 'messages' ? 'maxMessages' : 'maxBytes';
  return new DestinationFull(
    `${quoted(queue.name)} holds ${held} ${measure}, and ${arriving} more would pass its ` +
      `${setting} of ${queue.settings[setting]}. Wait for consumers, or raise the limit.`,
    fitting,
  );
}

export const roomIn = ({ settings }: Queue, held: Load): Load => ({
  messages: (settings.maxMessages || Number.POSITIVE_INFINITY) - held.messages,
  bytes: (settings.maxBytes || Number.POSITIVE_INFINITY) - held.bytes,
});

export function checkFlow({ name, record, settings }: Queue, bytes: number): void {
  if (settings.flowControlBytes === 0 || bytes < settings.flowControlBytes) return;
  const detail =
    `${quoted(name)} holds ${bytes} bytes, and its flowControlBytes is ${settings.flowControlBytes}. ` +
    'Nothing was stored; send again when consumers have caught up.';
  // One requester must not hold up a responder that serves many.
  throw record.settings.temporary
    ? new DestinationFull(detail, 0)
    : new BrokerError('FlowControlled', detail);
}

/** Lets the change commit only while the point has room for the messages, making room if it may. */
export async function reserveRoom(
  change: Change,
  point: Point,
  messages: Message[],
  { flowControl, spareOld, neverRefuse, ledgerFor }: RoomOptions,
): Promise<Reservation> {
  const { settings } = point.queue;
  const limit = roomIn(point.queue, { messages: 0, bytes: 0 });
  const arriving = loadOf(messages);
  const ledger = await (ledgerFor?.(change.broker, point, messages) ??
    countedLedger(change.broker, point));
  // The change may already acknowledge messages here.
  const held = (measure: keyof Load) => ledger[measure] + change.growth(point)[measure];
  const excess = (): Load => ({
    messages: held('messages') + arriving.messages - limit.messages,
    bytes: held('bytes') + arriving.bytes - limit.bytes,
  });
  const overflowing = () => MEASURES.find((measure) => excess()[measure] > 0);

  if (flowControl) checkFlow(point.queue, held('bytes'));

  const reservation = { dropped: 0, discarded: 0 };
  const measure = overflowing();
  if (measure) {
    const neverFits = !neverRefuse && messages.some(({ size }) => size > limit.bytes);
    if (settings.overflowPolicy !== 'discardOld' || spareOld || neverFits) {
      const passed = neverFits ? 'bytes' : measure;
      let bytes = held('bytes');
      const fitting = messages.findIndex(({ size }, index) => {
        bytes += size;
        return bytes > limit.bytes || held('messages') + index >= limit.messages;
      });
      throw destinationFull(point, passed, held(passed), arriving[passed], fitting);
    }
    const discarded = await discardOldest(change, point, ledger, excess());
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
    change.requireLedger(point, [measure, 'absentOrAtMost', ledger[measure] - excess()[measure]]);
  }
  reservation.discarded += change.discardedAhead.get(point.id) ?? 0;
  return reservation;
}
