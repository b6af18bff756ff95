import { limits } from '../../limits.ts';
import { systemQueueName } from '../values/names.ts';
import type { Descriptors, EngineTerms } from './descriptor.ts';

export const failures = {
  maxFailedDeliveries: {
    help: 'The failure that sends a message to the exception destination. 0 acts as 1.',
    schema: (t) => t.integer(0, 2 ** 31 - 1),
    default: 5,
    on: ['queue', 'topicSpace', 'subscription', 'policy'],
    changedBy: 'owner',
    section: 'Failed deliveries',
  },
  exceptionDestination: {
    help: 'An existing queue, on this bus or a linked one, or "" for none.',
    schema: (t) => t.queueOrNone,
    default: systemQueueName,
    defaultHelp: 'Default: the system exception destination.',
    on: ['queue', 'topicSpace', 'subscription', 'link', 'policy'],
    changedBy: 'owner',
    section: 'Failed deliveries',
  },
  blockedRetryTimeoutMs: {
    help: 'With no exception destination, the wait before a poison message is retried.',
    schema: (t) => t.integer(0, limits.delayMs),
    default: (engine: EngineTerms) => engine.blockedRetryTimeoutMs,
    defaultHelp: "Default: the engine's.",
    on: ['queue', 'topicSpace', 'subscription', 'policy'],
    changedBy: 'owner',
    section: 'Failed deliveries',
  },
  persistRedeliveryCount: {
    help: 'Whether failure counts survive a restart of the engine.',
    schema: (t) => t.boolean,
    default: false,
    on: ['queue', 'topicSpace', 'subscription', 'policy'],
    precedence: { yields: false },
    changedBy: 'owner',
    section: 'Failed deliveries',
  },
  redeliveryDelayMs: {
    help: 'The wait after a failed delivery.',
    schema: (t) => t.integer(0, limits.delayMs),
    default: 0,
    on: ['queue', 'topicSpace', 'subscription', 'policy'],
    precedence: { unset: 0 },
    changedBy: 'owner',
    section: 'Failed deliveries',
  },
  redeliveryBackoff: {
    help: 'Multiplies that wait after each further failure, up to one day.',
    schema: (t) => t.number(1, 100),
    default: 1,
    on: ['queue', 'topicSpace', 'subscription', 'policy'],
    changedBy: 'owner',
    section: 'Failed deliveries',
  },
} as const satisfies Descriptors;
