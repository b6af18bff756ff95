import * as z from 'zod/mini';
import { addGrant, changeGrants, listGrants, removeGrant } from '../../admin/settings/grants.ts';
import { grantBody, grantChanges, grantList, grantView } from '../../api/schemas/access.ts';
import { described, fields, name } from '../../validation/fields.ts';
import { paging } from '../../validation/paging.ts';
import { ofChange, ofDeletion } from '../audit-details.ts';
import { NO_INPUT, ON_A_BUS, operation } from '../operation.ts';

export const grantOperations = {
  listGrants: operation({
    name: 'listGrants',
    summary: 'List the grants on a bus',
    params: ON_A_BUS,
    access: 'adminOrAuditor',
    input: fields(paging),
    output: grantList,
    audit: false,
    run: ({ broker, params, input }) => listGrants(broker, params.bus, input),
  }),
  grant: operation({
    name: 'grant',
    summary: 'Give a role to a user or a group',
    params: ON_A_BUS,
    access: 'adminOrAuditor',
    input: grantBody,
    output: grantView,
    audit: { always: true, details: ofChange },
    run: ({ broker, caller, params, input }) => addGrant(broker, caller, params.bus, input),
  }),
  changeGrants: operation({
    name: 'changeGrants',
    summary: 'Give and take back many roles of one user or group, all or nothing',
    params: ON_A_BUS,
    access: 'adminOrAuditor',
    input: grantChanges,
    output: z.object({ count: described('How many were new, or were there to remove.', z.int()) }),
    audit: { always: true, details: (input, { count }) => ({ criteria: { ...input }, count }) },
    run: async ({ broker, caller, params, input }) => ({
      count: await changeGrants(broker, caller, params.bus, input),
    }),
  }),
  revokeGrant: operation({
    name: 'revokeGrant',
    summary: 'Take a grant back',
    params: fields({ bus: name, id: name }),
    access: 'adminOrAuditor',
    input: NO_INPUT,
    output: grantView,
    audit: { always: true, details: ofDeletion },
    run: ({ broker, caller, params }) => removeGrant(broker, caller, params.bus, params.id),
  }),
};
