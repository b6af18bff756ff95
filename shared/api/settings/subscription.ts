import { limits } from '../../limits.ts';
import { DEFAULT_ENGINE } from '../values/names.ts';
import { connections } from './connections.ts';
import type { Descriptors } from './descriptor.ts';
import { on } from './descriptor.ts';

/** A view may leave these out. */
export const subscriptionOptions = {
  ...on(connections, 'subscription'),
  engines: {
    help: 'The one engine that it is on.',
    schema: (t) => t.oneEngineName,
    default: [DEFAULT_ENGINE],
    on: ['subscription'],
    isFixed: true,
    changedBy: 'owner',
    section: 'Points and mediation',
  },
  topic: {
    help: "A pattern in the topic space's syntax.",
    schema: (t) => t.topic,
    defaultHelp: 'Default: every topic.',
    on: ['subscription'],
    changedBy: 'owner',
    section: 'General',
  },
  selector: {
    help: 'Only publications that match this JMS selector.',
    schema: (t) => t.string,
    on: ['subscription'],
    changedBy: 'owner',
    section: 'General',
  },
  consumer: {
    help: 'With `noLocal`: the `producer` whose publications are left out.',
    schema: (t) => t.text(limits.nameLength),
    on: ['subscription'],
    changedBy: 'owner',
    section: 'General',
  },
  deliverTo: {
    help: 'A queue that gets the copies, in place of the subscription.',
    schema: (t) => t.name,
    on: ['subscription'],
    changedBy: 'owner',
    section: 'General',
  },
} as const satisfies Descriptors;

/** A view always has these. */
export const subscriptionModes = {
  durable: {
    help: 'If false, it is deleted once its consumer falls silent.',
    schema: (t) => t.boolean,
    default: true,
    on: ['subscription'],
    isFixed: true,
    changedBy: 'owner',
    section: 'General',
  },
  shared: {
    help: 'Whether several consumers may be attached.',
    schema: (t) => t.boolean,
    default: false,
    on: ['subscription'],
    changedBy: 'owner',
    section: 'General',
  },
  publishProperties: {
    help: 'How the topic is added to each copy.',
    schema: (t) => t.publishProperties,
    default: 'MSGPROP',
    defaultHelp: 'Default `MSGPROP`.',
    on: ['subscription'],
    changedBy: 'owner',
    section: 'General',
  },
  noLocal: {
    help: "Leaves out its own consumer's publications.",
    schema: (t) => t.boolean,
    default: false,
    on: ['subscription'],
    changedBy: 'owner',
    section: 'General',
  },
} as const satisfies Descriptors;

/** What a subscription has beside the settings that it inherits. */
export const subscriptionTerms = { ...subscriptionOptions, ...subscriptionModes };
