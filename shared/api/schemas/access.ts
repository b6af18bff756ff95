import * as z from 'zod/mini';
import { DAY_MS, limits, SECOND_MS } from '../../limits.ts';
import {
  choice,
  described,
  description,
  editable,
  fields,
  integer,
  name,
  optional,
  time,
  topicText,
} from '../../validation/fields.ts';
import { nextPage } from '../../validation/paging.ts';
import { roles } from '../values/role-names.ts';

const userSettings = {
  description,
  groups: described('The groups that it is in.', z.array(name).check(z.maxLength(limits.groups))),
};

export const userView = z.object({ name: z.string(), ...userSettings });
export const userEdit = editable(userSettings, userView);
export const userList = z.object({ users: z.array(userView), cursor: nextPage });

const keySettings = {
  description,
  expiresAt: described('When it stops working. Default: never.', time),
};

export const keyView = z.object({
  id: z.string(),
  createdAt: time,
  ...z.partial(z.object(keySettings)).shape,
});
export const keyEdit = editable(keySettings, { shape: {} });
export const newKey = z.object({ ...keyView.shape, key: described('Shown only now.', z.string()) });

export const grantBody = fields({
  user: z.optional(name),
  group: z.optional(name),
  role: described('`none` is only for a profile.', choice([...roles, 'none'])),
  destination: optional(
    'A name, or a pattern as for a policy. Left out, the role is on the bus, or is its default.',
    name,
  ),
  profile: optional(
    "`destination` is a profile, as in IBM MQ. Where it matches, the user's or group's less specific grants do not count.",
    z.literal(true),
  ),
  subscription: optional('One subscription of that topic space.', name),
  topic: optional('A topic of that topic space, and all below it. "" is the root.', topicText),
});

const someGrants = z.optional(z.array(grantBody).check(z.maxLength(limits.grantsAtOnce)));
export const grantChanges = fields({ add: someGrants, remove: someGrants });

export const grantView = z.object({ id: z.string(), ...grantBody.shape });
export const grantList = z.object({ grants: z.array(grantView), cursor: nextPage });

const deploymentSettings = {
  audit: described('The switch of the whole audit trail.', z.boolean()),
  auditRetentionMs: described(
    'How long new audit records are kept.',
    integer(DAY_MS, limits.lifetimeMs),
  ),
  traceRetentionMs: described(
    'How long new trace records are kept.',
    integer(SECOND_MS, limits.delayMs),
  ),
};

export const deploymentView = z.object(deploymentSettings);
export const deploymentEdit = editable(deploymentSettings, deploymentView);

export const callerView = z.object({ user: z.string(), groups: z.array(z.string()) });

export type UserView = z.output<typeof userView>;
export type UserSettings = Partial<Omit<UserView, 'name'>>;
export type KeyView = z.output<typeof keyView>;
export type KeySettings = Pick<KeyView, keyof typeof keySettings>;
export type Grant = z.output<typeof grantBody>;
export type GrantView = z.output<typeof grantView>;
export type DeploymentView = z.output<typeof deploymentView>;
