import { digest } from '../../digest.ts';
import type { Grant } from '../schemas/access.ts';
import type { Definitions } from '../schemas/definitions.ts';
import { DEFAULT_BUS, DEFAULT_ENGINE, DEFAULT_TOPIC_SPACE } from '../values/names.ts';
import { EXPORT_PREFIX } from '../values/transport-names.ts';

// Definitions nest, for people to read. They are compared and applied as a flat list of items.

/** The kinds that a bus has by name, each with its field in a file and in a path. */
export const fieldOf = {
  engine: 'engines',
  policy: 'policies',
  transport: 'transports',
  channel: 'channels',
  mediation: 'mediations',
  link: 'links',
  destination: 'destinations',
  bridge: 'bridges',
} as const;

type BusKind = keyof typeof fieldOf;

export const kinds = [
  'deployment',
  'user',
  'bus',
  ...(Object.keys(fieldOf) as BusKind[]),
  'subscription',
  'grant',
] as const;

export type Kind = (typeof kinds)[number];
export type Settings = Record<string, unknown>;

export interface Item {
  kind: Kind;
  /** The bus that it is on, or is. */
  bus?: string;
  topicSpace?: string;
  name: string;
  /** Only its own: nothing inherited, and no default. */
  settings: Settings;
  /** Only what the broker has can have these. */
  uuid?: string;
  secretDigest?: string;
  /** A subscription that an application has made. It is not exported, and never deleted. */
  isOwned?: boolean;
  /** In a plan, the secret that is to be sent. */
  secret?: string;
}

export const secretFieldOf: Partial<Record<Kind, string>> = { transport: 'secret', link: 'apiKey' };

export type Name = Pick<Item, 'kind' | 'bus' | 'topicSpace' | 'name'>;

export const nameOf = ({ kind, bus, topicSpace, name }: Name): Name => ({
  kind,
  bus,
  topicSpace,
  name,
});

export const idOf = ({ kind, bus, topicSpace, name }: Name) =>
  JSON.stringify([kind, bus, topicSpace, name]);

export function labelOf({ kind, bus, topicSpace, name }: Name): string {
  if (kind === 'deployment') return kind;
  const home = bus === undefined || bus === DEFAULT_BUS || kind === 'bus' ? '' : ` on bus ${bus}`;
  return `${kind} ${name}${topicSpace === undefined ? '' : ` of ${topicSpace}`}${home}`;
}

/** The subscription behind an export, which the broker makes and an administrator may tune. */
export const isExporter = ({ kind, name }: Pick<Item, 'kind' | 'name'>) =>
  kind === 'subscription' && name.startsWith(EXPORT_PREFIX);

export const holdsMessages = ({ kind, settings: { type } }: Item) =>
  ['link', 'subscription'].includes(kind) ||
  (kind === 'destination' && (type === 'queue' || type === 'topicSpace'));

/** The broker's own, so never created or deleted. */
export const isBuiltIn = ({ kind, bus, name }: Item) =>
  kind === 'deployment' ||
  isExporter({ kind, name }) ||
  (kind === 'engine' && name === DEFAULT_ENGINE) ||
  (bus === DEFAULT_BUS &&
    (kind === 'bus' || (kind === 'destination' && name === DEFAULT_TOPIC_SPACE)));

const GRANT_FIELDS = ['user', 'group', 'role', 'destination', 'profile', 'subscription', 'topic'];

/** A grant has no name but what it says. */
export const grantItem = (bus: string, grant: Grant): Item => ({
  kind: 'grant',
  bus,
  name: JSON.stringify(grant, GRANT_FIELDS),
  settings: grant,
});

/** Tells apart the users and groups of each bus. */
export const granteeOf = ({ bus, settings }: Item) =>
  JSON.stringify([bus, settings.user, settings.group]);

export function itemsOf({ deployment, users = {}, buses = {} }: Definitions): Item[] {
  const items: Item[] = deployment ? [{ kind: 'deployment', name: '', settings: deployment }] : [];
  for (const [name, settings] of Object.entries(users))
    items.push({ kind: 'user', name, settings });
  for (const [bus, { grants = [], createOnly, ...definition }] of Object.entries(buses)) {
    const own: Settings = definition;
    items.push({ kind: 'bus', bus, name: bus, settings: own });
    for (const [kind, field] of Object.entries(fieldOf) as [BusKind, string][]) {
      const named = (own[field] ?? {}) as Record<string, Settings>;
      delete own[field];
      for (const [name, { subscriptions, ...settings }] of Object.entries(named)) {
        items.push({ kind, bus, name, settings });
        for (const [inner, settings] of Object.entries(subscriptions ?? {}))
          items.push({ kind: 'subscription', bus, topicSpace: name, name: inner, settings });
      }
    }
    for (const grant of grants) items.push(grantItem(bus, grant));
  }
  return items;
}

/** Where an item's settings go in a file. */
function pathOf({ kind, bus = '', topicSpace = '', name }: Item): string[] {
  if (kind === 'deployment') return [kind];
  if (kind === 'user') return ['users', name];
  if (kind === 'subscription')
    return ['buses', bus, 'destinations', topicSpace, 'subscriptions', name];
  return kind === 'bus' || kind === 'grant' ? ['buses', bus] : ['buses', bus, fieldOf[kind], name];
}

export function definitionsOf(items: Item[]): Definitions {
  const root: Settings = {};
  for (const item of items) {
    let node = root;
    for (const name of pathOf(item)) {
      // Any text can be a name, "__proto__" too.
      if (!Object.hasOwn(node, name))
        Object.defineProperty(node, name, {
          value: {},
          enumerable: true,
          writable: true,
          configurable: true,
        });
      node = node[name] as Settings;
    }
    if (item.kind !== 'grant') Object.assign(node, item.settings);
    else if (node.grants) (node.grants as Settings[]).push(item.settings);
    else node.grants = [item.settings];
  }
  return root;
}

/** Whether the definitions only need this to exist, and leave its settings to others. */
export const isBorrowed = ({ buses = {} }: Definitions, { bus }: Pick<Item, 'bus'>) =>
  bus !== undefined && Boolean(buses[bus]?.createOnly);

/** Lets a plan see that a secret differs, without showing it. */
export const secretDigestOf = (uuid: string | undefined, secret: string) =>
  digest(`${uuid} ${secret}`, 32);
