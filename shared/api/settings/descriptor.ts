import type { ZodMiniType } from 'zod/mini';
import type { FieldTypes } from './field-types.ts';

// Descriptors are plain data, and get their field types as an argument. So a function that only sends or receives
// builds none of their schemas, and the console bundles no validator.

/** What can have a setting. */
export type Scope =
  'queue' | 'topicSpace' | 'subscription' | 'alias' | 'foreign' | 'link' | 'policy' | 'topicPolicy';

/** Of the console's forms, in order. */
export const sections = [
  'General',
  'Sending and receiving',
  'Quality of service',
  'Failed deliveries',
  'Limits and expiry',
  'Points and mediation',
  'Routing and transports',
  'Access, audit and trace',
] as const;

/** The engine that a queue point is on. */
export interface EngineTerms {
  name: string;
  blockedRetryTimeoutMs: number;
}

/** Unless this says otherwise, the smallest number wins, and any other value wins over the default. */
export interface Precedence {
  /** The values, with the winner first. */
  prefer?: readonly unknown[];
  /** In a policy, this value means "not set". */
  unset?: unknown;
  /** A destination's own value wins, except for this one. */
  yields?: unknown;
}

/** All that the API, policies, the console and the manual know of one setting. */
export interface Descriptor {
  help: string;
  schema(types: FieldTypes): ZodMiniType;
  /** A value, or a function of the `EngineTerms`. */
  default?: unknown;
  /** A sentence that ends the help, and that the manual shows in place of the value. */
  defaultHelp?: string;
  temporaryQueueDefault?: unknown;
  on: readonly Scope[];
  /** Among the policies that match. */
  precedence?: Precedence;
  /** It shapes what is stored, so it keeps the value that it had at creation. */
  isFixed?: true;
  /**
   * `owner` is a destination's or a subscription's administrator, or the owner of a subscription or a temporary queue.
   * Give it a setting only if that cannot widen who reads or sends, and cannot lead outside the bus.
   * `destinationAdmin` is the same, except that on a subscription it takes the topic space's administrator, because a
   * subscriber could hold up the publishers with it.
   */
  changedBy: 'owner' | 'destinationAdmin' | 'busAdmin' | 'auditAdmin';
  section: (typeof sections)[number];
  /** No policy, topic space or alias passes it on. */
  isNotInherited?: true;
  /** False anywhere along a chain of aliases wins. */
  isGate?: true;
  /** Above zero it needs the counters of what a point holds. */
  needsCounters?: true;
  /** It can discard messages, so definitions order its changes among policies, destinations and subscriptions. */
  canDiscard?: true;
  /** It decides who has access. `open` is the value that keeps nobody out, or null if there is none. */
  access?: { open: boolean | null };
}

/** By name. Stored settings and views follow the order of declaration: see field-order.ts. */
export type Descriptors = Record<string, Descriptor>;

export const namesOf = <T extends object>(table: T) => Object.keys(table) as (keyof T & string)[];

export const where = <T extends Descriptors>(table: T, test: (one: Descriptor) => unknown) =>
  Object.fromEntries(Object.entries(table).filter(([, one]) => test(one))) as Partial<T>;

type On<T extends Descriptors, S extends Scope> = {
  [Name in keyof T as S extends T[Name]['on'][number] ? Name : never]: T[Name];
};

/** Those that a scope has. */
export const on = <T extends Descriptors, S extends Scope>(table: T, scope: S) =>
  where(table, (one) => one.on.includes(scope)) as unknown as On<T, S>;

/** One field of each descriptor that has it. */
export const valuesOf = (
  table: Partial<Descriptors>,
  field: 'default' | 'temporaryQueueDefault',
): Record<string, unknown> =>
  Object.fromEntries(
    Object.entries(table).flatMap(([name, one]) =>
      one?.[field] === undefined ? [] : [[name, Object.freeze(one[field])]],
    ),
  );

const descriptionOf = ({ help, isFixed, defaultHelp, changedBy }: Descriptor) =>
  [
    help,
    isFixed && 'Fixed at creation.',
    defaultHelp,
    changedBy === 'auditAdmin' && 'Only an audit administrator changes it.',
  ]
    .filter(Boolean)
    .join(' ');

export const schemasOf = <T extends Descriptors>(table: T, types: FieldTypes) =>
  Object.fromEntries(
    Object.entries(table).map(([name, one]) => [
      name,
      types.described(descriptionOf(one), one.schema(types)),
    ]),
  ) as { -readonly [Name in keyof T]: ReturnType<T[Name]['schema']> };
