import { demandToDelete } from '../../shared/access/changes.ts';
import type { Preconditions } from '../../shared/configuration/edits.ts';
import { isAlias } from '../../shared/destinations/catalog.ts';
import { locate, requireDestination } from '../../shared/destinations/locate.ts';
import type { Address, Queue } from '../../shared/destinations/queue.ts';
import { deleteDestination } from '../../shared/destinations/remove.ts';
import { saveDestination } from '../../shared/destinations/save.ts';
import {
  anyDestinationView,
  destinationEdit,
  destinationList,
} from '../../shared/destinations/schemas.ts';
import { listDestinations, versionedDestination } from '../../shared/destinations/show.ts';
import type { Disposal } from '../../shared/destinations/tombstone.ts';
import { stats } from '../../shared/inspection/stats.ts';
import { totalDepth } from '../../shared/metrics/survey.ts';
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
      versionedDestination(broker, (await requireDestination(broker, params)).queue),
    async save({ broker, caller, params, body }, edit) {
      const { queue, created } = await saveDestination(broker, caller, params, edit, {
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
): Promise<Queue> {
  const { queue } = await requireDestination(broker, address);
  if (!queue.space) await demandToDelete(broker, caller, queue);
  if (deletion.messages && !isAlias(queue.record))
    alsoAudit?.({ count: totalDepth(await stats(broker, address)) });
  return deleteDestination(broker, address, deletion);
}
