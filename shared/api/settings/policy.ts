import type { Descriptors } from './descriptor.ts';

export const policyTerms = {
  autoCreate: {
    help: 'Whether a matching name becomes a queue at its first send or receive.',
    schema: (t) => t.boolean,
    on: ['policy'],
    changedBy: 'busAdmin',
    section: 'General',
  },
} as const satisfies Descriptors;
