import * as z from 'zod/mini';
import {
  listEngines,
  saveEngine,
  showEngine,
  switchEngine,
} from '../../shared/admin/settings/engines.ts';
import { deleteLink, listLinks, saveLink, showLink } from '../../shared/admin/settings/links.ts';
import {
  gatePoint,
  listPoints,
  showPoint,
  switchMediationPoint,
} from '../../shared/admin/settings/points.ts';
import { removeEngine } from '../../shared/admin/settings/remove-engine.ts';
import { engineEdit, engineView } from '../../shared/api/schemas/buses.ts';
import { linkEdit, linkView } from '../../shared/api/schemas/links.ts';
import { pointEdit, pointList, pointView } from '../../shared/api/schemas/points.ts';
import { systemQueueName } from '../../shared/api/values/names.ts';
import { BUS, DESTINATION, route } from '../http/route.ts';
import { only, settingsRoutes } from './settings.ts';

const ENGINE = `${BUS}/engines/{engine}` as const;
const MEDIATION_POINT = `${DESTINATION}/mediation-points/{engine}` as const;

const engineRoutes = [
  route({
    method: 'GET',
    path: `${BUS}/engines`,
    operationId: 'listEngines',
    access: 'connector',
    summary: 'List the engines of a bus',
    answer: z.object({ engines: z.array(engineView) }),
    handle: async ({ broker, params }) => ({
      answer: { engines: await listEngines(broker, params.bus) },
    }),
  }),
  ...settingsRoutes({
    path: ENGINE,
    noun: 'Engine',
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
  ...(['start', 'stop'] as const).map((verb) =>
    route({
      method: 'POST',
      path: `${ENGINE}/${verb}`,
      operationId: `${verb}Engine`,
      access: 'admin',
      before: async ({ broker, params }) =>
        (await showEngine(broker, params.bus, params.engine)).view,
      summary:
        verb === 'stop'
          ? "Take an engine's points out of service, and discard what is not persistent"
          : "Put an engine's points back in service",
      answer: engineView,
      handle: async ({ broker, params }) => ({
        answer: await switchEngine(broker, params.bus, params.engine, verb === 'stop'),
      }),
    }),
  ),
];

const pointRoutes = [
  route({
    method: 'GET',
    path: `${DESTINATION}/points`,
    operationId: 'listPoints',
    access: 'user',
    summary: 'List the queue, publication and mediation points of a destination',
    answer: pointList,
    handle: async ({ broker, params }) => ({
      answer: { points: await listPoints(broker, params) },
    }),
  }),
  ...([undefined, 'mediation'] as const).map((role) =>
    route({
      method: 'PATCH',
      path: role ? MEDIATION_POINT : (`${DESTINATION}/points/{engine}` as const),
      operationId: role ? 'modifyMediationPoint' : 'modifyQueuePoint',
      access: 'keeper',
      before: ({ broker, params }) => showPoint(broker, { ...params, role }),
      summary: `Open or close a ${role ?? 'queue'} point to new messages`,
      body: pointEdit,
      answer: pointView,
      handle: async ({ broker, params, body }) => ({
        answer: await gatePoint(broker, { ...params, role }, body.sendAllowed),
      }),
    }),
  ),
  ...(['start', 'stop'] as const).map((verb) =>
    route({
      method: 'POST',
      path: `${MEDIATION_POINT}/${verb}`,
      operationId: `${verb}MediationPoint`,
      access: 'keeper',
      before: ({ broker, params }) => showPoint(broker, { ...params, role: 'mediation' }),
      summary:
        verb === 'stop'
          ? 'Let messages wait on a mediation point'
          : 'Mediate again, also after a stop on error',
      answer: pointView,
      handle: async ({ broker, params }) => ({
        answer: await switchMediationPoint(
          broker,
          { ...params, role: 'mediation' },
          verb === 'stop',
        ),
      }),
    }),
  ),
];

const linkRoutes = [
  route({
    method: 'GET',
    path: `${BUS}/links`,
    operationId: 'listLinks',
    access: 'admin',
    summary: 'List the links of a bus',
    answer: z.object({ links: z.array(linkView) }),
    handle: async ({ broker, params }) => ({
      answer: { links: await listLinks(broker, params.bus) },
    }),
  }),
  ...settingsRoutes({
    path: `${BUS}/links/{name}`,
    noun: 'Link',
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
    remove: ({ broker, params }, deletion) => deleteLink(broker, params.bus, params.name, deletion),
  }),
];

export const topologyRoutes = [...engineRoutes, ...pointRoutes, ...linkRoutes];
