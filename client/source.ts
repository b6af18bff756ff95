import { inFileForm } from '../shared/api/message/dump-forms.ts';
import type { ReceiveAnswer, ReceiveRequest } from '../shared/api/schemas/delivery.ts';
import type { DumpedMessage, DumpQuery } from '../shared/api/schemas/inspection.ts';
import { limits } from '../shared/limits.ts';
import { nameToPath } from '../shared/validation/path-names.ts';
import { listing } from './admin/listing.ts';
import type { Origin } from './admin/paths.ts';
import { SourceAdmin } from './admin/source.ts';
import { type ConsumeOptions, consume } from './consume.ts';
import type { Received } from './leases.ts';
import { type LoadOptions, type LoadResult, loadInBatches } from './load.ts';
import { Loop, type LoopOptions } from './loop.ts';
import { type Message, type NackOptions, toMessage } from './message.ts';
import { callingLoop, type Handler, type ProcessOptions, processEach } from './process.ts';
import { onSettled, type Session } from './session.ts';
import { Settler, type Verb } from './settler.ts';

export type ReceiveOptions = Omit<ReceiveRequest, 'cursor' | 'ack'>;

/** Receives from a queue or a subscription. */
export class Source<View, Settings> extends SourceAdmin<View, Settings> {
  protected readonly session: Session;
  readonly #origin: Origin;
  readonly #settler: Settler;
  #isAttached = false;
  readonly #loops = new Set<Loop>();
  /** By consumer, how many loops and received messages would lose their leases if it detached. */
  readonly #uses = new Map<string, number>();

  constructor(session: Session, origin: Origin, implied?: object) {
    super(session.connection, session.busPath, origin, implied);
    this.session = session;
    this.#origin = origin;
    this.#settler = new Settler(session.connection, this.path);
  }

  /** Leases up to `max` messages. A search goes on through any backlog, even past `waitMs`. */
  async receive(options?: ReceiveOptions): Promise<Message[]> {
    return (await this.receiveAnswer(options)).messages;
  }

  /** `receive`, with the rest of the broker's answer, which renewing the leases needs. */
  async receiveAnswer({ waitMs = 0, ...options }: ReceiveOptions = {}): Promise<Received> {
    const deadline = Date.now() + waitMs;
    let cursor: string | undefined;
    for (let leftMs = waitMs; ; leftMs = Math.max(0, deadline - Date.now())) {
      const received = await this.#receive({
        ...options,
        cursor,
        waitMs: Math.min(leftMs, limits.waitMs),
      });
      cursor = received.cursor;
      for (const message of received.messages) {
        if (received.consumerTimeoutMs !== undefined && message.receipt)
          onSettled(message, this.#use(options.consumer));
      }
      const isOver = Date.now() >= deadline || this.session.closing.aborted;
      if (received.messages.length > 0 || (isOver && !cursor)) return received;
    }
  }

  /**
   * Calls the handler for each message, until the signal aborts or the client closes. A return
   * acknowledges the message, and a throw nacks it. It keeps trying through an outage.
   */
  async process(handler: Handler, options: ProcessOptions = {}): Promise<void> {
    const { concurrency = 1, onError, ...rest } = options;
    if (!Number.isInteger(concurrency) || concurrency < 1)
      throw new TypeError(`concurrency must be a whole number from 1, but is ${concurrency}.`);
    await processEach(this.#loop(rest), handler, { concurrency, onError });
  }

  /** Yields messages until the signal aborts or the client closes. It keeps trying through an outage. */
  async *consume({ max, drainMs, ...rest }: ConsumeOptions = {}): AsyncGenerator<Message, void> {
    yield* consume(this.#loop(rest), { max, drainMs });
  }

  /** Settles by receipt, as for messages that another process received. */
  async settle(
    verb: Verb,
    receipts: string[],
    options?: NackOptions & { leaseMs?: number },
  ): Promise<void> {
    await Promise.all(receipts.map((receipt) => this.#settler.settle(verb, receipt, options)));
  }

  /** Lets another consumer take an exclusive queue at once. Closing does this for the client's own. */
  async detach(consumer: string = this.session.clientId): Promise<void> {
    if (consumer === this.session.clientId) this.#isAttached = false;
    await this.connection.call({
      method: 'DELETE',
      path: `${this.path}/consumers/${nameToPath(consumer)}`,
    });
  }

  /** Yields every message whole, without taking it. */
  async *dump(
    options: Omit<DumpQuery, 'cursor' | 'limit'> = {},
  ): AsyncGenerator<DumpedMessage, void> {
    const query = { ...options, limit: limits.batchMessages };
    for await (const message of listing<DumpedMessage>(
      this.connection,
      `${this.path}/dump`,
      'messages',
      query,
    ))
      yield inFileForm(message);
  }

  /** Puts dumped messages here, in order, with their ids and times. It stops at the first batch that is refused. */
  load(
    messages: Iterable<DumpedMessage> | AsyncIterable<DumpedMessage>,
    options?: LoadOptions,
  ): Promise<LoadResult> {
    return loadInBatches(this.connection, this.path, messages, options);
  }

  /** Waits for its loops, sends and settlements. `Busway.close` calls it. */
  async drain(drainTimeout: Promise<unknown>): Promise<void> {
    // A handler that closes the client cannot wait for a loop whose handler does so. That detaches at its end.
    const calling = callingLoop.getStore();
    calling?.onClosing();
    const over = ({ ended, closing }: Loop) => (calling ? Promise.race([ended, closing]) : ended);
    await Promise.race([Promise.all([...this.#loops].map(over)), drainTimeout]);
    const isOwn = calling && this.#loops.size > 0;
    await this.#settler.flush();
    // Failing this, the broker lets go after the consumer's timeout.
    if (this.#isAttached && !isOwn) await this.detach().catch(() => {});
  }

  /** Returns the function that ends the use, and tells whether no other is left. */
  #use(consumer = this.session.clientId): () => boolean {
    this.#uses.set(consumer, (this.#uses.get(consumer) ?? 0) + 1);
    let isOver = false;
    return () => {
      const left = (this.#uses.get(consumer) ?? 0) - (isOver ? 0 : 1);
      isOver = true;
      if (left > 0) this.#uses.set(consumer, left);
      else this.#uses.delete(consumer);
      return left === 0;
    };
  }

  #loop({ signal, consumer = this.session.clientId, ...options }: LoopOptions): Loop {
    const stop = AbortSignal.any([this.session.closing, ...(signal ? [signal] : [])]);
    const loop = new Loop(
      {
        receive: (request) => this.#receive({ ...request, consumer }, stop),
        flush: () => this.#settler.flush(),
        leave: this.#use(consumer),
        detach: () => this.detach(consumer),
      },
      { ...options, signal: stop },
    );
    this.#loops.add(loop);
    void loop.ended.then(() => this.#loops.delete(loop));
    return loop;
  }

  async #receive(
    { consumer = this.session.clientId, ...request }: ReceiveRequest,
    signal?: AbortSignal,
  ): Promise<Received> {
    const call = {
      method: 'POST',
      path: `${this.path}/receive`,
      body: { engine: this.session.engine, ...request, consumer },
      signal,
    } as const;
    const answer = await this.connection.call<ReceiveAnswer>(call);
    this.#isAttached ||=
      answer.consumerTimeoutMs !== undefined && consumer === this.session.clientId;
    return {
      ...answer,
      messages: answer.messages.map((one) =>
        toMessage(one, this.session, this.#origin, this.#settler),
      ),
    };
  }
}
