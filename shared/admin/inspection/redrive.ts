import { type Rights, rightsOf } from '../../access/rights.ts';
import type { BulkAnswer, BulkRequest } from '../../api/schemas/inspection.ts';
import type { ExceptionDetails } from '../../api/schemas/messages.ts';
import { type Caller, principalOf } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { type Address, addressOf, type Destination } from '../../catalog/destination.ts';
import { findDestination, findNamed, openLocal } from '../../catalog/open.ts';
import { onTopic, rulesFor } from '../../catalog/topic-rules.ts';
import { picked } from '../../collections.ts';
import { type BrokerError, hasCode, quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { checkAccepts, enqueueDirectly, REFUSALS } from '../../messaging/enqueue/enqueue.ts';
import { lastFailureOf } from '../../messaging/failures/exceptions.ts';
import { MoveBatch } from '../../messaging/failures/move-batch.ts';
import { PAST_EXPIRED } from '../../messaging/failures/past-expired.ts';
import type { Filter } from '../../messaging/messages/filter.ts';
import { maySendToOrigin, originOf } from '../../messaging/permissions/origins.ts';
import { asSeenBy } from '../../messaging/routing/hop.ts';
import { checkPublications, enqueueInOutbox } from '../../messaging/routing/publish.ts';
import { routeMessages } from '../../messaging/routing/route.ts';
import type { Connection } from '../../ports/connection.ts';
import { type Chunk, removeSlots } from '../../storage/chunk.ts';
import { edited, type Message, type StoredMessage } from '../../storage/message.ts';
import { UnitOfWork } from '../../storage/unit-of-work.ts';
import { type BulkAction, type Chosen, inBulk, type Outcome, skip } from './bulk.ts';
import { atPoint, objectionTo } from './redrive-origin.ts';

/** Where a message goes back to, and how. */
interface Origin {
  destination: Destination;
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
function restored(
  message: StoredMessage,
  { destination, bridged }: Origin,
  now: number,
): StoredMessage {
  const { exception, authority } = message.content;
  const dueAt = exception?.dueAt ? Date.parse(exception.dueAt) : 0;
  const resumed = edited(message, {
    exception: undefined,
    authority: undefined,
    forwardRoutingPath: exception?.forwardRoutingPath,
  });
  return {
    ...asSeenBy(
      destination,
      resumed,
      { bridge: bridged ? { topic: exception?.topic } : undefined },
      now,
    ),
    authority,
    origins: '',
    dueAt: dueAt > now ? dueAt : 0,
    expiresAt: 0,
    failures: 0,
    hops: 0,
  };
}

/** A refusal holds only for messages that go on alike: another path or topic may well be open. */
const routeOf = ({ destination }: Origin, { content }: Message) =>
  JSON.stringify([
    content.forwardRoutingPath,
    destination.record.type === 'topicSpace' && content.topic,
  ]);

function stage(unit: UnitOfWork, { destination, inTransit, bridged }: Origin, messages: Message[]) {
  const options = { ...PAST_EXPIRED, spareOld: true, bridged };
  if (inTransit) return routeMessages(unit, destination, messages, options);
  if (destination.record.type !== 'topicSpace')
    return enqueueDirectly(unit, destination, messages, options);
  checkPublications(destination, messages);
  return enqueueInOutbox(unit, destination, messages, options);
}

class Redrive {
  readonly #broker: Broker;
  readonly #rights: Rights;
  readonly #principal: string;
  readonly #destination: Destination;
  /** By address and topic: the origin, or why nothing can go there. */
  readonly #found = new Map<string, Origin | string>();
  /** Messages that go the same way share an origin, whatever their topics, and so keep their order. */
  readonly #origins = new Map<string, Origin>();
  /** Halved after a refusal, to fill what room an origin has left, and after a lost race. */
  #batchSize = Number.POSITIVE_INFINITY;

  constructor(broker: Broker, caller: Caller, rights: Rights, queue: Destination) {
    this.#rights = rights;
    this.#principal = principalOf(caller);
    this.#broker = broker;
    this.#destination = queue;
  }

  async act(chosen: Chosen[], outcome: Outcome, dryRun: boolean): Promise<Chunk | undefined> {
    const unit = new UnitOfWork(this.#broker);
    const batch = new MoveBatch<Origin>(unit);
    const now = this.#broker.clock.now();
    const skips: [Chunk, string][] = [];
    let unfinished: Chunk | undefined;
    let count = 0;
    for (const [chunk, slots] of chosen) {
      if (unfinished) break;
      if (!dryRun && batch.full) unfinished = chunk;
      for (const [slot, message] of slots) {
        if (unfinished || !message) break;
        const origin = await this.#originOf(message);
        if (typeof origin === 'string') skips.push([chunk, origin]);
        else if (dryRun) count++;
        else if (!batch.hasRoom || count >= this.#batchSize) unfinished = chunk;
        else {
          count++;
          removeSlots(unit.edit(chunk), [slot]);
          // Another bus checks the origin itself, so it must know who is asking.
          const asCaller = origin.destination.foreign && { authority: this.#principal };
          batch.add(origin, { ...restored(message, origin, now), ...asCaller });
        }
      }
    }
    if (!(await this.#commit(unit, batch, count))) return chosen[0]?.[0];
    outcome.count += count;
    // An unfinished chunk is met again, and what it keeps is reported then.
    for (const [chunk, reason] of skips) if (chunk !== unfinished) skip(outcome, reason, 1);
    return unfinished;
  }

  async #find(exception: ExceptionDetails, message: StoredMessage): Promise<Origin | string> {
    const { bus, destination, subscription, queuePoint, inTransit, bridged } = exception;
    const { content } = message;
    const home = this.#destination.bus;
    if (bus && subscription) return 'It is from a subscription on another bus.';
    if (!(await maySendToOrigin(this.#broker, this.#rights, home, exception, content)))
      return 'You may not send to its origin, or on its topic.';
    const queue = subscription
      ? await findDestination(this.#broker, { bus: home.name, destination, subscription })
      : await findNamed(this.#broker, home, originOf(exception));
    if (!queue) return `${quoted(subscription ?? destination)} no longer exists.`;
    const objection = await objectionTo(this.#broker, queue, exception, message);
    if (objection) return objection;
    const rules = queue.space && rulesFor(queue.space, content.topic).settings;
    const way = JSON.stringify([picked(exception, WAY_BACK), rules]);
    const origin = this.#origins.get(way) ?? {
      destination: onTopic(atPoint(queue, queuePoint, this.#broker.clock.now()), content.topic),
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
      checkAccepts(origin.destination, [message]);
      if (origin.refusals.size === 0) return origin;
      return origin.refusals.get(routeOf(origin, restored(message, origin, 0))) ?? origin;
    } catch (error) {
      return (error as BrokerError).message;
    }
  }

  /** Returns whether the batch was committed. If not, the next batch is smaller. */
  async #commit(unit: UnitOfWork, batch: MoveBatch<Origin>, count: number): Promise<boolean> {
    let last: Origin | undefined;
    try {
      for (const [origin, messages] of batch.byTarget) {
        last = origin;
        const { user } = this.#rights;
        unit.tracer.note(this.#destination, messages, {
          event: 'moved',
          to: origin.destination.foreign ?? addressOf(origin.destination).destination,
          detail: 'redrive',
          user,
        });
        unit.tracer.note(origin.destination, messages, { event: 'arrived', user });
        await stage(unit, origin, messages);
      }
      const won = await unit.commit();
      // A smaller batch is less likely to meet a consumer of the same messages.
      this.#batchSize = won ? 2 * this.#batchSize : Math.ceil(count / 2);
      return won;
    } catch (error) {
      if (!last || !hasCode(error, 'InvalidRequest', 'TooLarge', ...REFUSALS)) throw error;
      await unit.abandon();
      const refused = error.code === 'TooLarge' ? count : (batch.byTarget.get(last)?.length ?? 0);
      const reason =
        error.code === 'DestinationFull'
          ? `${quoted(last.destination.name)} is full.`
          : error.message;
      if (refused === 1)
        last.refusals.set(routeOf(last, batch.byTarget.get(last)?.[0] as Message), reason);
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
  destination: Destination,
): Promise<BulkAction> {
  const work = new Redrive(
    broker,
    caller,
    await rightsOf(broker, caller, destination.bus),
    destination,
  );
  return { name: 'redrive', since: failedBefore, act: work.act.bind(work) };
}

export async function redrive(
  broker: Broker,
  caller: Caller,
  address: Address,
  request: BulkRequest,
  connection?: Connection,
): Promise<BulkAnswer> {
  const destination = await openLocal(broker, address);
  return inBulk(broker, destination, request, await redriving(broker, caller, destination), {
    connection,
  });
}
