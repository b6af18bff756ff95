import { reliabilities } from '../values/reliability.ts';
import type { Descriptors } from './descriptor.ts';

export const quality = {
  defaultPriority: {
    help: 'The priority of a message that names none.',
    schema: (t) => t.integer(0, 9),
    default: 0,
    on: ['queue', 'topicSpace', 'alias', 'foreign', 'policy'],
    changedBy: 'owner',
    section: 'Quality of service',
  },
  reliability: {
    help: 'The reliability of a message that names none.',
    schema: (t) => t.choice(reliabilities),
    default: 'ASSURED_PERSISTENT',
    on: ['queue', 'topicSpace', 'alias', 'foreign', 'policy'],
    precedence: { prefer: reliabilities.toReversed() },
    changedBy: 'owner',
    section: 'Quality of service',
  },
  maxReliability: {
    help: 'A message that asks for more is refused.',
    schema: (t) => t.choice(reliabilities),
    default: 'ASSURED_PERSISTENT',
    on: ['queue', 'topicSpace', 'alias', 'foreign', 'policy'],
    precedence: { prefer: reliabilities },
    changedBy: 'owner',
    section: 'Quality of service',
  },
  overrideOfQOSByProducerAllowed: {
    help: 'If false, every message gets `reliability`.',
    schema: (t) => t.boolean,
    default: true,
    on: ['queue', 'topicSpace', 'alias', 'foreign', 'policy'],
    changedBy: 'owner',
    section: 'Quality of service',
  },
} as const satisfies Descriptors;
