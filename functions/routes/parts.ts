import * as z from 'zod/mini';
import { bridges } from '../../shared/admin/settings/bridges.ts';
import { channels } from '../../shared/admin/settings/channels.ts';
import { mediations } from '../../shared/admin/settings/mediations.ts';
import type { partsOf } from '../../shared/admin/settings/parts.ts';
import { policies } from '../../shared/admin/settings/policies.ts';
import { transports } from '../../shared/admin/settings/transports.ts';
import { bridgeEdit, bridgeView } from '../../shared/api/schemas/bridges.ts';
import { channelEdit, channelView } from '../../shared/api/schemas/channels.ts';
import { policyEdit, policyView } from '../../shared/api/schemas/destinations.ts';
import { mediationEdit, mediationView } from '../../shared/api/schemas/mediations.ts';
import { transportEdit, transportView } from '../../shared/api/schemas/transports.ts';
import { partNouns } from '../../shared/catalog/buses.ts';
import type { Edit } from '../../shared/records/edits.ts';
import { BUS, route } from '../http/route.ts';
import { only, settingsRoutes } from './settings.ts';

function partRoutes<Settings extends object, View>(
  parts: ReturnType<typeof partsOf<Settings, View>>,
  view: z.ZodMiniType<View>,
  edit: z.ZodMiniType<Record<string, unknown>>,
  nameField = 'name',
) {
  const { field } = parts.kind;
  const noun = partNouns[field];
  const path = `${BUS}/${field}/{name}` as const;
  return [
    route({
      method: 'GET',
      path: `${BUS}/${field}` as const,
      operationId: `list${field.replace(/^./, (first) => first.toUpperCase())}`,
      access: 'admin',
      summary: `List the ${field} of a bus`,
      answer: z.object({ [field]: z.array(view) }),
      handle: async ({ broker, params }) => ({
        answer: { [field]: await parts.list(broker, params.bus) },
      }),
    }),
    ...settingsRoutes({
      path,
      noun,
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
  ];
}

export const busPartRoutes = [
  ...partRoutes(policies, policyView, policyEdit, 'pattern'),
  ...partRoutes(transports, transportView, transportEdit),
  ...partRoutes(channels, channelView, channelEdit),
  ...partRoutes(bridges, bridgeView, bridgeEdit),
  ...partRoutes(mediations, mediationView, mediationEdit),
];
