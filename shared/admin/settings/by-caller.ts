import { requireRole } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import type { DestinationSettings } from '../../api/schemas/destination-settings.ts';
import { type Caller, principalOf } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { seenThrough } from '../../catalog/aliases.ts';
import type { Address } from '../../catalog/destination.ts';
import { openNamed } from '../../catalog/open.ts';
import type { Edit } from '../../records/edits.ts';
import type { Identity } from './edit-record.ts';
import { permittedEdit, takesOver } from './permit-change.ts';
import { byEdit, type Revision } from './write-record.ts';

/** What a request may say beside its settings. */
export type Given = Pick<Identity, 'type' | 'uuid' | 'owner'>;

/** The revision that a caller's edit makes, with its rights checked against the record as it then is. */
export const byCaller =
  (
    broker: Broker,
    caller: Caller,
    address: Address,
    edit: Edit<DestinationSettings>,
    { owner, ...given }: Given,
  ): Revision =>
  async (location) => {
    const { bus, space, read, resolve } = location;
    const rights = await rightsOf(broker, caller, bus);
    if (space && read) {
      // Another caller may have created it since this one was authorized.
      const { aliases = [] } = await openNamed(broker, bus, address.destination);
      await requireRole(broker, caller, 'admin', seenThrough(aliases, resolve(read.value)));
    }
    const type = space ? 'subscription' : (given.type ?? 'queue');
    const permitted = await permittedEdit(broker, caller, location, edit, type);
    const identity = {
      ...given,
      owner: principalOf(caller),
      takesOver: takesOver(rights, location, owner),
      isAdministered: space && rights.onBus('admin'),
      via: space && address.destination,
    };
    return byEdit(broker, permitted, identity)(location);
  };
