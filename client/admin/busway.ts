import type {
  DeploymentView,
  Grant,
  GrantView,
  UserView,
} from '../../shared/api/schemas/access.ts';
import type { AuditQuery, AuditRecord } from '../../shared/api/schemas/audit.ts';
import type { BridgeSettings, BridgeView } from '../../shared/api/schemas/bridges.ts';
import type { BusSettings, BusView, EngineView } from '../../shared/api/schemas/buses.ts';
import type { ChannelSettings, ChannelView } from '../../shared/api/schemas/channels.ts';
import type {
  AliasSettings,
  AliasView,
  DestinationView,
  PolicySettings,
  PolicyView,
} from '../../shared/api/schemas/destinations.ts';
import type { LinkSettings, LinkView } from '../../shared/api/schemas/links.ts';
import type { MediationSettings, MediationView } from '../../shared/api/schemas/mediations.ts';
import type { TraceRecord } from '../../shared/api/schemas/trace.ts';
import type { TransportSettings, TransportView } from '../../shared/api/schemas/transports.ts';
import type { Connection } from './connection.ts';
import { DestinationAdmin } from './destination.ts';
import { type Listing, listing, MOST_ITEMS, type PagedListing } from './listing.ts';
import { API, type Collection, memberPath } from './paths.ts';
import { Resource } from './resource.ts';
import { Engine } from './topology.ts';
import { User } from './user.ts';

/** The client's administrative calls. The console makes them too, so this folder uses nothing of Node's. */
export class BuswayAdmin {
  protected readonly connection: Connection;
  protected readonly busPath: string;
  readonly #bus: string;

  constructor(connection: Connection, bus = 'default') {
    this.connection = connection;
    this.busPath = memberPath(API, 'buses', bus);
    this.#bus = bus;
  }

  bus(name = this.#bus): Resource<BusView, BusSettings> {
    return new Resource(this.connection, memberPath(API, 'buses', name));
  }

  engine(name: string): Engine {
    return new Engine(this.connection, this.#partPath('engines', name));
  }

  /** A destination of any type, to look after. To receive from it, use `queue` or `topicSpace`. */
  destination(name: string): DestinationAdmin {
    return new DestinationAdmin(this.connection, this.busPath, name);
  }

  /** An alias's settings. To send or receive through it, use `queue` or `topicSpace` with its name. */
  alias(name: string): Resource<AliasView, AliasSettings> {
    return new Resource(this.connection, this.#partPath('destinations', name), { type: 'alias' });
  }

  foreignDestination(name: string): Resource<AliasView, AliasSettings> {
    return new Resource(this.connection, this.#partPath('destinations', name), {
      type: 'foreign',
    });
  }

  mediation(name: string): Resource<MediationView, MediationSettings> {
    return new Resource(this.connection, this.#partPath('mediations', name));
  }

  link(name: string): Resource<LinkView, LinkSettings> {
    return new Resource(this.connection, this.#partPath('links', name));
  }

  policy(pattern: string): Resource<PolicyView, PolicySettings> {
    return new Resource(this.connection, this.#partPath('policies', pattern));
  }

  transport(name: string): Resource<TransportView, TransportSettings> {
    return new Resource(this.connection, this.#partPath('transports', name));
  }

  bridge(name: string): Resource<BridgeView, BridgeSettings> {
    return new Resource(this.connection, this.#partPath('bridges', name));
  }

  channel(name: string): Resource<ChannelView, ChannelSettings> {
    return new Resource(this.connection, this.#partPath('channels', name));
  }

  /** Sends CloudEvents, as JSON text or objects, to the destinations that import a transport. */
  importEvents(transport: string, events: string | object): Promise<{ imported: number }> {
    return this.connection.call({
      method: 'POST',
      path: `${this.#partPath('transports', transport)}/events`,
      body: events,
    });
  }

  buses(): PagedListing<BusView> {
    return this.#list(API, 'buses');
  }

  destinations(): PagedListing<DestinationView | AliasView> {
    return this.#list(this.busPath, 'destinations');
  }

  engines(): Listing<EngineView> {
    return this.#parts('engines');
  }

  policies(): Listing<PolicyView> {
    return this.#parts('policies');
  }

  transports(): Listing<TransportView> {
    return this.#parts('transports');
  }

  bridges(): Listing<BridgeView> {
    return this.#parts('bridges');
  }

  channels(): Listing<ChannelView> {
    return this.#parts('channels');
  }

  mediations(): Listing<MediationView> {
    return this.#parts('mediations');
  }

  links(): Listing<LinkView> {
    return this.#parts('links');
  }

  user(name: string): User {
    return new User(this.connection, memberPath(API, 'users', name));
  }

  users(): PagedListing<UserView> {
    return this.#list(API, 'users');
  }

  /** Who the broker takes this client for. */
  caller(): Promise<{ user: string; groups: string[] }> {
    return this.connection.call({ method: 'GET', path: `${API}/caller` });
  }

  deployment(): Omit<Resource<DeploymentView, DeploymentView>, 'create' | 'delete'> {
    return new Resource(this.connection, `${API}/deployment`);
  }

  /** The description of the broker's HTTP API. */
  openApi<Document = unknown>(): Promise<Document> {
    return this.connection.call({ method: 'GET', path: `${API}/openapi.json` });
  }

  grant(grant: Grant): Promise<GrantView> {
    return this.connection.call({ method: 'POST', path: `${this.busPath}/grants`, body: grant });
  }

  grants(): PagedListing<GrantView> {
    return this.#list(this.busPath, 'grants');
  }

  revokeGrant(id: string): Promise<GrantView> {
    return this.connection.call({ method: 'DELETE', path: this.#partPath('grants', id) });
  }

  /** This bus's audit trail, oldest first. With `all`, that of the whole deployment. */
  audit({
    all,
    ...query
  }: Omit<AuditQuery, 'cursor' | 'limit'> & { all?: boolean } = {}): PagedListing<AuditRecord> {
    return listing(this.connection, `${all ? API : this.busPath}/audit`, 'records', {
      ...query,
      limit: MOST_ITEMS,
    });
  }

  /** What has happened to a traced message, or to all with one correlation id. */
  trace(query: { id: string } | { correlationId: string }): PagedListing<TraceRecord> {
    return listing(this.connection, `${this.busPath}/trace`, 'records', {
      ...query,
      limit: MOST_ITEMS,
    });
  }

  #list<View>(parent: string, collection: Collection): PagedListing<View> {
    return listing(this.connection, `${parent}/${collection}`, collection);
  }

  /** These come in one answer. */
  #parts<View>(collection: Collection): Listing<View> {
    return listing(this.connection, `${this.busPath}/${collection}`, collection, {});
  }

  #partPath(collection: Collection, name: string): string {
    return memberPath(this.busPath, collection, name);
  }
}
