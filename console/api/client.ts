// Finds the client's object for what a page shows.
import { BuswayAdmin } from '../../client/admin/busway.ts';
import type { Listing } from '../../client/admin/listing.ts';
import type { Resource } from '../../client/admin/resource.ts';
import { connection } from './connection.ts';
import type { PagePath } from './page-paths.ts';

/** For what belongs to no bus. */
export const busway = new BuswayAdmin(connection);

/** The client of the bus that the page is on. */
export const clientOf = ([, bus]: PagePath) => new BuswayAdmin(connection, bus);

export const destinationOf = (path: PagePath) => clientOf(path).destination(path[3] as string);

/** The page's subscription, or else its destination. */
export const sourceOf = (path: PagePath) =>
  path[5] === undefined ? destinationOf(path) : destinationOf(path).subscription(path[5]);

type Editable = Pick<Resource<object, object>, 'show' | 'create' | 'modify' | 'delete'>;

interface Kind {
  list(parent: PagePath): Listing<object>;
  member(parent: PagePath, name: string): Editable;
}

const onBus = (
  list:
    | 'destinations'
    | 'engines'
    | 'links'
    | 'mediations'
    | 'bridges'
    | 'transports'
    | 'channels'
    | 'policies',
  member:
    | 'destination'
    | 'engine'
    | 'link'
    | 'mediation'
    | 'bridge'
    | 'transport'
    | 'channel'
    | 'policy',
): Kind => ({
  list: (bus) => clientOf(bus)[list](),
  member: (bus, name) => clientOf(bus)[member](name),
});

const KINDS: Record<string, Kind> = {
  buses: { list: () => busway.buses(), member: (_, name) => busway.bus(name) },
  users: { list: () => busway.users(), member: (_, name) => busway.user(name) },
  destinations: onBus('destinations', 'destination'),
  subscriptions: {
    list: (space) => destinationOf(space).subscriptions(),
    member: (space, name) => destinationOf(space).subscription(name),
  },
  engines: onBus('engines', 'engine'),
  links: onBus('links', 'link'),
  mediations: onBus('mediations', 'mediation'),
  bridges: onBus('bridges', 'bridge'),
  transports: onBus('transports', 'transport'),
  channels: onBus('channels', 'channel'),
  policies: onBus('policies', 'policy'),
};

const kindOf = (list: PagePath) => KINDS[list.at(-1) as string] as Kind;

/** All that a list's page shows. */
export const itemsOf = <Item>(list: PagePath) =>
  kindOf(list).list(list.slice(0, -1)).all() as Promise<Item[]>;

export const memberOf = (path: PagePath) =>
  kindOf(path.slice(0, -1)).member(path.slice(0, -2), path.at(-1) as string);

/** What has the page's settings. The deployment's path is empty. */
export const settingsOf = (path: PagePath): Pick<Editable, 'show' | 'modify'> =>
  path.length === 0 ? busway.deployment() : memberOf(path);
