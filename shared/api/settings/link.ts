import { presentation } from './delivery.ts';
import type { Descriptors } from './descriptor.ts';

export const linkTerms = {
  address: {
    help: 'The URL of a remote Busway. Left out, the bus is in this deployment.',
    schema: (t) => t.text(2048),
    on: ['link'],
    changedBy: 'busAdmin',
    section: 'General',
  },
  apiKey: {
    help: 'A key of the remote Busway. Never shown.',
    schema: (t) => t.apiKey,
    on: ['link'],
    changedBy: 'busAdmin',
    section: 'General',
  },
  remoteBus: {
    help: 'What the bus is called where it is.',
    schema: (t) => t.name,
    defaultHelp: "Default: the link's name.",
    on: ['link'],
    changedBy: 'busAdmin',
    section: 'General',
  },
  knownAs: {
    help: 'What that bus calls this one: the name of its link back.',
    schema: (t) => t.name,
    defaultHelp: "Default: this bus's name.",
    on: ['link'],
    changedBy: 'busAdmin',
    section: 'General',
  },
  paused: {
    help: 'Whether messages are kept here for now.',
    schema: (t) => t.boolean,
    default: false,
    on: ['link'],
    changedBy: 'busAdmin',
    section: 'General',
  },
} as const satisfies Descriptors;

/** The queue's settings that differ on a link. */
export const linkVariants = {
  propertyControl: {
    ...presentation.propertyControl,
    help: 'Which properties cross.',
    schema: (t) => t.choice(['NONE', 'ALL', 'COMPAT', 'MQ_COMPAT']),
    // What a link leaves out is gone for good, whereas a queue's control only changes what is shown.
    default: 'ALL',
    on: ['link'],
    changedBy: 'busAdmin',
  },
} as const satisfies Descriptors;
