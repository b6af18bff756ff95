import { exportsOf } from '../../api/schemas/destination-settings.ts';
import { THE_BROKER } from '../../api/values/callers.ts';
import { EXPORT_PREFIX, exporterSettings } from '../../api/values/transport-names.ts';
import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { locate } from '../../catalog/locate.ts';
import { referenceTo } from '../../storage/due-work.ts';
import type { Saved } from './put-in-force.ts';
import { byEdit, writeRecord } from './write-record.ts';

/** Adds the subscription behind each export that has none. One whose export has ended is left to drain. */
export async function addExporters(broker: Broker, space: Destination): Promise<Saved[]> {
  const added: Saved[] = [];
  for (const transport of exportsOf(space.record.settings)) {
    const address = { ...referenceTo(space), subscription: EXPORT_PREFIX + transport };
    if ((await locate(broker, address)).read) continue;
    added.push(
      await writeRecord(
        broker,
        address,
        byEdit(
          broker,
          { settings: exporterSettings(transport), merge: false },
          { owner: THE_BROKER, isAdministered: true },
        ),
      ),
    );
  }
  return added;
}
