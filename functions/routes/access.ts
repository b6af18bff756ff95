import * as z from 'zod/mini';
import { createKey, listKeys, modifyKey, revokeKey, showKey } from '../../shared/access/keys.ts';
import { requireToAdminister } from '../../shared/access/require-role.ts';
import { rightsOf } from '../../shared/access/rights.ts';
import { listUsers, readUser, saveUser, showUser } from '../../shared/access/users.ts';
import {
  addGrant,
  changeGrants,
  deleteUser,
  listGrants,
  removeGrant,
} from '../../shared/admin/settings/grants.ts';
import {
  callerView,
  deploymentEdit,
  deploymentView,
  grantBody,
  grantChanges,
  grantList,
  grantView,
  keyEdit,
  keyView,
  newKey,
  userEdit,
  userList,
  userView,
} from '../../shared/api/schemas/access.ts';
import { saveDeployment, showDeployment } from '../../shared/catalog/deployment.ts';
import { described, fields, paging, picked } from '../../shared/validation/fields.ts';
import type { Route } from '../http/route.ts';
import { BUS, route } from '../http/route.ts';
import { only, settingsRoutes } from './settings.ts';

const USER = '/v1/users/{user}';
const KEY = `${USER}/keys/{id}` as const;

const userRoutes = [
  route({
    method: 'GET',
    path: '/v1/caller',
    operationId: 'showCaller',
    access: 'authenticated',
    summary: 'Say who the caller is',
    answer: callerView,
    handle: async ({ broker, caller }) => ({
      answer: picked(await rightsOf(broker, caller), ['user', 'groups']),
    }),
  }),
  route({
    method: 'GET',
    path: '/v1/users',
    operationId: 'listUsers',
    access: 'overseer',
    summary: 'List the users, by name',
    query: fields(paging),
    answer: userList,
    handle: async ({ broker, query }) => ({ answer: await listUsers(broker, query) }),
  }),
  ...settingsRoutes({
    path: USER,
    noun: 'User',
    access: { ...only('administrator'), show: 'overseer' },
    view: userView,
    edit: userEdit,
    split: ({ name, ...settings }, { user }) => ({
      settings,
      given: { name },
      actual: { name: user },
    }),
    exists: ({ broker, params }) => readUser(broker, params.user),
    show: ({ broker, params }) => showUser(broker, params.user),
    save: ({ broker, caller, params }, edit) => saveUser(broker, caller, params.user, edit),
    async remove({ broker, caller, params, alsoAudit }, deletion) {
      const { view, grants } = await deleteUser(broker, caller, params.user, deletion);
      alsoAudit?.({ criteria: { grantsRemoved: grants } });
      return view;
    },
  }),
];

const keyRoutes = [
  route({
    method: 'GET',
    path: `${USER}/keys`,
    operationId: 'listKeys',
    access: 'overseer',
    summary: "List a user's API keys, without the keys themselves",
    answer: z.object({ keys: z.array(keyView) }),
    handle: async ({ broker, params }) => ({
      answer: { keys: await listKeys(broker, params.user) },
    }),
  }),
  route({
    method: 'POST',
    path: `${USER}/keys`,
    operationId: 'createKey',
    access: 'administrator',
    summary: 'Make an API key, and show it once',
    body: keyEdit,
    answer: newKey,
    statuses: [201],
    handle: async ({ broker, caller, params, body }) => ({
      answer: await createKey(broker, caller, params.user, body),
    }),
  }),
  route({
    method: 'PATCH',
    path: KEY,
    operationId: 'modifyKey',
    access: 'administrator',
    summary: 'Change when an API key expires',
    body: keyEdit,
    answer: keyView,
    before: ({ broker, params }) => showKey(broker, params.user, params.id),
    handle: async ({ broker, caller, params, body }) => ({
      answer: await modifyKey(broker, caller, params.user, params.id, body),
    }),
  }),
  route({
    method: 'DELETE',
    path: KEY,
    operationId: 'revokeKey',
    access: 'administrator',
    summary: 'Revoke an API key',
    answer: keyView,
    handle: async ({ broker, caller, params }) => ({
      answer: await revokeKey(broker, caller, params.user, params.id),
    }),
  }),
];

const grantRoutes = [
  route({
    method: 'GET',
    path: `${BUS}/grants`,
    operationId: 'listGrants',
    access: 'overseer',
    summary: 'List the grants on a bus',
    query: fields(paging),
    answer: grantList,
    handle: async ({ broker, params, query }) => ({
      answer: await listGrants(broker, params.bus, query),
    }),
  }),
  route({
    method: 'POST',
    path: `${BUS}/grants`,
    operationId: 'grant',
    access: 'overseer',
    summary: 'Give a role to a user or a group',
    body: grantBody,
    answer: grantView,
    statuses: [201],
    handle: async ({ broker, caller, params, body }) => ({
      answer: await addGrant(broker, caller, params.bus, body),
    }),
  }),
  route({
    method: 'PATCH',
    path: `${BUS}/grants`,
    operationId: 'changeGrants',
    access: 'overseer',
    summary: 'Give and take back many roles of one user or group, all or nothing',
    body: grantChanges,
    answer: z.object({ count: described('How many were new, or were there to remove.', z.int()) }),
    async handle({ broker, caller, params, body, alsoAudit }) {
      alsoAudit?.({ criteria: body });
      return { answer: { count: await changeGrants(broker, caller, params.bus, body) } };
    },
  }),
  route({
    method: 'DELETE',
    path: `${BUS}/grants/{id}`,
    operationId: 'revokeGrant',
    access: 'overseer',
    summary: 'Take a grant back',
    answer: grantView,
    handle: async ({ broker, caller, params }) => ({
      answer: await removeGrant(broker, caller, params.bus, params.id),
    }),
  }),
];

const deploymentRoutes = settingsRoutes({
  path: '/v1/deployment',
  noun: 'Deployment',
  access: only('overseer'),
  view: deploymentView,
  edit: deploymentEdit,
  split: (settings) => ({ settings, given: {}, actual: {} }),
  show: ({ broker }) => showDeployment(broker),
  async save({ broker, caller }, edit) {
    const rights = await rightsOf(broker, caller);
    return saveDeployment(broker, edit, (changed) => requireToAdminister(rights, changed));
  },
});

export const accessRoutes = [...userRoutes, ...keyRoutes, ...grantRoutes, ...deploymentRoutes].map(
  (one): Route => ({ ...one, isAlwaysAudited: true }),
);
