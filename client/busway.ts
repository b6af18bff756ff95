import type { DeploymentView, Grant, GrantView, UserView } from '../shared/api/schemas/access.ts';
import type { AuditQuery, AuditRecord } from '../shared/api/schemas/audit.ts';
import type { BridgeSettings, BridgeView } from '../shared/api/schemas/bridges.ts';
import type { BusSettings, BusView, EngineView } from '../shared/api/schemas/buses.ts';
import type { ChannelView } from '../shared/api/schemas/channels.ts';
import type { TransactionAnswer } from '../shared/api/schemas/delivery.ts';
import type {
  AliasSettings,
  AliasView,
  DestinationView,
  PolicySettings,
  PolicyView,
  QueueSettings,
} from '../shared/api/schemas/destinations.ts';
import type { LinkSettings, LinkView } from '../shared/api/schemas/links.ts';
import type { MediationSettings, MediationView } from '../shared/api/schemas/mediations.ts';
import type { TraceRecord } from '../shared/api/schemas/trace.ts';
import type { TransportSettings, TransportView } from '../shared/api/schemas/transports.ts';
import { nameToPath } from '../shared/validation/path-names.ts';
import { Channel } from './channel.ts';
import { Connection, type ConnectionOptions, pause } from './connection.ts';
import { DefinitionsClient } from './definitions.ts';
import { Queue, TopicSpace } from './destination.ts';
import type { SendOptions } from './producer.ts';
import { type Changes, pages, Resource } from './resource.ts';
import type { Session } from './session.ts';
import { Engine } from './topology.ts';
import { type Transaction, transact } from './transaction.ts';
import { User } from './user.ts';

export interface BuswayOptions extends ConnectionOptions {
  /** Default `default`. */
  bus?: string;
  /** Names this client as a consumer and a producer. Default: a new random id. */
  clientId?: string;
  /** The engine that it counts as attached to. Its point is preferred, where a queue has several. */
  engine?: string;
  /** Spreads its requests over a queue's points, at the price of their order. By default it keeps to one. */
  balance?: boolean;
}

const busPath = (name: string) => `/v1/buses/${nameToPath(name)}`;

/** A client of one bus. Nothing is sent until a method is called. */
export class Busway implements AsyncDisposable {
  readonly #connection: Connection;
  readonly #bus: string;
  readonly #path: string;
  readonly #queues = new Map<string, Queue>();
  readonly #spaces = new Map<string, TopicSpace>();
  readonly #session: Session;
  readonly #closing = new AbortController();

