import * as z from 'zod/mini';
import { quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import {
  choice,
  described,
  description,
  editable,
  fields,
  integer,
  name,
  nextPage,
  optional,
  picked,
  pointName,
  text,
  topicText,
} from '../../validation/fields.ts';
import {
  aliasAccess,
  aliasOverrides,
  subscriptionInherits,
} from '../settings/destination-types.ts';
import { destinationName, routingPath } from '../values/destination-name.ts';
import { propertyControls, publishProperties } from '../values/mq-options.ts';
import { contextProperties } from '../values/properties.ts';
import { reliabilities } from '../values/reliability.ts';
import { topicSyntaxes } from '../values/topic-syntax.ts';
import { traceLevels } from '../values/trace-levels.ts';
import { push, transportNames } from './transports.ts';

const flag = (about: string) => described(about, z.boolean());

/** What a policy may set too. */
const inheritable = {
  defaultPriority: described('The priority of a message that names none.', integer(0, 9)),
  reliability: described('The reliability of a message that names none.', choice(reliabilities)),
  maxReliability: described('A message that asks for more is refused.', choice(reliabilities)),
  overrideOfQOSByProducerAllowed: flag('If false, every message gets `reliability`.'),

  maxFailedDeliveries: described(
    'The failure that sends a message to the exception destination. 0 acts as 1.',
    integer(0, 2 ** 31 - 1),
  ),
  exceptionDestination: described(
    'An existing queue, on this bus or a linked one, or "" for none. Default: the system exception destination.',
    z.union([z.literal(''), destinationName], {
      error: 'Expected the name of a queue, or "" for none.',
    }),
  ),
  blockedRetryTimeoutMs: described(
    "With no exception destination, the wait before a poison message is retried. Default: the engine's.",
    integer(0, limits.delayMs),
  ),
  persistRedeliveryCount: flag('Whether failure counts survive a restart of the engine.'),
  redeliveryDelayMs: described('The wait after a failed delivery.', integer(0, limits.delayMs)),
  redeliveryBackoff: described(
    'Multiplies that wait after each further failure, up to one day.',
    z.number().check(z.gte(1), z.lte(100)),
  ),

  sendAllowed: flag('If false, every send is refused.'),
  receiveAllowed: flag('If false, every receive is refused, and messages accumulate.'),
  receiveExclusive: flag('Whether only one consumer may be attached.'),
  exclusivePolicy: described('What happens to a second consumer.', choice(['reject', 'standby'])),
  consumerTimeoutMs: described(
    'After this much silence an exclusive consumer can be replaced, and a temporary queue goes.',
    integer(100, limits.leaseMs),
  ),

  maxMessages: described('The most messages that each point holds. 0 is no limit.', integer(0)),
  maxBytes: described('The most bytes that each point holds. 0 is no limit.', integer(0)),
  overflowPolicy: described(
    'What a send to a full queue does. On a queue, `default` refuses it.',
    choice(['default', 'discardOld', 'rejectIncoming']),
  ),
  flowControlBytes: described('Producers wait while this much is held. 0 is off.', integer(0)),
  expirationMs: described(
    "Replaces each new message's time to live. 0 leaves it.",
    integer(0, limits.lifetimeMs),
  ),
  onExpiry: described('Where an expired message goes.', choice(['discard', 'exception'])),
  propertyControl: described(
    'What a consumer with no message handle gets of the properties.',
    choice(propertyControls),
  ),
  secure: flag('If false, any caller on the bus may send, receive and browse.'),
  inheritDefaultRoles: flag("Whether the bus's default roles count here."),
  trace: described(
    'Records what happens to each message here. `body` adds the start of its body.',
    choice(traceLevels),
  ),
};

const nameOrNone = z.union([z.literal(''), name], { error: 'Expected a name, or "" for none.' });

const routing = {
  defaultForwardRoutingPath: described(
    'The path of a message that arrives with none.',
    routingPath,
  ),
  replyDestination: described('Added to the end of a reverse path that is not empty.', nameOrNone),
  replyDestinationBus: described('Its bus, if that is another.', nameOrNone),
};

export const queueSettings = {
  description,
  ...inheritable,
  ...routing,
  maintainStrictMessageOrder: flag('Delivers in the order sent, through every failure.'),
  orderScope: described(
    'Whether strict order covers the whole destination, or each `groupId`.',
    choice(['destination', 'group']),
  ),
  indexCorrelationId: flag('Finds a correlation id without a search. Fixed at creation.'),
};

const topicSyntax = described(
  "A topic space's wildcards. Fixed at creation. Default `sib`.",
  choice(topicSyntaxes),
);

const topicExits = {
  channel: described('A channel that also gets the publications.', name),
  export: described('Transports that also get them, unless they were imported.', transportNames),
};

const { maxMessages, maxBytes, overflowPolicy, flowControlBytes, expirationMs } = inheritable;

const topicPolicy = fields({
  topic: described("A pattern in the topic space's syntax.", topicText),
  ...z.partial(
    z.object({
      maxMessages,
      maxBytes,
      overflowPolicy,
      flowControlBytes,
      expirationMs,
      ...topicExits,
    }),
  ).shape,
});

/** These have no default, and no policy sets them. */
const connections = {
  push,
  import: described('Transports whose events become messages here.', transportNames),
  ...topicExits,
  topicPolicies: described(
    'Settings for the publications on some topics.',
    z.array(topicPolicy).check(z.maxLength(limits.busParts)),
  ),
};

/** Only a topic space has these. */
const topicAccess = {
  topicAccessCheckRequired: flag(
    'Whether callers also need their role on the topic. Default true.',
  ),
  auditAllowed: flag(
    'Whether those checks are audited. Default true. Only an audit administrator changes it.',
  ),
  topicRoleCuts: described(
    'The topics that do not inherit a role from above.',
    z
      .array(fields({ topic: topicText, role: choice(['sender', 'receiver']) }))
      .check(z.maxLength(limits.busParts)),
  ),
};

const engineNames = z.array(name).check(z.minLength(1), z.maxLength(limits.engines));

/** Where its points are, and what happens on the way to them. */
const placement = {
  engines: described("Where its queue points are. Default: the bus's first engine.", engineNames),
  mediation: described('The mediation that its messages pass through first.', name),
  mediationEngines: described(
    'Where its mediation points are. Default: with its queue points.',
    engineNames,
  ),
  contextProperties: described(
    "For its mediation's handlers. These win over the mediation's own.",
    contextProperties,
  ),
  temporary: flag(
    'Whether the queue is deleted once no consumer has come for `consumerTimeoutMs`. Fixed at creation.',
  ),
};

const pointNames = z.array(pointName).check(z.maxLength(limits.engines));

const aliasTerms = {
  target: described('The queue, topic space or alias that an alias stands for.', name),
  targetBus: described('Its bus, if that is another: the name of a link.', name),
  queuePoints: described('The only queue points that are used, each as NAME@ENGINE.', pointNames),
  useAllQueuePoints: flag('True empties `queuePoints`. False needs that list.'),
  mediationPoints: described('The only mediation points that are used.', pointNames),
  useAllMediationPoints: flag('True empties `mediationPoints`. False needs that list.'),
  delegateAuthorizationCheckToTarget: flag(
    "Whether the target's roles count, as by default, or the alias's own.",
  ),
};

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
  ...z.partial(z.object({ topicSyntax, ...topicAccess, ...connections, ...placement })).shape,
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
    topicSyntax,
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

const optionalTerms = {
  push,
  engines: described(
    'The one engine that it is on. Fixed at creation.',
    engineNames.check(z.maxLength(1)),
  ),
  topic: described("A pattern in the topic space's syntax. Default: every topic.", topicText),
  selector: described('Only publications that match this JMS selector.', z.string()),
  consumer: described(
    'With `noLocal`: the `producer` whose publications are left out.',
    text(limits.nameLength),
  ),
  deliverTo: described('A queue that gets the copies, in place of the subscription.', name),
};

const terms = {
  durable: flag('If false, it is deleted once its consumer falls silent. Fixed at creation.'),
  shared: flag('Whether several consumers may be attached.'),
  publishProperties: described(
    'How the topic is added to each copy. Default `MSGPROP`.',
    choice(publishProperties),
  ),
  noLocal: flag("Leaves out its own consumer's publications."),
};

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

const policySettings = {
  description,
  autoCreate: flag('Whether a matching name becomes a queue at its first send or receive.'),
  ...inheritable,
};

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
export type TopicPolicy = z.output<typeof topicPolicy>;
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
