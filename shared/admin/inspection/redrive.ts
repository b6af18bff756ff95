import { type Rights, rightsOf } from '../../access/rights.ts';
import type { BulkAnswer, BulkRequest } from '../../api/schemas/inspection.ts';
import type { ExceptionDetails } from '../../api/schemas/messages.ts';
import { type Caller, principalOf } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { type Address, addressOf, type Queue } from '../../catalog/destination.ts';
import { findNamed, findQueue, openLocal } from '../../catalog/open.ts';
import { onTopic, rulesFor } from '../../catalog/topic-rules.ts';
import { type BrokerError, hasCode, quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { checkGates, enqueue, REFUSALS } from '../../messaging/enqueue/enqueue.ts';
import { lastFailureOf } from '../../messaging/failures/exceptions.ts';
import { Transfers } from '../../messaging/failures/move-batch.ts';
import { PAST_EXPIRED } from '../../messaging/failures/past-expired.ts';
import type { Filter } from '../../messaging/messages/filter.ts';
import { maySendToOrigin, originOf } from '../../messaging/permissions/origins.ts';
import { checkPublications, enterOutbox } from '../../messaging/routing/publish.ts';
import { admit, asSeenBy } from '../../messaging/routing/route.ts';
import type { Connection } from '../../ports/connection.ts';
import { type Chunk, removeSlots } from '../../storage/chunk.ts';
import { edited, type Message, type StoredMessage } from '../../storage/message.ts';
import { Change } from '../../storage/unit-of-work.ts';
import { picked } from '../../validation/fields.ts';
import { type BulkOperation, type Chosen, inBulk, type Outcome, skip } from './bulk.ts';
import { atPoint, objectionTo } from './redrive-origin.ts';

/** Where a message goes back to, and how. */
interface Origin {
  queue: Queue;
  /** Why it has refused a single message, by `routeOf` that message. */
  refusals: Map<string, string>;
  /** One that never arrived there is routed and mediated anew. Any other is past all that. */
  inTransit?: boolean;
  bridged?: boolean;
}

const WAY_BACK = [
  'bus',
  'destination',
  'subscription',
  'queuePoint',
  'inTransit',
  'bridged',
] as const;

/** The message as its interrupted delivery had it, with a clean record. It arrives anew. */
function restored(message: StoredMessage, { queue, bridged }: Origin, now: number): StoredMessage {
  const { exception, authority } = message.content;
  const dueAt = exception?.dueAt ? Date.parse(exception.dueAt) : 0;
  const resumed = edited(message, {
    exception: undefined,
    authority: undefined,
    forwardRoutingPath: exception?.forwardRoutingPath,
  });
  return {
    ...asSeenBy(queue, resumed, { bridge: bridged ? { topic: exception?.topic } : undefined }, now),
    authority,
    origins: '',
    dueAt: dueAt > now ? dueAt : 0,
    expiresAt: 0,
    failures: 0,
    hops: 0,
  };
}

/** A refusal holds only for messages that go on alike: another path or topic may well be open. */
const routeOf = ({ queue }: Origin, { content }: Message) =>
  JSON.stringify([content.forwardRoutingPath, queue.record.type === 'topicSpace' && content.topic]);

function stage(change: Change, { queue, inTransit, bridged }: Origin, messages: Message[]) {
  const options = { ...PAST_EXPIRED, spareOld: true, bridged };
  if (inTransit) return admit(change, queue, messages, options);
  if (queue.record.type !== 'topicSpace') return enqueue(change, queue, messages, options);
  checkPublications(queue, messages);
  return enterOutbox(change, queue, messages, options);
}

class Redrive {
  readonly #broker: Broker;
  readonly #rights: Rights;
  readonly #principal: string;
  readonly #queue: Queue;
  /** By address and topic: the origin, or why nothing can go there. */
  readonly #found = new Map<string, Origin | string>();
  /** Messages that go the same way share an origin, whatever their topics, and so keep their order. */
  readonly #origins = new Map<string, Origin>();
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
          // Another bus checks the origin itself, so it must know who is asking.
          const asCaller = origin.queue.foreign && { authority: this.#principal };
          transfers.add(origin, { ...restored(message, origin, now), ...asCaller });
        }
      }
    }
    if (!(await this.#commit(change, transfers, count))) return chosen[0]?.[0];
    outcome.count += count;
    // An unfinished chunk is met again, and what it keeps is reported then.
    for (const [chunk, reason] of skips) if (chunk !== unfinished) skip(outcome, reason, 1);
    return unfinished;
  }

  async #find(exception: ExceptionDetails, message: StoredMessage): Promise<Origin | string> {
    const { bus, destination, subscription, queuePoint, inTransit, bridged } = exception;
    const { content } = message;
    const home = this.#queue.bus;
    if (bus && subscription) return 'It is from a subscription on another bus.';
    if (!(await maySendToOrigin(this.#broker, this.#rights, home, exception, content)))
      return 'You may not send to its origin, or on its topic.';
    const queue = subscription
      ? await findQueue(this.#broker, { bus: home.name, destination, subscription })
      : await findNamed(this.#broker, home, originOf(exception));
    if (!queue) return `${quoted(subscription ?? destination)} no longer exists.`;
    const objection = await objectionTo(this.#broker, queue, exception, message);
    if (objection) return objection;
    const rules = queue.space && rulesFor(queue.space, content.topic).settings;
    const way = JSON.stringify([picked(exception, WAY_BACK), rules]);
    const origin = this.#origins.get(way) ?? {
      queue: onTopic(atPoint(queue, queuePoint, this.#broker.clock.now()), content.topic),
      refusals: new Map(),
      inTransit,
      bridged,
    };
    this.#origins.set(way, origin);
    return origin;
  }

  async #originOf(message: StoredMessage): Promise<Origin | string> {
    const { content } = message;
    const { exception } = content;
    if (!exception) return 'Sent here directly, so there is no origin.';
    const key = JSON.stringify([
      picked(exception, WAY_BACK),
      exception.topic,
      content.topic,
      message.origins,
    ]);
    const origin = this.#found.get(key) ?? (await this.#find(exception, message));
    this.#found.set(key, origin);
    if (typeof origin === 'string') return origin;
    try {
      checkGates(origin.queue, [message]);
      if (origin.refusals.size === 0) return origin;
      return origin.refusals.get(routeOf(origin, restored(message, origin, 0))) ?? origin;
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
        await stage(change, origin, messages);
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
      if (refused === 1)
        last.refusals.set(routeOf(last, transfers.byTarget.get(last)?.[0] as Message), reason);
      this.#batchSize = refused === 1 ? Number.POSITIVE_INFINITY : Math.floor(refused / 2);
      return false;
    }
  }
}

/** One that is redriven, and fails again meanwhile, must not go round once more. Past a second, its id shows that. */
const failedBefore = (startedAt: number): Filter => ({
  matches(message) {
    const after = Date.parse(lastFailureOf(message)?.at ?? '') - startedAt;
    return !(after > 0 && after <= 2 * SECOND_MS);
  },
});

/** Returns dead letters to where they came from. */
export async function redriving(
  broker: Broker,
  caller: Caller,
  queue: Queue,
): Promise<BulkOperation> {
  const work = new Redrive(broker, caller, await rightsOf(broker, caller, queue.bus), queue);
  return { name: 'redrive', since: failedBefore, act: work.act.bind(work) };
}

export async function redrive(
  broker: Broker,
  caller: Caller,
  address: Address,
  request: BulkRequest,
  connection?: Connection,
): Promise<BulkAnswer> {
  const queue = await openLocal(broker, address);
  return inBulk(broker, queue, request, await redriving(broker, caller, queue), { connection });
}
