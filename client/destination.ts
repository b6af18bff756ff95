import type {
  Connections,
  DestinationView,
  Placement,
  QueueSettings,
  SubscriptionSettings,
  SubscriptionView,
  TopicAccess,
} from '../shared/api/schemas/destinations.ts';
import type { SendAnswer } from '../shared/api/schemas/messages.ts';
import type { PointView } from '../shared/api/schemas/points.ts';
import type { ReplyAnswer } from '../shared/api/schemas/requests.ts';
import type { TopicSyntax } from '../shared/api/values/topic-syntax.ts';
import { limits } from '../shared/limits.ts';
import { DestinationAdmin } from './admin/destination.ts';
import { BuswayError } from './admin/error.ts';
import type { PagedListing } from './admin/listing.ts';
import { sourcePath } from './admin/paths.ts';
import type { Changes } from './admin/resource.ts';
import type { MediationPoint, QueuePoint } from './admin/topology.ts';
import { type Message, toMessage } from './message.ts';
import { type MessageInit, toFields, toOutgoing } from './outgoing.ts';
import { Producer, type SendOptions } from './producer.ts';
import type { Session } from './session.ts';
import { Settler } from './settler.ts';
import { Source } from './source.ts';

export interface RequestOptions extends SendOptions {
  /** How long to wait for the reply. Default 30 s. */
  waitMs?: number;
}

class Destination<Settings> extends Source<DestinationView, Settings> {
  protected readonly admin: DestinationAdmin;
  readonly #producer: Producer;

  constructor(session: Session, name: string, type?: 'topicSpace') {
    super(session, { destination: name }, { type });
    const { connection, busPath, clientId, engine, balance } = session;
    this.admin = new DestinationAdmin(connection, busPath, name);
    // A topic space does not balance, and `noLocal` needs the id.
    const producer = balance && !type ? undefined : clientId;
    this.#producer = new Producer(connection, this.path, { producer, engine });
  }

  /** Resolves once the message is stored. Concurrent sends share requests, and keep their order. */
  async send(
    message: MessageInit,
    options?: SendOptions,
  ): Promise<{ id: string; discarded: number }> {
    const { messages, discarded } = await this.#producer.send([toOutgoing(message)], options);
    return { id: messages[0]?.id as string, discarded };
  }

  /** Sends up to 1,000 messages, all or nothing. */
  async sendBatch(messages: MessageInit[], options?: SendOptions): Promise<SendAnswer> {
    return this.#producer.send(messages.map(toOutgoing), options);
  }

  /**
   * Sends a message, and resolves with its reply. After a restart, the same call with the same
   * `idempotencyKey` sends nothing, and collects that reply.
   */
  async request(
    message: MessageInit,
    { waitMs = 30_000, idempotencyKey = crypto.randomUUID(), targetClient }: RequestOptions = {},
  ): Promise<Message> {
    const { connection, session } = this;
    const deadline = Date.now() + waitMs;
    for (const outgoing = toOutgoing(message); ; ) {
      const left = Math.max(0, Math.min(deadline - Date.now(), limits.waitMs));
      try {
        const { queue, receipt, ...reply } = await connection.call<ReplyAnswer>({
          method: 'POST',
          path: `${this.path}/request`,
          headers: { 'idempotency-key': idempotencyKey },
          body: { message: outgoing, waitMs: left, engine: session.engine, targetClient },
        });
        const origin = { destination: queue };
        const settler = new Settler(connection, sourcePath(session.busPath, origin));
        // The reply is in hand. One that is not acknowledged only stays where it was.
        if (receipt) await settler.settle('ack', receipt).catch(() => {});
        return toMessage(reply, session, origin, settler);
      } catch (error) {
        const isEarly =
          error instanceof BuswayError && error.code === 'ReplyTimedOut' && Date.now() < deadline;
        if (!isEarly || session.closing.aborted) throw error;
      }
    }
  }

  points(): Promise<PointView[]> {
    return this.admin.points();
  }

  queuePoint(engine: string): QueuePoint {
    return this.admin.queuePoint(engine);
  }

  mediationPoint(engine: string): MediationPoint {
    return this.admin.mediationPoint(engine);
  }

  override async drain(drainTimeout: Promise<unknown>): Promise<void> {
    await super.drain(drainTimeout);
    await this.#producer.flush();
  }
}

export class Queue extends Destination<
  QueueSettings & Placement & Pick<Connections, 'push' | 'import'>
> {}

export class Subscription extends Source<SubscriptionView, SubscriptionSettings> {
  protected override prepared(settings: Changes<SubscriptionSettings>): object {
    return settings.noLocal ? { consumer: this.session.clientId, ...settings } : settings;
  }
}

export type TopicSpaceSettings = QueueSettings &
  Omit<Placement, 'temporary'> &
  TopicAccess &
  Omit<Connections, 'push'> & { topicSyntax: TopicSyntax };

/** `browse`, `stats` and `purge` act on publications that have not yet reached the subscriptions. */
export class TopicSpace extends Destination<TopicSpaceSettings> {
  readonly #subscriptions = new Map<string, Subscription>();

  constructor(session: Session, name: string) {
    super(session, name, 'topicSpace');
  }

  publish(topic: string, message: MessageInit, options?: SendOptions) {
    return this.send({ topic, ...toFields(message) }, options);
  }

  subscription(name: string): Subscription {
    const subscription =
      this.#subscriptions.get(name) ??
      new Subscription(this.session, { destination: this.name, subscription: name });
    this.#subscriptions.set(name, subscription);
    return subscription;
  }

  subscriptions(): PagedListing<SubscriptionView> {
    return this.admin.subscriptions();
  }

  /** Forgets the publication that a topic has retained. */
  clearRetained(topic: string): Promise<{ count: number }> {
    return this.connection.call({
      method: 'DELETE',
      path: `${this.path}/retained`,
      query: { topic },
    });
  }

  override async drain(drainTimeout: Promise<unknown>): Promise<void> {
    await Promise.all([...this.#subscriptions.values()].map((one) => one.drain(drainTimeout)));
    await super.drain(drainTimeout);
  }
}
