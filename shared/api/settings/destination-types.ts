// Which settings each type of destination has. The console reads this too, so it imports nothing.

const aliasTermNames = [
  'target',
  'targetBus',
  'queuePoints',
  'useAllQueuePoints',
  'mediationPoints',
  'useAllMediationPoints',
  'delegateAuthorizationCheckToTarget',
];

/** What an alias or a foreign destination takes from its target, unless it has its own. */
export const aliasOverrides = [
  'defaultPriority',
  'reliability',
  'maxReliability',
  'overrideOfQOSByProducerAllowed',
  'sendAllowed',
  'receiveAllowed',
  'defaultForwardRoutingPath',
  'replyDestination',
  'replyDestinationBus',
  'trace',
  'propertyControl',
] as const;

/** These count where an alias checks its own roles, and are not inherited. */
export const aliasAccess = ['secure', 'inheritDefaultRoles'] as const;

/** What a subscription takes from its topic space, and may override. The rest concern publishers. */
export const subscriptionInherits = [
  'description',
  'maxFailedDeliveries',
  'exceptionDestination',
  'blockedRetryTimeoutMs',
  'persistRedeliveryCount',
  'redeliveryDelayMs',
  'redeliveryBackoff',
  'receiveAllowed',
  'exclusivePolicy',
  'consumerTimeoutMs',
  'maxMessages',
  'maxBytes',
  'overflowPolicy',
  'flowControlBytes',
  'expirationMs',
  'onExpiry',
  'propertyControl',
  'trace',
  'maintainStrictMessageOrder',
  'orderScope',
] as const;

const TOPICS = [
  'topicSyntax',
  'channel',
  'export',
  'topicPolicies',
  'topicAccessCheckRequired',
  'auditAllowed',
  'topicRoleCuts',
];

const ofAnAlias = ['description', ...aliasOverrides, ...aliasAccess, ...aliasTermNames];

export const destinationTypes = {
  queue: { noun: 'A queue', lacks: [...TOPICS, ...aliasTermNames] },
  topicSpace: {
    noun: 'A topic space',
    lacks: [
      'receiveExclusive',
      'indexCorrelationId',
      'push',
      'temporary',
      'defaultForwardRoutingPath',
      ...aliasTermNames,
    ],
  },
  alias: { noun: 'An alias', has: ofAnAlias },
  foreign: {
    noun: 'A foreign destination',
    has: ofAnAlias.filter(
      (name) => !/^target$|Points$|^receiveAllowed$|^propertyControl$|^delegate/.test(name),
    ),
  },
} as Record<string, { noun: string; has?: string[]; lacks?: string[] }>;

export function hasSetting(type: string, name: string): boolean {
  const { has, lacks } = destinationTypes[type] ?? {};
  return has ? has.includes(name) : !lacks?.includes(name);
}

export const topicAccessDefaults = {
  topicAccessCheckRequired: true,
  auditAllowed: true,
  topicRoleCuts: [],
};

export const accessDefaults = { ...topicAccessDefaults, delegateAuthorizationCheckToTarget: true };
