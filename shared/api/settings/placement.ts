import type { Descriptors } from './descriptor.ts';

/** Where its points are, and what happens on the way to them. */
export const placement = {
  engines: {
    help: 'Where its queue points are.',
    schema: (t) => t.engineNames,
    defaultHelp: "Default: the bus's first engine.",
    on: ['queue', 'topicSpace'],
    changedBy: 'owner',
    section: 'Points and mediation',
  },
  mediation: {
    help: 'The mediation that its messages pass through first.',
    schema: (t) => t.name,
    on: ['queue', 'topicSpace'],
    changedBy: 'busAdmin',
    section: 'Points and mediation',
  },
  mediationEngines: {
    help: 'Where its mediation points are.',
    schema: (t) => t.engineNames,
    defaultHelp: 'Default: with its queue points.',
    on: ['queue', 'topicSpace'],
    changedBy: 'busAdmin',
    section: 'Points and mediation',
  },
  contextProperties: {
    help: "For its mediation's handlers. These win over the mediation's own.",
    schema: (t) => t.contextProperties,
    on: ['queue', 'topicSpace'],
    changedBy: 'busAdmin',
    section: 'Points and mediation',
  },
  temporary: {
    help: 'Whether the queue is deleted once no consumer has come for `consumerTimeoutMs`.',
    schema: (t) => t.boolean,
    default: false,
    on: ['queue'],
    isFixed: true,
    changedBy: 'owner',
    section: 'Sending and receiving',
  },
} as const satisfies Descriptors;
