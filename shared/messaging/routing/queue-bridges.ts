import { THE_BROKER } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { BusRecord } from '../../catalog/buses.ts';
import type { Destination } from '../../catalog/destination.ts';
import { outOfTime } from '../../ports/connection.ts';
import { filterInSteps, paced } from '../../ports/pace.ts';
import { copyBy, type StoredMessage } from '../../storage/message.ts';
import { compileFilter, EVERYTHING } from '../messages/filter.ts';

// A bridge from a queue copies in the commit that stores the originals. One from a topic space is part of fan-out.

type Bridge = NonNullable<BusRecord['bridges']>[number];

export const queueBridgesFrom = ({ bus, record }: Destination): Bridge[] =>
  bus.bridges?.filter(({ settings }) => settings.source === record.name) ?? [];

/** `startedAt` is when the originals were staged. */
export async function copiesFor(
  broker: Broker,
  { uuid, settings }: Bridge,
  originals: StoredMessage[],
  startedAt: number,
): Promise<StoredMessage[]> {
  const { matches } = compileFilter(settings) ?? EVERYTHING;
  const matching = await paced(broker, filterInSteps(originals, matches));
  // Selectors can be slow, and the collector takes an old payload with no chunk for an orphan.
  if (broker.clock.now() > startedAt + broker.graceMs / 2) throw outOfTime();
  return matching.map((one) => ({ ...one, authority: THE_BROKER, copy: copyBy(uuid, one) }));
}
