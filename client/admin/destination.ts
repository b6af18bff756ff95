import type {
  AliasView,
  DestinationView,
  SubscriptionSettings,
  SubscriptionView,
} from '../../shared/api/schemas/destinations.ts';
import type { OutgoingMessage, SendAnswer } from '../../shared/api/schemas/messages.ts';
import type { PointView } from '../../shared/api/schemas/points.ts';
import { nameToPath } from '../../shared/validation/path-names.ts';
import type { Connection } from './connection.ts';
import { listing, type PagedListing } from './listing.ts';
import { messagesPath } from './paths.ts';
import { SourceAdmin } from './source.ts';
import { MediationPoint, QueuePoint } from './topology.ts';

type View = DestinationView | AliasView;

/** What an operator does with a destination of any type. */
export class DestinationAdmin extends SourceAdmin<View, View> {
  readonly #busPath: string;
  readonly #points = `${this.path}/points`;

  constructor(connection: Connection, busPath: string, name: string) {
    super(connection, busPath, { destination: name });
    this.#busPath = busPath;
  }

  /** Sends a message as the HTTP API takes it. It has no idempotency key, so it is never repeated. */
  sendOnce(message: OutgoingMessage): Promise<SendAnswer> {
    return this.connection.call({
      method: 'POST',
      path: messagesPath(this.path),
      body: { messages: [message] },
      signal: AbortSignal.abort(),
    });
  }

  points(): Promise<PointView[]> {
    return listing<PointView>(this.connection, this.#points, 'points', {}).all();
  }

  queuePoint(engine: string): QueuePoint {
    return new QueuePoint(this.connection, `${this.#points}/${nameToPath(engine)}`);
  }

  mediationPoint(engine: string): MediationPoint {
    return new MediationPoint(
      this.connection,
      `${this.path}/mediation-points/${nameToPath(engine)}`,
    );
  }

  subscription(name: string): SourceAdmin<SubscriptionView, SubscriptionSettings> {
    return new SourceAdmin(this.connection, this.#busPath, {
      destination: this.name,
      subscription: name,
    });
  }

  subscriptions(): PagedListing<SubscriptionView> {
    return listing(this.connection, `${this.path}/subscriptions`, 'subscriptions');
  }
}
