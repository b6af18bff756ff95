import { limits } from '../../limits.ts';
import { access, tracing } from './access.ts';
import { capacity, expiry } from './capacity.ts';
import { exclusiveConsumers, gates, indexes, presentation, strictOrder } from './delivery.ts';
import type { Descriptors } from './descriptor.ts';
import { type Descriptor, namesOf, on, where } from './descriptor.ts';
import { failures } from './failures.ts';
import { lastly } from './field-order.ts';
import { quality } from './quality.ts';
import { routing } from './routing.ts';

/** The settings that have a value on whatever holds messages: its own, an inherited one or the default. */
export const queueDescriptors = {
  description: {
    help: 'Free text, for administrators.',
    schema: (t) => t.text(limits.headerLength, 0),
    default: '',
    on: ['queue', 'topicSpace', 'subscription', 'alias', 'foreign', 'link', 'policy'],
    changedBy: 'owner',
    section: 'General',
    isNotInherited: true,
  },
  ...quality,
  ...failures,
  ...gates,
  ...exclusiveConsumers,
  ...capacity,
  ...expiry,
  ...presentation,
  ...access,
  ...tracing,
  ...routing,
  ...strictOrder,
  ...indexes,
} as const satisfies Descriptors;

export type QueueSettingName = keyof typeof queueDescriptors;

export const descriptorOf = (name: QueueSettingName): Descriptor => queueDescriptors[name];

export const queueSettingsWhere = (test: (one: Descriptor) => unknown) =>
  namesOf(where(queueDescriptors, test));

/** What a subscription takes from its topic space, and may override. The rest concern publishers. */
export const subscriptionInherits = namesOf(on(queueDescriptors, 'subscription'));

/** What a link has of a queue's settings, for the messages that wait on it. */
export const linkInherits = namesOf(
  lastly(on(queueDescriptors, 'link'), ['exceptionDestination', 'propertyControl']),
);

const ofAlias = lastly(on(queueDescriptors, 'alias'), ['trace', 'propertyControl']);

type AliasNames<Trait> = {
  [Name in keyof typeof ofAlias]: (typeof ofAlias)[Name] extends Trait ? Name : never;
}[keyof typeof ofAlias];

/** These count where an alias checks its own roles, and are not inherited. */
export const aliasAccess = namesOf(where(ofAlias, (one) => one.access)) as AliasNames<{
  access: object;
}>[];

/** What an alias or a foreign destination takes from its target, unless it has its own. */
export const aliasOverrides = namesOf(
  where(ofAlias, (one) => !one.access && !one.isNotInherited),
) as Exclude<keyof typeof ofAlias, AliasNames<{ access: object } | { isNotInherited: true }>>[];
