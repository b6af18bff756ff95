import { traceLevels } from '../values/trace-levels.ts';
import type { Descriptors } from './descriptor.ts';

export const access = {
  secure: {
    help: 'If false, any caller on the bus may send, receive and browse.',
    schema: (t) => t.boolean,
    default: true,
    on: ['queue', 'topicSpace', 'alias', 'foreign', 'policy'],
    precedence: { prefer: [true, false], yields: false },
    changedBy: 'busAdmin',
    section: 'Access, audit and trace',
    access: { open: false },
  },
  inheritDefaultRoles: {
    help: "Whether the bus's default roles count here.",
    schema: (t) => t.boolean,
    default: true,
    on: ['queue', 'topicSpace', 'alias', 'foreign', 'policy'],
    changedBy: 'busAdmin',
    section: 'Access, audit and trace',
    access: { open: true },
  },
} as const satisfies Descriptors;

export const tracing = {
  trace: {
    help: 'Records what happens to each message here. `body` adds the start of its body.',
    schema: (t) => t.choice(traceLevels),
    default: 'off',
    on: ['queue', 'topicSpace', 'subscription', 'alias', 'foreign', 'policy'],
    precedence: { prefer: traceLevels.toReversed() },
    changedBy: 'busAdmin',
    section: 'Access, audit and trace',
  },
} as const satisfies Descriptors;
