import { limits } from '../../limits.ts';
import type { Descriptors } from './descriptor.ts';

export const topicWildcards = {
  topicSyntax: {
    help: "A topic space's wildcards.",
    schema: (t) => t.topicSyntax,
    default: 'sib',
    defaultHelp: 'Default `sib`.',
    on: ['topicSpace'],
    isFixed: true,
    changedBy: 'owner',
    section: 'General',
  },
} as const satisfies Descriptors;

export const topicAccess = {
  topicAccessCheckRequired: {
    help: 'Whether callers also need their role on the topic.',
    schema: (t) => t.boolean,
    default: true,
    defaultHelp: 'Default true.',
    on: ['topicSpace'],
    changedBy: 'busAdmin',
    section: 'Access, audit and trace',
    access: { open: false },
  },
  auditAllowed: {
    help: 'Whether those checks are audited.',
    schema: (t) => t.boolean,
    default: true,
    defaultHelp: 'Default true.',
    on: ['topicSpace'],
    changedBy: 'auditAdmin',
    section: 'Access, audit and trace',
  },
  topicRoleCuts: {
    help: 'The topics that do not inherit a role from above.',
    schema: (t) =>
      t.list(t.fields({ topic: t.topic, role: t.choice(['sender', 'receiver']) }), limits.busParts),
    default: [],
    on: ['topicSpace'],
    changedBy: 'busAdmin',
    section: 'Access, audit and trace',
    access: { open: null },
  },
} as const satisfies Descriptors;
