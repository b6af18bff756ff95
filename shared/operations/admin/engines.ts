import * as z from 'zod/mini';
import { listEngines, saveEngine, showEngine, switchEngine } from '../../admin/settings/engines.ts';
import { removeEngine } from '../../admin/settings/remove-engine.ts';
import { engineEdit, engineView } from '../../api/schemas/buses.ts';
import { systemQueueName } from '../../api/values/names.ts';
import { fields, name } from '../../validation/fields.ts';
import { ofChange } from '../audit-details.ts';
import { NO_INPUT, ON_A_BUS, operation } from '../operation.ts';
import { only, settingsOperations } from '../settings.ts';

const ON_AN_ENGINE = fields({ bus: name, engine: name });

const switching = (verb: 'start' | 'stop', summary: string) =>
  operation({
    name: `${verb}Engine`,
    summary,
    params: ON_AN_ENGINE,
    access: 'admin',
    input: NO_INPUT,
    output: engineView,
    audit: {
      before: async ({ broker, params }) =>
        (await showEngine(broker, params.bus, params.engine)).view,
      details: ofChange,
    },
    run: ({ broker, params }) => switchEngine(broker, params.bus, params.engine, verb === 'stop'),
  });

export const engineOperations = {
  listEngines: operation({
    name: 'listEngines',
    summary: 'List the engines of a bus',
    params: ON_A_BUS,
    access: 'connector',
    input: NO_INPUT,
    output: z.object({ engines: z.array(engineView) }),
    audit: false,
    run: async ({ broker, params }) => ({ engines: await listEngines(broker, params.bus) }),
  }),
  engine: settingsOperations({
    noun: 'Engine',
    params: ON_AN_ENGINE,
    access: { ...only('admin'), show: 'connector' },
    view: engineView,
    edit: engineEdit,
    split: ({ name, exceptionDestination, state, ...settings }, { engine }) => ({
      settings,
      given: { name, exceptionDestination },
      actual: { name: engine, exceptionDestination: systemQueueName({ name: engine }) },
    }),
    show: ({ broker, params }) => showEngine(broker, params.bus, params.engine),
    save: ({ broker, params }, edit) => saveEngine(broker, params.bus, params.engine, edit),
    disposals: ['discard', 'move'],
    remove: ({ broker, params }, deletion) =>
      removeEngine(broker, params.bus, params.engine, deletion),
  }),
  startEngine: switching('start', "Put an engine's points back in service"),
  stopEngine: switching(
    'stop',
    "Take an engine's points out of service, and discard what is not persistent",
  ),
};
