import * as z from 'zod/mini';
import { totalDepth } from '../../admin/inspection/metrics-snapshot.ts';
import { stats } from '../../admin/inspection/stats.ts';
import { requireToDelete } from '../../admin/settings/permit-change.ts';
import { deleteDestination } from '../../admin/settings/remove-destination.ts';
import { saveDestination } from '../../admin/settings/save-destination.ts';
import { listDestinations, versionedDestination } from '../../admin/settings/show-destination.ts';
import { listSubscriptions, versionedSubscription } from '../../admin/settings/subscriptions.ts';
import {
  anyDestinationView,
  destinationEdit,
  destinationList,
  subscriptionEdit,
  subscriptionList,
  subscriptionView,
} from '../../api/schemas/destinations.ts';
import type { Address, Destination } from '../../catalog/destination.ts';
import { isAlias } from '../../catalog/destination-records.ts';
import { locate, requireDestination } from '../../catalog/locate.ts';
import { clearRetained } from '../../messaging/routing/retained.ts';
import { fields, name, optional, topicText } from '../../validation/fields.ts';
import { paging } from '../../validation/paging.ts';
import { ofCount } from '../audit-details.ts';
import { type Call, ON_A_BUS, ON_A_DESTINATION, operation } from '../operation.ts';
import { type Deletion, settingsOperations } from '../settings.ts';

/** What is deleted with its messages is audited with their number, as a purge is. */
async function removeCounting(
  { broker, caller, params: address, alsoAudit }: Call<Address>,
  deletion: Deletion,
): Promise<Destination> {
  const { destination } = await requireDestination(broker, address);
  if (!destination.space) await requireToDelete(broker, caller, destination);
  if (deletion.messages && !isAlias(destination.record))
    alsoAudit?.({ count: totalDepth(await stats(broker, address)) });
  return deleteDestination(broker, address, deletion);
}

export const destinationOperations = {
  listDestinations: operation({
    name: 'listDestinations',
    summary: 'List the destinations of a bus, by name',
    params: ON_A_BUS,
    access: 'connector',
    input: fields(paging),
    output: destinationList,
    audit: false,
    run: ({ broker, caller, params, input }) => listDestinations(broker, caller, params.bus, input),
  }),
  destination: settingsOperations({
    noun: 'Destination',
    params: ON_A_DESTINATION,
    access: { show: 'anyRole', save: 'adminOrCreator', remove: 'adminOfName' },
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
    async save({ broker, caller, params, input }, edit) {
      const { destination, created } = await saveDestination(broker, caller, params, edit, {
        type: input.type,
        uuid: input.uuid,
      });
      return { ...(await versionedDestination(broker, destination)), created };
    },
    disposals: ['discard', 'move'],
    remove: async (call, deletion) =>
      (await versionedDestination(call.broker, await removeCounting(call, deletion))).view,
  }),
  listSubscriptions: operation({
    name: 'listSubscriptions',
    summary: 'List the subscriptions of a topic space, by name',
    params: ON_A_DESTINATION,
    access: 'anyRole',
    input: fields(paging),
    output: subscriptionList,
    audit: false,
    run: ({ broker, caller, params, input }) => listSubscriptions(broker, caller, params, input),
  }),
  subscription: settingsOperations({
    noun: 'Subscription',
    params: fields({ ...ON_A_DESTINATION.shape, subscription: name }),
    access: { show: 'anyRole', save: 'adminOrCreator', remove: 'adminOfName' },
    view: subscriptionView,
    edit: subscriptionEdit,
    split: ({ name, uuid, owner, sources, overrides, ...settings }, { subscription }) => ({
      settings,
      given: { name },
      actual: { name: subscription },
    }),
    exists: async ({ broker, params }) => (await locate(broker, params)).read,
    show: async ({ broker, params }) =>
      versionedSubscription((await requireDestination(broker, params)).destination),
    async save({ broker, caller, params, input }, edit) {
      const { destination, created } = await saveDestination(broker, caller, params, edit, {
        uuid: input.uuid,
        owner: input.owner ?? undefined,
      });
      return { ...versionedSubscription(destination), created };
    },
    disposals: ['discard', 'move'],
    remove: async (call, deletion) =>
      versionedSubscription(await removeCounting(call, deletion)).view,
  }),
  clearRetained: operation({
    name: 'clearRetained',
    summary: 'Forget the publication that a topic has retained',
    params: ON_A_DESTINATION,
    access: 'admin',
    input: fields({ topic: optional('Default: the root.', topicText) }),
    output: z.object({ count: z.int() }),
    audit: { details: ofCount },
    run: async ({ broker, params, input }) => ({
      count: await clearRetained(broker, params, input.topic),
    }),
  }),
};
