import * as z from 'zod/mini';
import { createKey, listKeys, modifyKey, revokeKey, showKey } from '../../access/keys.ts';
import { rightsOf } from '../../access/rights.ts';
import { readUser } from '../../access/users.ts';
import { deleteUser } from '../../admin/settings/delete-user.ts';
import { listUsers, saveUser, showUser } from '../../admin/settings/users.ts';
import {
  callerView,
  keyEdit,
  keyView,
  newKey,
  userEdit,
  userList,
  userView,
} from '../../api/schemas/access.ts';
import { picked } from '../../collections.ts';
import { fields, name } from '../../validation/fields.ts';
import { paging } from '../../validation/paging.ts';
import { ofChange, ofDeletion } from '../audit-details.ts';
import { NO_INPUT, ON_THE_DEPLOYMENT, operation } from '../operation.ts';
import { only, settingsOperations } from '../settings.ts';

const ON_A_USER = fields({ user: name });
const ON_A_KEY = fields({ user: name, id: name });

export const userOperations = {
  showCaller: operation({
    name: 'showCaller',
    summary: 'Say who the caller is',
    params: ON_THE_DEPLOYMENT,
    access: 'authenticated',
    input: NO_INPUT,
    output: callerView,
    audit: false,
    run: async ({ broker, caller }) => picked(await rightsOf(broker, caller), ['user', 'groups']),
  }),
  listUsers: operation({
    name: 'listUsers',
    summary: 'List the users, by name',
    params: ON_THE_DEPLOYMENT,
    access: 'adminOrAuditor',
    input: fields(paging),
    output: userList,
    audit: false,
    run: ({ broker, input }) => listUsers(broker, input),
  }),
  user: settingsOperations({
    noun: 'User',
    isAlwaysAudited: true,
    params: ON_A_USER,
    access: { ...only('deploymentAdmin'), show: 'adminOrAuditor' },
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
  listKeys: operation({
    name: 'listKeys',
    summary: "List a user's API keys, without the keys themselves",
    params: ON_A_USER,
    access: 'adminOrAuditor',
    input: NO_INPUT,
    output: z.object({ keys: z.array(keyView) }),
    audit: false,
    run: async ({ broker, params }) => ({ keys: await listKeys(broker, params.user) }),
  }),
  createKey: operation({
    name: 'createKey',
    summary: 'Make an API key, and show it once',
    params: ON_A_USER,
    access: 'deploymentAdmin',
    input: keyEdit,
    output: newKey,
    audit: { always: true, details: ofChange },
    run: ({ broker, caller, params, input }) => createKey(broker, caller, params.user, input),
  }),
  modifyKey: operation({
    name: 'modifyKey',
    summary: 'Change when an API key expires',
    params: ON_A_KEY,
    access: 'deploymentAdmin',
    input: keyEdit,
    output: keyView,
    audit: {
      always: true,
      before: ({ broker, params }) => showKey(broker, params.user, params.id),
      details: ofChange,
    },
    run: ({ broker, caller, params, input }) =>
      modifyKey(broker, caller, params.user, params.id, input),
  }),
  revokeKey: operation({
    name: 'revokeKey',
    summary: 'Revoke an API key',
    params: ON_A_KEY,
    access: 'deploymentAdmin',
    input: NO_INPUT,
    output: keyView,
    audit: { always: true, details: ofDeletion },
    run: ({ broker, caller, params }) => revokeKey(broker, caller, params.user, params.id),
  }),
};
