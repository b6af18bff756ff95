import type { TransactionAnswer } from '../shared/api/schemas/delivery.ts';
import type { QueueSettings } from '../shared/api/schemas/destinations.ts';
import { BuswayAdmin } from './admin/busway.ts';
import { memberPath } from './admin/paths.ts';
import type { Changes } from './admin/resource.ts';
import { Channel } from './channel.ts';
import { DefinitionsClient } from './definitions.ts';
import { Queue, TopicSpace } from './destination.ts';
import { type ConnectionOptions, NodeConnection } from './node-connection.ts';
import { pause } from './pause.ts';
import type { SendOptions } from './producer.ts';
import type { Session } from './session.ts';
import { type Transaction, transact } from './transaction.ts';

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

/** A client of one bus. Nothing is sent until a method is called. */
export class Busway extends BuswayAdmin implements AsyncDisposable {
  readonly #queues = new Map<string, Queue>();
  readonly #spaces = new Map<string, TopicSpace>();
  readonly #session: Session;
  readonly #closing = new AbortController();

  constructor({
    bus,
    clientId = crypto.randomUUID(),
    engine,
    balance = false,
    ...options
  }: BuswayOptions = {}) {
    super(new NodeConnection(options), bus);
    this.#session = {
      connection: this.connection,
      busPath: this.busPath,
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

  /** Creates a queue that goes, with what it holds, once nobody has received from it for `consumerTimeoutMs`. */
  async temporaryQueue(settings: Changes<QueueSettings> = {}): Promise<Queue> {
    const queue = this.queue(`_Q.${crypto.randomUUID()}`);
    await queue.put({ ...settings, temporary: true });
    return queue;
  }

  override channel(name: string): Channel {
    return new Channel(this.#session, memberPath(this.busPath, 'channels', name));
  }

  definitions(): DefinitionsClient {
    return new DefinitionsClient(this.connection);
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
    const drainTimeout = pause(drainMs, done.signal);
    const drainAll = () =>
      Promise.all(
        [...this.#queues.values(), ...this.#spaces.values()].map((one) => one.drain(drainTimeout)),
      );
    await drainAll();
    // A loop's last act may have been a send to another queue.
    await drainAll();
    done.abort();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
