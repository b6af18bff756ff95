import type { ReceivedMessage } from '../shared/api/schemas/delivery.ts';
import { bytesOfBody } from '../shared/api/values/body.ts';
import { type Named, reversePathOf } from '../shared/api/values/routing-paths.ts';
import type { Origin } from './admin/paths.ts';
import { type MessageInit, toFields } from './outgoing.ts';
import type { SendOptions } from './producer.ts';
import { type Session, settledListeners } from './session.ts';
import type { Settler, Verb } from './settler.ts';
import { transact } from './transaction.ts';

export interface NackOptions {
  /** Replaces the destination's redelivery delay. */
  delayMs?: number;
  /** Shown if the message ends up on an exception destination. */
  reason?: string;
}

export interface ReplyOptions extends SendOptions {
  /** Also acknowledges the request, in the same transaction. */
  acknowledge?: boolean;
}

class Delivery {
  declare readonly id: string;
  declare readonly correlationId?: string;
  declare readonly traceparent?: string;
  declare readonly replyTo?: Named;
  declare readonly reverseRoutingPath?: Named[];
  declare readonly receipt?: string;
  declare readonly body?: string;
  declare readonly bodyBase64?: string;
  readonly #settler: Settler;
  readonly #origin: Origin;
  readonly #session: Session;

  constructor(received: ReceivedMessage, session: Session, origin: Origin, settler: Settler) {
    Object.assign(this, received);
    this.#session = session;
    this.#origin = origin;
    this.#settler = settler;
  }

  /** The name that it was received from. */
  get destination(): string {
    return this.#origin.destination;
  }

  get subscription(): string | undefined {
    return this.#origin.subscription;
  }

  /** The body as text, however it travelled. */
  text(): string {
    return this.body ?? this.bytes().toString();
  }

  bytes(): Buffer {
    return bytesOfBody(this);
  }

  json<T = unknown>(): T {
    return JSON.parse(this.text());
  }

  /** Removes the message. Rejects with `LeaseLost` if it is no longer this consumer's. */
  acknowledge(): Promise<void> {
    return this.#end('ack');
  }

  /** Answers along the reverse routing path, with the correlation id that the requester waits for. */
  async reply(
    init: MessageInit,
    { acknowledge, ...options }: ReplyOptions = {},
  ): Promise<{ id: string }> {
    const [destination, ...rest] = reversePathOf(this)?.toReversed() ?? [];
    if (destination === undefined)
      throw new TypeError('The message has no replyTo, and no reverseRoutingPath.');
    const reply = {
      correlationId: this.correlationId ?? this.id,
      traceparent: this.traceparent,
      forwardRoutingPath: rest.length > 0 ? rest : undefined,
      ...toFields(init),
    };
    const transaction = {
      ack: acknowledge ? [this] : [],
      send: [{ destination, messages: [reply] }],
    };
    const { send } = await transact(this.#session, transaction, options);
    return send[0]?.messages[0] as { id: string };
  }

  /** Counts a failed delivery. */
  nack(options?: NackOptions): Promise<void> {
    return this.#end('nack', options);
  }

  /** Gives the message back without counting a failure. */
  release(): Promise<void> {
    return this.#end('release');
  }

  /** Makes the lease end `leaseMs` from now. `consume` does this by itself. */
  extend(leaseMs: number): Promise<void> {
    return this.#settle('extend', { leaseMs });
  }

  #end(verb: Verb, options?: object): Promise<void> {
    settledListeners.get(this)?.(verb);
    return this.#settle(verb, options);
  }

  async #settle(verb: Verb, options?: object): Promise<void> {
    if (this.receipt === undefined)
      throw new TypeError('Under autoAck a message is settled already.');
    await this.#settler.settle(verb, this.receipt, options);
  }
}

/** A received message: its fields, and the means to settle it. */
export type Message = Readonly<ReceivedMessage> & Delivery;

export const toMessage = (...parts: ConstructorParameters<typeof Delivery>) =>
  new Delivery(...parts) as Message;
