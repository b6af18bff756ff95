import * as z from 'zod/mini';
import { bridges } from '../../admin/settings/bridges.ts';
import { channels } from '../../admin/settings/channels.ts';
import { deleteLink, listLinks, saveLink, showLink } from '../../admin/settings/links.ts';
import { mediations } from '../../admin/settings/mediations.ts';
import type { partsOf } from '../../admin/settings/parts.ts';
import { policies } from '../../admin/settings/policies.ts';
import { transports } from '../../admin/settings/transports.ts';
import { bridgeEdit, bridgeView } from '../../api/schemas/bridges.ts';
import { channelEdit, channelView } from '../../api/schemas/channels.ts';
import { policyEdit, policyView } from '../../api/schemas/destinations.ts';
import { linkEdit, linkView } from '../../api/schemas/links.ts';
import { mediationEdit, mediationView } from '../../api/schemas/mediations.ts';
import { transportEdit, transportView } from '../../api/schemas/transports.ts';
import { partNouns } from '../../catalog/buses.ts';
import type { Edit } from '../../records/edits.ts';
import { NO_INPUT, ON_A_BUS, ON_A_PART, operation } from '../operation.ts';
import { only, settingsOperations } from '../settings.ts';

function operationsOn<Settings extends object, View extends object>(
  parts: ReturnType<typeof partsOf<Settings, View>>,
  view: z.ZodMiniType<View>,
  edit: z.ZodMiniType<Record<string, unknown>>,
  nameField = 'name',
) {
  const { field } = parts.kind;
  const noun = partNouns[field];
  return {
    list: operation({
      name: `list${field.replace(/^./, (first) => first.toUpperCase())}`,
      summary: `List the ${field} of a bus`,
      params: ON_A_BUS,
      access: 'admin',
      input: NO_INPUT,
      output: z.object({ [field]: z.array(view) }),
      audit: false,
      run: async ({ broker, params }) => ({ [field]: await parts.list(broker, params.bus) }),
    }),
    ...settingsOperations({
      noun,
      params: ON_A_PART,
      access: only('admin'),
      view,
      edit,
      split: ({ [nameField]: given, ...settings }, { name }) => ({
        settings,
        given: { [nameField]: given },
        actual: { [nameField]: name },
      }),
      show: ({ broker, params }) => parts.show(broker, params.bus, params.name),
      save: ({ broker, params }, change) =>
        parts.save(broker, params.bus, params.name, change as Edit<Settings>),
      remove: ({ broker, params }, deletion) =>
        parts.remove(broker, params.bus, params.name, deletion),
    }),
  };
}

/** The named things on a bus, by the field that lists them. */
export const partOperations = {
  policies: operationsOn(policies, policyView, policyEdit, 'pattern'),
  transports: operationsOn(transports, transportView, transportEdit),
  channels: operationsOn(channels, channelView, channelEdit),
  bridges: operationsOn(bridges, bridgeView, bridgeEdit),
  mediations: operationsOn(mediations, mediationView, mediationEdit),
  links: {
    list: operation({
      name: 'listLinks',
      summary: 'List the links of a bus',
      params: ON_A_BUS,
      access: 'admin',
      input: NO_INPUT,
      output: z.object({ links: z.array(linkView) }),
      audit: false,
      run: async ({ broker, params }) => ({ links: await listLinks(broker, params.bus) }),
    }),
    ...settingsOperations({
      noun: 'Link',
      params: ON_A_PART,
      access: only('admin'),
      view: linkView,
      edit: linkEdit,
      split: ({ name, queue, state, reason, ...settings }, params) => ({
        settings,
        given: { name },
        actual: params,
      }),
      show: ({ broker, params }) => showLink(broker, params.bus, params.name),
      save: ({ broker, caller, params }, edit) =>
        saveLink(broker, caller, params.bus, params.name, edit),
      disposals: ['discard', 'move'],
      remove: ({ broker, params }, deletion) =>
        deleteLink(broker, params.bus, params.name, deletion),
    }),
  },
};
