import { listBuses, saveBus, showBus } from '../../admin/settings/buses.ts';
import { deleteBus } from '../../admin/settings/remove-bus.ts';
import { busEdit, busList, busView } from '../../api/schemas/buses.ts';
import { DEFAULT_ENGINE } from '../../api/values/names.ts';
import { readBus } from '../../catalog/buses.ts';
import { checkUnchanged } from '../../records/edits.ts';
import { fields } from '../../validation/fields.ts';
import { paging } from '../../validation/paging.ts';
import { ON_A_BUS, ON_THE_DEPLOYMENT, operation } from '../operation.ts';
import { settingsOperations } from '../settings.ts';

export const busOperations = {
  listBuses: operation({
    name: 'listBuses',
    summary: 'List the buses',
    params: ON_THE_DEPLOYMENT,
    access: 'authenticated',
    input: fields(paging),
    output: busList,
    audit: false,
    run: ({ broker, caller, input }) => listBuses(broker, caller, input),
  }),
  bus: settingsOperations({
    noun: 'Bus',
    params: ON_A_BUS,
    access: { show: 'connector', save: 'adminOrAuditor', remove: 'deploymentAdmin' },
    isAlwaysAudited: true,
    view: busView,
    edit: busEdit,
    split: ({ name, uuid, engines, ...settings }, { bus }) => ({
      settings,
      given: { name },
      actual: { name: bus },
    }),
    show: ({ broker, params }) => showBus(broker, params.bus),
    async save({ broker, caller, params, input }, edit) {
      const { engines = [{ name: DEFAULT_ENGINE }] } =
        (await readBus(broker, params.bus))?.value ?? {};
      checkUnchanged(
        { engines: input.engines?.join() },
        { engines: engines.map(({ name }) => name).join() },
      );
      return saveBus(broker, caller, params.bus, edit);
    },
    disposals: ['discard'],
    remove: ({ broker, params }, { messages, ...preconditions }) =>
      deleteBus(broker, params.bus, { ...preconditions, discard: Boolean(messages) }),
  }),
};
