import type { DestinationSettings } from '../../api/schemas/destination-settings.ts';
import type { Caller } from '../../api/values/callers.ts';
import { isSystemName } from '../../api/values/names.ts';
import { type Broker, tolerate } from '../../broker.ts';
import type { Address } from '../../catalog/destination.ts';
import { replayRetained } from '../../messaging/routing/retained.ts';
import type { Edit } from '../../records/edits.ts';
import { referenceTo } from '../../storage/due-work.ts';
import { reorderSubscriptions } from './align-subscriptions.ts';
import { byCaller, type Given } from './by-caller.ts';
import { checkName } from './check-settings.ts';
import { addExporters } from './exporters.ts';
import { IN_REQUEST_MS, isReordered } from './follow-up-jobs.ts';
import { putInForce, wakeDrains } from './put-in-force.ts';
import type { Revision } from './write-record.ts';
import { writeRecord } from './write-record.ts';

/** Creates or changes a destination or a subscription, as a caller asks. */
export function saveDestination(
  broker: Broker,
  caller: Caller,
  address: Address,
  edit: Edit<DestinationSettings>,
  given: Given,
) {
  if (address.subscription === undefined) checkName(address.destination);
  else if (isSystemName(address.subscription) && !edit.merge) checkName(address.subscription);
  return reviseDestination(broker, address, byCaller(broker, caller, address, edit, given));
}

/** Changes a record, and answers once the change is in force. */
export async function reviseDestination(broker: Broker, address: Address, revise: Revision) {
  const { before, after } = await writeRecord(broker, address, revise);
  // A new destination is found at once, but the fan-out must first hear of a new subscription.
  const exporters = await addExporters(broker, after);
  const hasImports = after.record.settings.import !== undefined;
  if (before || after.space || hasImports || exporters.length > 0)
    await putInForce(broker, [{ before, after }, ...exporters]);
  await wakeDrains(broker, after);
  if (isReordered(before, after))
    await reorderSubscriptions(broker, after, broker.clock.now() + IN_REQUEST_MS);
  if (!before && after.space) {
    await tolerate(
      broker,
      'replay retained publications',
      replayRetained(broker, referenceTo(after), broker.clock.now() + IN_REQUEST_MS),
    );
  }
  return { destination: after, created: !before };
}
