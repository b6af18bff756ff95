import { type Descriptor, namesOf, on, where } from '../../api/settings/descriptor.ts';
import { destinationDescriptors } from '../../api/settings/destination-types.ts';
import { queueDescriptors, queueSettingsWhere } from '../../api/settings/queue.ts';
import { subscriptionTerms } from '../../api/settings/subscription.ts';

// The settings that take another role than the bus's administrator, by each descriptor's `changedBy`.

const isDelegated = ({ changedBy }: Descriptor) =>
  changedBy === 'owner' || changedBy === 'destinationAdmin';

/** What a destination's administrator, or a temporary queue's creator, may change. */
export const OF_A_DESTINATION = namesOf(where(destinationDescriptors, isDelegated));

/** What a subscription's owner, or its administrator, may change. */
export const OF_A_SUBSCRIPTION = [
  ...namesOf(where({ ...on(queueDescriptors, 'subscription'), ...subscriptionTerms }, isDelegated)),
  // It follows `shared`.
  'receiveExclusive',
];

/** On a subscription, these also take the topic space's administrator. */
export const OF_THE_TOPIC_SPACE = queueSettingsWhere((one) => one.changedBy === 'destinationAdmin');

/** These take the audit administrator, and no other role. */
export const OF_THE_AUDIT = namesOf(
  where(destinationDescriptors, (one) => one.changedBy === 'auditAdmin'),
);
