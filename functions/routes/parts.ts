import * as z from 'zod/mini';
import { bridges } from '../../shared/bridges/bridges.ts';
import { bridgeEdit, bridgeView } from '../../shared/bridges/schemas.ts';
import type { partsOf } from '../../shared/buses/parts.ts';
import { channels } from '../../shared/channels/listen.ts';
import { channelEdit, channelView } from '../../shared/channels/schemas.ts';
import type { Edit } from '../../shared/configuration/edits.ts';
import { policies } from '../../shared/destinations/manage-policies.ts';
import { policyEdit, policyView } from '../../shared/destinations/schemas.ts';
import { mediations } from '../../shared/mediations/manage.ts';
import { mediationEdit, mediationView } from '../../shared/mediations/schemas.ts';
import { transportEdit, transportView } from '../../shared/transports/schemas.ts';
import { transports } from '../../shared/transports/transports.ts';
import { BUS, route } from '../http/route.ts';
import { only, settingsRoutes } from './settings.ts';

function partRoutes<Settings extends object, View>(
  parts: ReturnType<typeof partsOf<Settings, View>>,
  view: z.ZodMiniType<View>,
  edit: z.ZodMiniType<Record<string, unknown>>,
  nameField = 'name',
) {
  const { field, noun } = parts.kind;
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
