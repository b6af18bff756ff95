import type { Descriptors } from './descriptor.ts';

export const routing = {
  defaultForwardRoutingPath: {
    help: 'The path of a message that arrives with none.',
    schema: (t) => t.routingPath,
    default: [],
    on: ['queue', 'alias', 'foreign'],
    changedBy: 'owner',
    section: 'Routing and transports',
  },
  replyDestination: {
    help: 'Added to the end of a reverse path that is not empty.',
    schema: (t) => t.nameOrNone,
    default: '',
    on: ['queue', 'topicSpace', 'alias', 'foreign'],
    changedBy: 'owner',
    section: 'Routing and transports',
  },
  replyDestinationBus: {
    help: 'Its bus, if that is another.',
    schema: (t) => t.nameOrNone,
    default: '',
    on: ['queue', 'topicSpace', 'alias', 'foreign'],
    changedBy: 'owner',
    section: 'Routing and transports',
  },
} as const satisfies Descriptors;
