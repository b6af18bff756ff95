import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { orderOf } from '../../catalog/destination-records.ts';
import { subscriptionRecords } from '../../messaging/routing/subscribers.ts';
import { referenceTo } from '../../storage/due-work.ts';
import { addExporters } from './exporters.ts';
import type { Saved } from './put-in-force.ts';
import { putInForce } from './put-in-force.ts';
import { byEdit, writeRecord } from './write-record.ts';

/** Gives each subscription the order that it now inherits. False if time ran out first. */
export async function reorderSubscriptions(
  broker: Broker,
  space: Destination,
  deadline: number,
): Promise<boolean> {
  const changes: Saved[] = [];
  let hasTime = true;
  for await (const { name, settings, generations } of subscriptionRecords(broker, space.uuid)) {
    if (generations.at(-1)?.order === orderOf({ ...space.settings, ...settings })) continue;
    hasTime = broker.clock.now() < deadline;
    if (!hasTime) break;
    changes.push(
      await writeRecord(
        broker,
        { ...referenceTo(space), subscription: name },
        byEdit(broker, { settings: {}, merge: true }),
      ),
    );
  }
  if (changes.length > 0) await putInForce(broker, changes);
  return hasTime;
}

/** Does what a change to a topic space has left undone among its subscriptions. False if time ran out first. */
export async function alignSubscriptions(
  broker: Broker,
  space: Destination,
  deadline: number,
): Promise<boolean> {
  const isReorderDone = await reorderSubscriptions(broker, space, deadline);
  const exporters = await addExporters(broker, space);
  if (exporters.length > 0) await putInForce(broker, exporters);
  return isReorderDone;
}
