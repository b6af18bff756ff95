import type { Descriptors } from './descriptor.ts';

export const aliasTerms = {
  target: {
    help: 'The queue, topic space or alias that an alias stands for.',
    schema: (t) => t.name,
    on: ['alias'],
    changedBy: 'busAdmin',
    section: 'General',
  },
  targetBus: {
    help: 'Its bus, if that is another: the name of a link.',
    schema: (t) => t.name,
    on: ['alias', 'foreign'],
    changedBy: 'busAdmin',
    section: 'General',
  },
  queuePoints: {
    help: 'The only queue points that are used, each as NAME@ENGINE.',
    schema: (t) => t.pointNames,
    on: ['alias'],
    changedBy: 'busAdmin',
    section: 'Points and mediation',
  },
  useAllQueuePoints: {
    help: 'True empties `queuePoints`. False needs that list.',
    schema: (t) => t.boolean,
    on: ['alias'],
    changedBy: 'busAdmin',
    section: 'Points and mediation',
  },
  mediationPoints: {
    help: 'The only mediation points that are used.',
    schema: (t) => t.pointNames,
    on: ['alias'],
    changedBy: 'busAdmin',
    section: 'Points and mediation',
  },
  useAllMediationPoints: {
    help: 'True empties `mediationPoints`. False needs that list.',
    schema: (t) => t.boolean,
    on: ['alias'],
    changedBy: 'busAdmin',
    section: 'Points and mediation',
  },
  delegateAuthorizationCheckToTarget: {
    help: "Whether the target's roles count, as by default, or the alias's own.",
    schema: (t) => t.boolean,
    default: true,
    on: ['alias'],
    changedBy: 'busAdmin',
    section: 'Access, audit and trace',
    access: { open: null },
  },
} as const satisfies Descriptors;
