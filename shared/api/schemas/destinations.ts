import * as z from 'zod/mini';
import { picked } from '../../collections.ts';
import { quoted } from '../../errors.ts';
import { choice, described, editable, optional } from '../../validation/fields.ts';
import { nextPage } from '../../validation/paging.ts';
import { aliasTerms as aliasDescriptors } from '../settings/alias.ts';
import { connections as connectionDescriptors } from '../settings/connections.ts';
import { namesOf, on, schemasOf } from '../settings/descriptor.ts';
import { fieldTypes } from '../settings/field-types.ts';
import { placement as placementDescriptors } from '../settings/placement.ts';
import { policyTerms } from '../settings/policy.ts';
import {
  aliasAccess,
  aliasOverrides,
  queueDescriptors,
  subscriptionInherits,
} from '../settings/queue.ts';
import { subscriptionModes, subscriptionOptions } from '../settings/subscription.ts';
import { topicAccess as topicAccessDescriptors, topicWildcards } from '../settings/topic-space.ts';

// The settings themselves are described in ../settings/. Here they are put together as edits and views.

export const queueSettings = schemasOf(queueDescriptors, fieldTypes);
const wildcards = schemasOf(topicWildcards, fieldTypes);
const topicAccess = schemasOf(topicAccessDescriptors, fieldTypes);
const connections = schemasOf(connectionDescriptors, fieldTypes);
const placement = schemasOf(placementDescriptors, fieldTypes);
const aliasTerms = schemasOf(aliasDescriptors, fieldTypes);

const { description } = queueSettings;
const overridden = z.partial(z.object(picked(queueSettings, aliasOverrides)));

const aliasView = z.object({
  name: z.string(),
  type: z.enum(['alias', 'foreign']),
  uuid: z.string(),
  description,
  ...z.partial(z.object({ ...aliasTerms, ...picked(queueSettings, aliasAccess) })).shape,
  ...overridden.shape,
  effective: optional('What callers get, with all that is inherited. Not in lists.', overridden),
});

const destinationView = z.object({
  name: z.string(),
  type: z.enum(['queue', 'topicSpace', 'link']),
  uuid: z.string(),
  ...z.partial(z.object({ ...wildcards, ...topicAccess, ...connections, ...placement })).shape,
  engines: placement.engines,
  ...queueSettings,
  sources: described(
    'Where each setting that is not a default comes from: `destination`, `subscription`, `topicSpace`, `engine`, `policy:PATTERN` or `maintainStrictMessageOrder`.',
    z.record(z.string(), z.string()),
  ),
  overrides: described(
    'What strict order overrides.',
    z.array(z.object({ setting: z.string(), effect: z.string() })),
  ),
});

export const anyDestinationView = z.union([destinationView, aliasView]);

export const destinationEdit = editable(
  {
    type: described(
      'Fixed at creation. Default `queue`.',
      choice(['queue', 'topicSpace', 'alias', 'foreign']),
    ),
    ...wildcards,
    ...topicAccess,
    ...connections,
    ...placement,
    ...aliasTerms,
    ...queueSettings,
  },
  { shape: { ...aliasView.shape, ...destinationView.shape } },
);

const lackedBy = (noun: string, remedy: string) => (field: string) =>
  Object.hasOwn(destinationEdit.shape, field)
    ? `${noun} cannot have the setting ${quoted(field)}. ${remedy}`
    : undefined;

export const notOnPolicies = lackedBy('A policy', 'Set it on each destination.');
export const notOnSubscriptions = lackedBy('A subscription', 'It belongs to a destination.');

export const destinationList = z.object({
  destinations: z.array(anyDestinationView),
  cursor: nextPage,
});

const inherited = picked(queueSettings, subscriptionInherits);

const optionalTerms = schemasOf(subscriptionOptions, fieldTypes);
const terms = schemasOf(subscriptionModes, fieldTypes);

export const subscriptionView = z.object({
  name: z.string(),
  uuid: z.string(),
  owner: described(
    "The user whose rights decide what it gets. The topic space's administrator can put its own name here.",
    z.string(),
  ),
  ...z.partial(z.object(optionalTerms)).shape,
  ...terms,
  ...inherited,
  sources: destinationView.shape.sources,
  overrides: destinationView.shape.overrides,
});

export const subscriptionEdit = editable(
  { ...optionalTerms, ...terms, ...inherited },
  subscriptionView,
  notOnSubscriptions,
);

export const subscriptionList = z.object({
  subscriptions: z.array(subscriptionView),
  cursor: nextPage,
});

const { description: _, ...inheritable } = picked(
  queueSettings,
  namesOf(on(queueDescriptors, 'policy')),
);
const policySettings = { description, ...schemasOf(policyTerms, fieldTypes), ...inheritable };

export const policyView = z.object({
  pattern: z.string(),
  ...z.partial(z.object(policySettings)).shape,
});

export const policyEdit = editable(policySettings, policyView, notOnPolicies);

export type DestinationView = z.output<typeof destinationView>;
export type AliasView = z.output<typeof aliasView>;
export type AliasTerms = Pick<AliasView, keyof typeof aliasTerms>;
export type AliasSettings = Omit<AliasView, 'name' | 'type' | 'uuid' | 'effective'>;
export type TopicAccess = Pick<DestinationView, keyof typeof topicAccess>;
export type Placement = Pick<DestinationView, keyof typeof placement>;
export type TopicPolicy = z.output<typeof connections.topicPolicies>[number];
export type Connections = Pick<DestinationView, keyof typeof connections>;
export type SubscriptionView = z.output<typeof subscriptionView>;
export type SubscriptionTerms = Pick<
  SubscriptionView,
  keyof typeof optionalTerms | keyof typeof terms
>;
export type SubscriptionSettings = SubscriptionTerms &
  Pick<SubscriptionView, keyof typeof inherited>;
export type PolicyView = z.output<typeof policyView>;
export type PolicySettings = Omit<PolicyView, 'pattern'>;

export type QueueSettings = Pick<DestinationView, keyof typeof queueSettings>;
