import type { Broker } from '../../broker.ts';
import type { Point, Queue } from '../../catalog/destination.ts';
import { onTopic } from '../../catalog/topic-rules.ts';
import type { Ledger, Load } from '../../storage/counters.ts';
import { loadOf, type Message } from '../../storage/message.ts';
import { countedLedger } from '../enqueue/count-backlog.ts';
import { MEASURES, type RoomOptions, roomIn } from '../enqueue/reserve-room.ts';
import { tidyFronts } from './clean-up.ts';

/** Whether a limit, or flow control, would have a say about these arrivals. */
function lacksRoom(queue: Queue, held: Load, arriving: Load): boolean {
  const room = roomIn(queue, held);
  const { flowControlBytes } = queue.settings;
  return (
    MEASURES.some((measure) => arriving[measure] > room[measure]) ||
    (flowControlBytes > 0 && held.bytes >= flowControlBytes)
  );
}

/** The ledger of a point with limits, once what has expired at its head has made way for the messages. */
export async function ledgerPastExpired(
  broker: Broker,
  point: Point,
  messages: Message[],
  patienceMs?: number,
): Promise<Ledger> {
  const arriving = loadOf(messages);
  const terms = [...new Set(messages.map(({ content }) => onTopic(point.queue, content.topic)))];
  for (let chunks = 8; ; chunks *= 4) {
    const ledger = await countedLedger(broker, point, patienceMs);
    const mayHelp = chunks <= 512 && terms.some((queue) => lacksRoom(queue, ledger, arriving));
    if (!(mayHelp && (await tidyFronts(broker, point.partitions, chunks)))) return ledger;
  }
}

/** For every arrival but an exception move, which could set off one in the other direction, without end. */
export const PAST_EXPIRED: RoomOptions = { ledgerFor: ledgerPastExpired };
