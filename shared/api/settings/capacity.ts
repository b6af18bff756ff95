import { limits } from '../../limits.ts';
import type { Descriptors } from './descriptor.ts';

export const capacity = {
  maxMessages: {
    help: 'The most messages that each point holds. 0 is no limit.',
    schema: (t) => t.integer(0),
    default: 0,
    on: ['queue', 'topicSpace', 'subscription', 'link', 'policy', 'topicPolicy'],
    precedence: { unset: 0 },
    changedBy: 'destinationAdmin',
    section: 'Limits and expiry',
    needsCounters: true,
    canDiscard: true,
  },
  maxBytes: {
    help: 'The most bytes that each point holds. 0 is no limit.',
    schema: (t) => t.integer(0),
    default: 0,
    on: ['queue', 'topicSpace', 'subscription', 'link', 'policy', 'topicPolicy'],
    precedence: { unset: 0 },
    changedBy: 'destinationAdmin',
    section: 'Limits and expiry',
    needsCounters: true,
    canDiscard: true,
  },
  overflowPolicy: {
    help: 'What a send to a full queue does. On a queue, `default` refuses it.',
    schema: (t) => t.choice(['default', 'discardOld', 'rejectIncoming']),
    default: 'default',
    on: ['queue', 'topicSpace', 'subscription', 'policy', 'topicPolicy'],
    precedence: { prefer: ['rejectIncoming', 'discardOld'], unset: 'default', yields: 'default' },
    changedBy: 'destinationAdmin',
    section: 'Limits and expiry',
    canDiscard: true,
  },
  flowControlBytes: {
    help: 'Producers wait while this much is held. 0 is off.',
    schema: (t) => t.integer(0),
    default: 0,
    on: ['queue', 'topicSpace', 'subscription', 'link', 'policy', 'topicPolicy'],
    precedence: { unset: 0 },
    changedBy: 'destinationAdmin',
    section: 'Limits and expiry',
    needsCounters: true,
  },
} as const satisfies Descriptors;

export const expiry = {
  expirationMs: {
    help: "Replaces each new message's time to live. 0 leaves it.",
    schema: (t) => t.integer(0, limits.lifetimeMs),
    default: 0,
    on: ['queue', 'topicSpace', 'subscription', 'link', 'policy', 'topicPolicy'],
    precedence: { unset: 0 },
    changedBy: 'owner',
    section: 'Limits and expiry',
    canDiscard: true,
  },
  onExpiry: {
    help: 'Where an expired message goes.',
    schema: (t) => t.choice(['discard', 'exception']),
    default: 'discard',
    on: ['queue', 'topicSpace', 'subscription', 'link', 'policy'],
    changedBy: 'owner',
    section: 'Limits and expiry',
    canDiscard: true,
  },
} as const satisfies Descriptors;
