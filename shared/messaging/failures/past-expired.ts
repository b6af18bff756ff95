import type { Broker } from '../../broker.ts';
import type { Destination, Point } from '../../catalog/destination.ts';
import { onTopic } from '../../catalog/topic-rules.ts';
import type { Counters, Load } from '../../storage/counters.ts';
import { loadOf, type Message } from '../../storage/message.ts';
import { completeCounters } from '../enqueue/count-backlog.ts';
import { MEASURES, type RoomOptions, roomIn } from '../enqueue/reserve-room.ts';
import { cleanUpHeads } from './clean-up.ts';

/** Whether a limit, or flow control, would have a say about these arrivals. */
function lacksRoom(destination: Destination, backlog: Load, arriving: Load): boolean {
  const room = roomIn(destination, backlog);
  const { flowControlBytes } = destination.settings;
  return (
    MEASURES.some((measure) => arriving[measure] > room[measure]) ||
    (flowControlBytes > 0 && backlog.bytes >= flowControlBytes)
  );
}

/** The counters of a point with limits, once what has expired at its head has made way for the messages. */
export async function countersPastExpired(
  broker: Broker,
  point: Point,
  messages: Message[],
  patienceMs?: number,
): Promise<Counters> {
  const arriving = loadOf(messages);
  const terms = [
    ...new Set(messages.map(({ content }) => onTopic(point.destination, content.topic))),
  ];
  for (let chunks = 8; ; chunks *= 4) {
    const counters = await completeCounters(broker, point, patienceMs);
    const mayHelp =
      chunks <= 512 && terms.some((destination) => lacksRoom(destination, counters, arriving));
    if (!(mayHelp && (await cleanUpHeads(broker, point.partitions, chunks)))) return counters;
  }
}

/** For every arrival but an exception move, which could set off one in the other direction, without end. */
export const PAST_EXPIRED: RoomOptions = { countersFor: countersPastExpired };
