import { type Caller, principalOf } from '../access/callers.ts';
import { deniedTopics } from '../access/demands.ts';
import { type Rights, rightsOf } from '../access/rights.ts';
import { mayAt } from '../access/roles.ts';
import type { Broker } from '../broker.ts';
import { Transfers } from '../delivery/transfers.ts';
import { findNamed, findQueue, openLocal } from '../destinations/open.ts';
import { type Address, addressOf, type Queue } from '../destinations/queue.ts';
import { type BrokerError, hasCode, quoted } from '../errors.ts';
import { checkGates, enqueue, REFUSALS } from '../messages/enqueue.ts';
import { type Message, type StoredMessage, sizeOf } from '../messages/message.ts';
import type { ExceptionDetails } from '../messages/schemas.ts';
import type { Connection } from '../ports/connection.ts';
import { admit } from '../routing/route.ts';
import { Change } from '../storage/change.ts';
import { type Chunk, removeSlots } from '../storage/chunk.ts';
import { picked } from '../validation/fields.ts';
import { type Chosen, inBulk, type Outcome, skip } from './bulk.ts';
import type { BulkAnswer, BulkRequest } from './schemas.ts';

/** The message as it was sent, with a clean record. Its origin's `expirationMs` starts anew. */
function restored(message: StoredMessage, now: number): Message {
  const { exception, ...rest } = message.content;
  const content = { ...rest, forwardRoutingPath: exception?.forwardRoutingPath };

  return {
    ...message,
    content,
    size: sizeOf(content),
    expiresAt: 0,
    arrivedAt: now,
    failures: 0,
    hops: 0,
  };
}

/** Where a message goes back to. One that never arrived there is routed and mediated anew. */
interface Origin {
  key: string;
  queue: Queue;
  inTransit?: boolean;
}

class Redrive {
  readonly #broker: Broker;
  readonly #rights: Rights;
  readonly #principal: string;
  readonly #queue: Queue;
  /** By address: the origin, or why nothing can go there. */
  readonly #origins = new Map<string, Origin | string>();
  /** Halved after a refusal, to fill what room an origin has left, and after a lost race. */
  #batchSize = Number.POSITIVE_INFINITY;

  constructor(broker: Broker, caller: Caller, rights: Rights, queue: Queue) {
    this.#rights = rights;
    this.#principal = principalOf(caller);
    this.#broker = broker;
    this.#queue = queue;
  }

  async act(chosen: Chosen[], outcome: Outcome, dryRun: boolean): Promise<Chunk | undefined> {
    const change = new Change(this.#broker);
    const transfers = new Transfers<Origin>(change);
    const now = this.#broker.clock.now();
    const skips: [Chunk, string][] = [];
    let unfinished: Chunk | undefined;
    let count = 0;
    for (const [chunk, slots] of chosen) {
      if (unfinished) break;
      if (!dryRun && transfers.full) unfinished = chunk;
      for (const [slot, message] of slots) {
        if (unfinished || !message) break;
        const origin = await this.#originOf(message);
        if (typeof origin === 'string') skips.push([chunk, origin]);
        else if (dryRun) count++;
        else if (!transfers.hasRoom || count >= this.#batchSize) unfinished = chunk;
        else {
          count++;
          removeSlots(change.edit(chunk), [slot]);
          transfers.add(origin, {
            ...restored(message, now),
            authority: this.#principal,
          });
        }
      }
    }
    if (!(await this.#commit(change, transfers, count))) return chosen[0]?.[0];
    outcome.count += count;
    // An unfinished chunk is met again, and what it keeps is reported then.
    for (const [chunk, reason] of skips) if (chunk !== unfinished) skip(outcome, reason, 1);
    return unfinished;
  }

  async #find(key: string, { bus, destination, subscription, inTransit }: ExceptionDetails) {
    const home = this.#queue.bus;
    if (bus && subscription) return 'It is from a subscription on another bus.';
    const queue = subscription
      ? await findQueue(this.#broker, { bus: home.name, destination, subscription })
      : await findNamed(this.#broker, home, { bus: bus ?? home.name, destination });
    const named = { bus: bus ?? home.name, destination };
    // Nobody sends to a subscription, so there it takes the right to administer.
    if (
      !(await mayAt(
        this.#broker,
        this.#rights,
        subscription ? 'admin' : 'sender',
        home,
        named,
        subscription,
      ))
    ) {
      return 'You may not send to its origin.';
    }
    if (!queue) return `${quoted(subscription ?? destination)} no longer exists.`;
    const isPublished = queue.record.type === 'topicSpace' && !inTransit;
    return isPublished
      ? `${quoted(destination)} is a topic space. Publish it again.`
      : { key, queue, inTransit };
  }

  async #originOf(message: StoredMessage): Promise<Origin | string> {
    const { exception } = message.content;
    if (!exception) return 'Sent here directly, so there is no origin.';
    const key = JSON.stringify(
      picked(exception, ['bus', 'destination', 'subscription', 'inTransit']),
    );
    const origin = this.#origins.get(key) ?? (await this.#find(key, exception));
    this.#origins.set(key, origin);
    const isPublication = typeof origin !== 'string' && origin.queue.record.type === 'topicSpace';
    if (
      isPublication &&
      (
        await deniedTopics(this.#broker, this.#rights, 'sender', origin.queue, [
          message.content.topic,
        ])
      ).size > 0
    ) {
      return 'You may not publish on its topic.';
    }
    try {
      if (typeof origin !== 'string') checkGates(origin.queue, [message]);
      return origin;
    } catch (error) {
      return (error as BrokerError).message;
    }
  }

  /** Returns whether the change was committed. If not, the next batch is smaller. */
  async #commit(change: Change, transfers: Transfers<Origin>, count: number): Promise<boolean> {
    let last: Origin | undefined;
    try {
      for (const [origin, messages] of transfers.byTarget) {
        last = origin;
        const { user } = this.#rights;
        change.tracer.note(this.#queue, messages, {
          event: 'moved',
          to: origin.queue.foreign ?? addressOf(origin.queue).destination,
          detail: 'redrive',
          user,
        });
        change.tracer.note(origin.queue, messages, { event: 'arrived', user });
        await (origin.inTransit ? admit : enqueue)(change, origin.queue, messages, {
          spareOld: true,
        });
      }
      const won = await change.commit();
      // A smaller batch is less likely to meet a consumer of the same messages.
      this.#batchSize = won ? 2 * this.#batchSize : Math.ceil(count / 2);
      return won;
    } catch (error) {
      if (!last || !hasCode(error, 'InvalidRequest', 'TooLarge', ...REFUSALS)) throw error;
      await change.abandon();
      const refused =
        error.code === 'TooLarge' ? count : (transfers.byTarget.get(last)?.length ?? 0);
      const reason =
        error.code === 'DestinationFull' ? `${quoted(last.queue.name)} is full.` : error.message;
      if (refused === 1) this.#origins.set(last.key, reason);
      this.#batchSize = refused === 1 ? Number.POSITIVE_INFINITY : Math.floor(refused / 2);
      return false;
    }
  }
}

/** Returns the chosen messages of an exception destination to where they came from. */
export async function redrive(
  broker: Broker,
  caller: Caller,
  address: Address,
  request: BulkRequest,
  connection?: Connection,
): Promise<BulkAnswer> {
  const queue = await openLocal(broker, address);
  const work = new Redrive(broker, caller, await rightsOf(broker, caller, queue.bus), queue);
  return inBulk(broker, queue, request, {
    name: 'redrive',
    connection,
    needsContents: true,
    act: work.act.bind(work),
  });
}
