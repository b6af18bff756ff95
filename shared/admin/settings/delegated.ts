import type { DestinationSettings } from '../../api/schemas/destination-settings.ts';

// The settings that take less than the bus's administrator. One belongs here only if it cannot widen
// who reads or sends, and cannot lead outside the bus. Those that name another destination also take
// the role sender there.

type Names = (keyof DestinationSettings)[];

/** With these a subscriber could hold up the publishers, so they take the topic space's administrator. */
export const LIMITS: Names = ['maxMessages', 'maxBytes', 'overflowPolicy', 'flowControlBytes'];

const OF_ANY_QUEUE: Names = [
  ...LIMITS,
  'description',
  'engines',
  'maxFailedDeliveries',
  'exceptionDestination',
  'blockedRetryTimeoutMs',
  'persistRedeliveryCount',
  'redeliveryDelayMs',
  'redeliveryBackoff',
  'receiveAllowed',
  'receiveExclusive',
  'exclusivePolicy',
  'consumerTimeoutMs',
  'expirationMs',
  'onExpiry',
  'propertyControl',
  'maintainStrictMessageOrder',
  'orderScope',
];

/** What a destination's administrator, or a temporary queue's creator, may change. */
export const OF_A_DESTINATION: Names = [
  ...OF_ANY_QUEUE,
  'defaultPriority',
  'reliability',
  'maxReliability',
  'overrideOfQOSByProducerAllowed',
  'sendAllowed',
  'defaultForwardRoutingPath',
  'replyDestination',
  'replyDestinationBus',
  'indexCorrelationId',
  'topicSyntax',
  'temporary',
];

/** What a subscription's owner, or its administrator, may change. */
export const OF_A_SUBSCRIPTION: Names = [
  ...OF_ANY_QUEUE,
  'topic',
  'selector',
  'consumer',
  'noLocal',
  'durable',
  'shared',
  'publishProperties',
  'deliverTo',
];
