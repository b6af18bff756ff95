import { limits } from '../../limits.ts';
import type { Descriptors } from './descriptor.ts';
import { on, schemasOf } from './descriptor.ts';
import { queueDescriptors } from './queue.ts';

const topicOutputs = {
  channel: {
    help: 'A channel that also gets the publications.',
    schema: (t) => t.name,
    on: ['topicSpace', 'topicPolicy'],
    changedBy: 'busAdmin',
    section: 'Routing and transports',
  },
  export: {
    help: 'Transports that also get them, unless they were imported.',
    schema: (t) => t.transportNames,
    on: ['topicSpace', 'topicPolicy'],
    changedBy: 'busAdmin',
    section: 'Routing and transports',
  },
} as const satisfies Descriptors;

/** These have no default, and no policy sets them. */
export const connections = {
  push: {
    help: 'Has the broker deliver the messages to a transport.',
    schema: (t) =>
      t.fields({
        transport: t.name,
        batchSize: t.optional('The most messages in one call. Default 1.', t.integer(1, 100)),
        concurrency: t.optional('The most calls at once. Default 1.', t.integer(1, 32)),
        ...t.presentation,
      }),
    on: ['queue', 'subscription'],
    changedBy: 'busAdmin',
    section: 'Routing and transports',
  },
  import: {
    help: 'Transports whose events become messages here.',
    schema: (t) => t.transportNames,
    on: ['queue', 'topicSpace'],
    changedBy: 'busAdmin',
    section: 'Routing and transports',
  },
  ...topicOutputs,
  topicPolicies: {
    help: 'Settings for the publications on some topics.',
    schema: (t) =>
      t.list(
        t.fields({
          topic: t.described("A pattern in the topic space's syntax.", t.topic),
          ...t.allOptional(
            schemasOf(on({ ...queueDescriptors, ...topicOutputs }, 'topicPolicy'), t),
          ),
        }),
        limits.busParts,
      ),
    on: ['topicSpace'],
    changedBy: 'busAdmin',
    section: 'Routing and transports',
  },
} as const satisfies Descriptors;
