import { limits, MINUTE_MS } from '../../limits.ts';
import type { Descriptors } from './descriptor.ts';

export const gates = {
  sendAllowed: {
    help: 'If false, every send is refused.',
    schema: (t) => t.boolean,
    default: true,
    on: ['queue', 'topicSpace', 'alias', 'foreign', 'link', 'policy'],
    changedBy: 'owner',
    section: 'Sending and receiving',
    isGate: true,
  },
  receiveAllowed: {
    help: 'If false, every receive is refused, and messages accumulate.',
    schema: (t) => t.boolean,
    default: true,
    on: ['queue', 'topicSpace', 'subscription', 'alias', 'policy'],
    changedBy: 'owner',
    section: 'Sending and receiving',
    isGate: true,
  },
} as const satisfies Descriptors;

export const exclusiveConsumers = {
  receiveExclusive: {
    help: 'Whether only one consumer may be attached.',
    schema: (t) => t.boolean,
    default: false,
    on: ['queue', 'policy'],
    precedence: { yields: false },
    changedBy: 'owner',
    section: 'Sending and receiving',
  },
  exclusivePolicy: {
    help: 'What happens to a second consumer.',
    schema: (t) => t.choice(['reject', 'standby']),
    default: 'reject',
    on: ['queue', 'topicSpace', 'subscription', 'policy'],
    changedBy: 'owner',
    section: 'Sending and receiving',
  },
  consumerTimeoutMs: {
    help: 'After this much silence an exclusive consumer can be replaced, and a temporary queue goes.',
    schema: (t) => t.integer(100, limits.leaseMs),
    default: 30_000,
    // Long enough for a requester to restart.
    temporaryQueueDefault: 5 * MINUTE_MS,
    on: ['queue', 'topicSpace', 'subscription', 'policy'],
    changedBy: 'owner',
    section: 'Sending and receiving',
  },
} as const satisfies Descriptors;

export const presentation = {
  propertyControl: {
    help: 'What a consumer with no message handle gets of the properties.',
    schema: (t) => t.propertyControl,
    default: 'COMPAT',
    on: ['queue', 'topicSpace', 'subscription', 'alias', 'link', 'policy'],
    changedBy: 'owner',
    section: 'Sending and receiving',
  },
} as const satisfies Descriptors;

export const strictOrder = {
  maintainStrictMessageOrder: {
    help: 'Delivers in the order sent, through every failure.',
    schema: (t) => t.boolean,
    default: false,
    on: ['queue', 'topicSpace', 'subscription'],
    changedBy: 'owner',
    section: 'Sending and receiving',
  },
  orderScope: {
    help: 'Whether strict order covers the whole destination, or each `groupId`.',
    schema: (t) => t.choice(['destination', 'group']),
    default: 'destination',
    on: ['queue', 'topicSpace', 'subscription'],
    changedBy: 'owner',
    section: 'Sending and receiving',
  },
} as const satisfies Descriptors;

export const indexes = {
  indexCorrelationId: {
    help: 'Finds a correlation id without a search.',
    schema: (t) => t.boolean,
    default: false,
    temporaryQueueDefault: true,
    on: ['queue'],
    isFixed: true,
    changedBy: 'owner',
    section: 'Sending and receiving',
  },
} as const satisfies Descriptors;