  constructor({
    bus = 'default',
    clientId = crypto.randomUUID(),
    engine,
    balance = false,
    ...options
  }: BuswayOptions = {}) {
    this.#connection = new Connection(options);
    this.#bus = bus;
    this.#path = busPath(bus);
    this.#session = {
      connection: this.#connection,
      busPath: this.#path,
      clientId,
      engine,
      balance,
      closing: this.#closing.signal,
    };
  }

  queue(name: string): Queue {
    const queue = this.#queues.get(name) ?? new Queue(this.#session, name);
    this.#queues.set(name, queue);
    return queue;
  }

  topicSpace(name = 'Default.Topic.Space'): TopicSpace {
    const space = this.#spaces.get(name) ?? new TopicSpace(this.#session, name);
    this.#spaces.set(name, space);
    return space;
  }

  bus(name = this.#bus): Resource<BusView, BusSettings> {
    return new Resource(this.#connection, busPath(name));
  }

  engine(name: string): Engine {
    return new Engine(this.#connection, this.#partPath('engines', name));
  }

  /** An alias's settings. To send or receive through it, use `queue` or `topicSpace` with its name. */
  alias(name: string): Resource<AliasView, AliasSettings> {
    return new Resource(this.#connection, this.#partPath('destinations', name), { type: 'alias' });
  }

  foreignDestination(name: string): Resource<AliasView, AliasSettings> {
    return new Resource(this.#connection, this.#partPath('destinations', name), {
      type: 'foreign',
    });
  }

  /** Creates a queue that goes, with what it holds, once nobody has received from it for `consumerTimeoutMs`. */
  async temporaryQueue(settings: Changes<QueueSettings> = {}): Promise<Queue> {
    const queue = this.queue(`_Q.${crypto.randomUUID()}`);
    await queue.put({ ...settings, temporary: true });
    return queue;
  }

  mediation(name: string): Resource<MediationView, MediationSettings> {
    return new Resource(this.#connection, this.#partPath('mediations', name));
  }

  link(name: string): Resource<LinkView, LinkSettings> {
    return new Resource(this.#connection, this.#partPath('links', name));
  }

  policy(pattern: string): Resource<PolicyView, PolicySettings> {
    return new Resource(this.#connection, this.#partPath('policies', pattern));
  }

  transport(name: string): Resource<TransportView, TransportSettings> {
    return new Resource(this.#connection, this.#partPath('transports', name));
  }

  bridge(name: string): Resource<BridgeView, BridgeSettings> {
    return new Resource(this.#connection, this.#partPath('bridges', name));
  }

  channel(name: string): Channel {
    return new Channel(this.#session, this.#partPath('channels', name));
  }

  /** Sends CloudEvents, as JSON text or objects, to the destinations that import a transport. */
  importEvents(transport: string, events: string | object): Promise<{ imported: number }> {
    return this.#connection.call({
      method: 'POST',
      path: `${this.#partPath('transports', transport)}/events`,
      body: events,
    });
  }

  buses(): AsyncIterable<BusView> {
    return pages(this.#connection, '/v1/buses', 'buses');
  }

  destinations(): AsyncIterable<DestinationView | AliasView> {
    return pages(this.#connection, `${this.#path}/destinations`, 'destinations');
  }

  engines(): AsyncIterable<EngineView> {
    return this.#parts('engines');
  }

  policies(): AsyncIterable<PolicyView> {
    return this.#parts('policies');
  }

  transports(): AsyncIterable<TransportView> {
    return this.#parts('transports');
  }

  bridges(): AsyncIterable<BridgeView> {
    return this.#parts('bridges');
  }

  channels(): AsyncIterable<ChannelView> {
    return this.#parts('channels');
  }

  mediations(): AsyncIterable<MediationView> {
    return this.#parts('mediations');
  }

  links(): AsyncIterable<LinkView> {
    return this.#parts('links');
  }

  user(name: string): User {
    return new User(this.#connection, `/v1/users/${nameToPath(name)}`);
  }

  users(): AsyncIterable<UserView> {
    return pages(this.#connection, '/v1/users', 'users');
  }

  /** Who the broker takes this client for. */
  caller(): Promise<{ user: string; groups: string[] }> {
    return this.#connection.call({ method: 'GET', path: '/v1/caller' });
  }

  deployment(): Omit<Resource<DeploymentView, DeploymentView>, 'create' | 'delete'> {
    return new Resource(this.#connection, '/v1/deployment');
  }

  definitions(): DefinitionsClient {
    return new DefinitionsClient(this.#connection);
  }

  grant(grant: Grant): Promise<GrantView> {
    return this.#connection.call({ method: 'POST', path: `${this.#path}/grants`, body: grant });
  }

  grants(): AsyncIterable<GrantView> {
    return pages(this.#connection, `${this.#path}/grants`, 'grants');
  }

  revokeGrant(id: string): Promise<GrantView> {
    return this.#connection.call({ method: 'DELETE', path: this.#partPath('grants', id) });
  }

  /** This bus's audit trail, oldest first. With `all`, that of the whole deployment. */
  audit({
    all,
    ...query
  }: Omit<AuditQuery, 'cursor' | 'limit'> & { all?: boolean } = {}): AsyncIterable<AuditRecord> {
    return pages(this.#connection, `${all ? '/v1' : this.#path}/audit`, 'records', {
      ...query,
      limit: 1000,
    });
  }

  /** What has happened to a traced message, or to all with one correlation id. */
  trace(query: { id: string } | { correlationId: string }): AsyncIterable<TraceRecord> {
    return pages(this.#connection, `${this.#path}/trace`, 'records', { ...query, limit: 1000 });
  }

  /** Acknowledges and sends, all or nothing. */
  transaction(transaction: Transaction, options?: SendOptions): Promise<TransactionAnswer> {
    return transact(this.#session, transaction, options);
  }

  /**
   * Ends every `process` and `consume` after its messages in hand, waits up to `drainMs` for them, finishes the
   * sends and settlements under way, and detaches.
   */
  async close({ drainMs = 60_000 } = {}): Promise<void> {
    this.#closing.abort();
    const done = new AbortController();
    const patience = pause(drainMs, done.signal);
    const drainAll = () =>
      Promise.all(
        [...this.#queues.values(), ...this.#spaces.values()].map((one) => one.drain(patience)),
      );
    await drainAll();
    // A loop's last act may have been a send to another queue.
    await drainAll();
    done.abort();
  }

  #parts<View>(kind: string): AsyncIterable<View> {
    // These come at once, and take no `limit`.
    return pages(this.#connection, `${this.#path}/${kind}`, kind, {});
  }

  #partPath(kind: string, name: string): string {
    return `${this.#path}/${kind}/${nameToPath(name)}`;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
