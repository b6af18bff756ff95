import * as z from 'zod/mini';
import { saveDestination } from '../../shared/admin/settings/save-destination.ts';
import {
  listSubscriptions,
  versionedSubscription,
} from '../../shared/admin/settings/subscriptions.ts';
import {
  subscriptionEdit,
  subscriptionList,
  subscriptionView,
} from '../../shared/api/schemas/destinations.ts';
import { locate, requireDestination } from '../../shared/catalog/locate.ts';
import { clearRetained } from '../../shared/messaging/routing/retained.ts';
import { fields, optional, paging, topicText } from '../../shared/validation/fields.ts';
import { DESTINATION, route, SUBSCRIPTION } from '../http/route.ts';
import { removeCounting } from './destinations.ts';
import { settingsRoutes } from './settings.ts';

export const subscriptionRoutes = [
  route({
    method: 'GET',
    path: `${DESTINATION}/subscriptions`,
    operationId: 'listSubscriptions',
    access: 'user',
    summary: 'List the subscriptions of a topic space, by name',
    query: fields(paging),
    answer: subscriptionList,
    handle: async ({ broker, caller, params, query }) => ({
      answer: await listSubscriptions(broker, caller, params, query),
    }),
  }),
  route({
    method: 'DELETE',
    path: `${DESTINATION}/retained`,
    operationId: 'clearRetained',
    access: 'admin',
    summary: 'Forget the publication that a topic has retained',
    query: fields({ topic: optional('Default: the root.', topicText) }),
    answer: z.object({ count: z.int() }),
    handle: async ({ broker, params, query }) => ({
      answer: { count: await clearRetained(broker, params, query.topic) },
    }),
  }),
  ...settingsRoutes({
    path: SUBSCRIPTION,
    noun: 'Subscription',
    access: { show: 'user', save: 'editor', remove: 'keeper' },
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
    async save({ broker, caller, params, body }, edit) {
      const { destination, created } = await saveDestination(broker, caller, params, edit, {
        uuid: body.uuid,
        owner: body.owner ?? undefined,
      });
      return { ...versionedSubscription(destination), created };
    },
    disposals: ['discard', 'move'],
    remove: async (request, deletion) =>
      versionedSubscription(await removeCounting(request, request.params, deletion)).view,
  }),
];
