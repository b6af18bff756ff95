import { aliasTerms } from './alias.ts';
import { connections } from './connections.ts';
import { type Descriptors, type Scope, valuesOf, where } from './descriptor.ts';
import { lastly } from './field-order.ts';
import { placement } from './placement.ts';
import { queueDescriptors } from './queue.ts';
import { subscriptionTerms } from './subscription.ts';
import { topicAccess, topicWildcards } from './topic-space.ts';

/** Every setting of a queue, a topic space, an alias or a foreign destination. */
export const destinationDescriptors: Descriptors = {
  ...queueDescriptors,
  ...topicWildcards,
  ...topicAccess,
  ...connections,
  ...placement,
  ...aliasTerms,
};

export const destinationTypes: Record<string, { noun: string; holdsMessages: boolean }> = {
  queue: { noun: 'A queue', holdsMessages: true },
  topicSpace: { noun: 'A topic space', holdsMessages: true },
  alias: { noun: 'An alias', holdsMessages: false },
  foreign: { noun: 'A foreign destination', holdsMessages: false },
};

/** Other types have schemas of their own, which admit only what they have. */
export function hasSetting(type: string, name: string): boolean {
  const known = destinationTypes[type];
  if (!known) return true;
  return destinationDescriptors[name]?.on.includes(type as Scope) ?? known.holdsMessages;
}

/** The defaults of the settings that are fixed at creation. */
export function fixedDefaults(type: string, isTemporary = false): Record<string, unknown> {
  const all =
    type === 'subscription' ? lastly(subscriptionTerms, ['engines']) : destinationDescriptors;
  const fixed = where(all, (one) => one.isFixed);
  return {
    ...valuesOf(fixed, 'default'),
    ...(isTemporary && valuesOf(fixed, 'temporaryQueueDefault')),
  };
}
