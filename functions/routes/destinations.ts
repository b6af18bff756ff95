import { totalDepth } from '../../shared/admin/inspection/metrics-snapshot.ts';
import { stats } from '../../shared/admin/inspection/stats.ts';
import { requireToDelete } from '../../shared/admin/settings/permit-change.ts';
import { deleteDestination } from '../../shared/admin/settings/remove-destination.ts';
import { saveDestination } from '../../shared/admin/settings/save-destination.ts';
import {
  listDestinations,
  versionedDestination,
} from '../../shared/admin/settings/show-destination.ts';
import type { Disposal } from '../../shared/admin/settings/tombstone.ts';
import {
  anyDestinationView,
  destinationEdit,
  destinationList,
} from '../../shared/api/schemas/destinations.ts';
import type { Address, Destination } from '../../shared/catalog/destination.ts';
import { isAlias } from '../../shared/catalog/destination-records.ts';
import { locate, requireDestination } from '../../shared/catalog/locate.ts';
import type { Preconditions } from '../../shared/records/edits.ts';
import { fields, paging } from '../../shared/validation/fields.ts';
import type { Request } from '../http/route.ts';
import { BUS, DESTINATION, route } from '../http/route.ts';
import { settingsRoutes } from './settings.ts';

export const destinationRoutes = [
  route({
    method: 'GET',
    path: `${BUS}/destinations`,
    operationId: 'listDestinations',
    access: 'connector',
    summary: 'List the destinations of a bus, by name',
    query: fields(paging),
    answer: destinationList,
    handle: async ({ broker, caller, params, query }) => ({
      answer: await listDestinations(broker, caller, params.bus, query),
    }),
  }),
  ...settingsRoutes({
    path: DESTINATION,
    noun: 'Destination',
    access: { show: 'user', save: 'editor', remove: 'keeper' },
    view: anyDestinationView,
    edit: destinationEdit,
    split: ({ name, type, uuid, sources, overrides, effective, ...settings }, { destination }) => ({
      settings,
      given: { name },
      actual: { name: destination },
    }),
    exists: async ({ broker, params }) => (await locate(broker, params)).read,
    show: async ({ broker, params }) =>
      versionedDestination(broker, (await requireDestination(broker, params)).destination),
    async save({ broker, caller, params, body }, edit) {
      const { destination: queue, created } = await saveDestination(broker, caller, params, edit, {
        type: body.type,
        uuid: body.uuid,
      });
      return { ...(await versionedDestination(broker, queue)), created };
    },
    disposals: ['discard', 'move'],
    remove: async (request, deletion) =>
      (
        await versionedDestination(
          request.broker,
          await removeCounting(request, request.params, deletion),
        )
      ).view,
  }),
];

/** What is deleted with its messages is audited with their number, as a purge is. */
export async function removeCounting(
  { broker, caller, alsoAudit }: Pick<Request, 'broker' | 'caller' | 'alsoAudit'>,
  address: Address,
  deletion: Preconditions & { messages?: Disposal },
): Promise<Destination> {
  const { destination } = await requireDestination(broker, address);
  if (!destination.space) await requireToDelete(broker, caller, destination);
  if (deletion.messages && !isAlias(destination.record))
    alsoAudit?.({ count: totalDepth(await stats(broker, address)) });
  return deleteDestination(broker, address, deletion);
}
