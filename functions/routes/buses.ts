import { listBuses, saveBus, showBus } from '../../shared/admin/settings/buses.ts';
import { deleteBus } from '../../shared/admin/settings/remove-bus.ts';
import { busEdit, busList, busView } from '../../shared/api/schemas/buses.ts';
import { DEFAULT_ENGINE } from '../../shared/api/values/names.ts';
import { readBus } from '../../shared/catalog/buses.ts';
import { checkUnchanged } from '../../shared/records/edits.ts';
import { fields, paging } from '../../shared/validation/fields.ts';
import { BUS, route } from '../http/route.ts';
import { settingsRoutes } from './settings.ts';

export const busRoutes = [
  route({
    method: 'GET',
    path: '/v1/buses',
    operationId: 'listBuses',
    access: 'authenticated',
    summary: 'List the buses',
    query: fields(paging),
    answer: busList,
    handle: async ({ broker, caller, query }) => ({
      answer: await listBuses(broker, caller, query),
    }),
  }),
  ...settingsRoutes({
    path: BUS,
    noun: 'Bus',
    access: { show: 'connector', save: 'overseer', remove: 'administrator' },
    isAlwaysAudited: true,
    view: busView,
    edit: busEdit,
    split: ({ name, uuid, engines, ...settings }, { bus }) => ({
      settings,
      given: { name },
      actual: { name: bus },
    }),
    show: ({ broker, params }) => showBus(broker, params.bus),
    async save({ broker, caller, params, body }, edit) {
      const { engines = [{ name: DEFAULT_ENGINE }] } =
        (await readBus(broker, params.bus))?.value ?? {};
      checkUnchanged(
        { engines: body.engines?.join() },
        { engines: engines.map(({ name }) => name).join() },
      );
      return saveBus(broker, caller, params.bus, edit);
    },
    disposals: ['discard'],
    remove: ({ broker, params }, { messages, ...preconditions }) =>
      deleteBus(broker, params.bus, { ...preconditions, discard: Boolean(messages) }),
  }),
];
