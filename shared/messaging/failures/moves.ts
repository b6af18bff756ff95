import type { Content } from '../../api/message/content.ts';
import { systemQueueName } from '../../api/values/names.ts';
import { BEST_EFFORT } from '../../api/values/reliability.ts';
import type { Destination, Partition } from '../../catalog/destination.ts';
import { findNamed, findOwn, openNamed } from '../../catalog/open.ts';
import { grouped } from '../../collections.ts';
import { hasCode } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { type Chunk, label, nameOf, removeSlots } from '../../storage/chunk.ts';
import { type Message, messageAt, type StoredMessage } from '../../storage/message.ts';
import { loadContents } from '../../storage/payloads.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { append, enqueueDirectly, REFUSALS } from '../enqueue/enqueue.ts';
import { indexExceptionDestination } from './exception-index.ts';
import { asDeadLetter, type Fault, lastFailureOf } from './exceptions.ts';
import { MoveBatch } from './move-batch.ts';

const DISCARDED_AS = {
  DestinationDeleted: 'destinationDeleted',
  FailureLimitReached: 'failed',
  Expired: 'expired',
} as const;

/**
 * Messages that leave their chunks within one unit of work, for an exception destination
 * or the Delayed range. Each is copied, so that it owns its payload. What does not fit in the commit
 * is left where it is, for the caller to come back to.
 */
export class Moves {
  readonly unit: UnitOfWork;
  /** One time for the whole unit of work, so that messages postponed together share a chunk. */
  readonly startedAt: number;
  /** A queue stands for its exception destination, and a partition for its Delayed range. */
  readonly #batch: MoveBatch<Destination | Partition>;
  readonly #contents = new Map<string, Content[] | undefined>();

  constructor(unit: UnitOfWork) {
    this.unit = unit;
    this.startedAt = unit.broker.clock.now();
    this.#batch = new MoveBatch(unit);
  }

  get full(): boolean {
    return this.#batch.full;
  }

  get hasRoom(): boolean {
    return this.#batch.hasRoom;
  }

  /** Undefined if the payload is gone, in which case the message is discarded. */
  async read(chunk: Chunk, slot: number): Promise<StoredMessage | undefined> {
    const name = nameOf(chunk);
    if (!this.#contents.has(name)) {
      this.#contents.set(name, (await loadContents(this.unit.broker, [chunk]))[0]);
    }
    const contents = this.#contents.get(name);
    if (!contents) this.unit.discard(chunk, [slot], 'payloadMissing');
    return contents && messageAt(this.unit.edit(chunk), contents, slot);
  }

  async deadLetter(chunk: Chunk, slots: number[], code: keyof typeof DISCARDED_AS, cause?: string) {
    const { destination } = chunk.partition.point;
    const now = this.startedAt;
    for (const slot of slots) {
      if (!this.hasRoom) return;
      if (label(chunk, 'reliability', slot) === BEST_EFFORT) {
        this.unit.discard(chunk, [slot], DISCARDED_AS[code]);
        continue;
      }
      const message = await this.read(chunk, slot);
      if (!message) continue;
      // After a failure, the delay is the queue's and not the sender's.
      if (message.failures === 0) message.dueAt = chunk.manifest.dueAt;
      this.#move(
        chunk,
        slot,
        destination,
        asDeadLetter(message, destination, { code, cause }, now),
      );
    }
  }

  async postpone(chunk: Chunk, slot: number, dueAt: number): Promise<void> {
    const message = await this.read(chunk, slot);
    if (!message) return;
    const latest = message.expiresAt || dueAt;
    this.#move(chunk, slot, chunk.partition, { ...message, dueAt: Math.min(dueAt, latest) });
  }

  async stage(): Promise<void> {
    for (const [target, messages] of this.#batch.byTarget) {
      if ('settings' in target) await enqueueDeadLetters(this.unit, target, messages);
      else await append(this.unit, target, messages);
    }
  }

  #move(chunk: Chunk, slot: number, target: Destination | Partition, message: Message): void {
    removeSlots(this.unit.edit(chunk), [slot]);
    this.#batch.add(target, message);
  }
}

/** The system exception destination takes whatever the chosen one will not. */
async function enqueueDeadLetters(
  unit: UnitOfWork,
  origin: Destination,
  messages: Message[],
): Promise<void> {
  const { broker, tracer } = unit;
  const { bus, point, settings } = origin;
  async function moveTo(target: Destination): Promise<void> {
    await enqueueDirectly(unit, target, messages);
    await indexExceptionDestination(broker, target, messages);
    unit.count(origin, 'moved', messages.length);
    for (const [detail, some] of grouped(messages, (one) => lastFailureOf(one)?.detail)) {
      tracer.note(origin, some, {
        event: 'moved',
        to: target.foreign ?? target.record.name,
        detail,
      });
      tracer.note(target, some, { event: 'arrived', detail });
    }
  }
  const named = settings.exceptionDestination;
  const chosen = named ? await findNamed(broker, bus, named) : undefined;
  // Two queues may be each other's exception destination, and another bus may route a message back.
  const circling = messages.some(
    (one) =>
      one.hops >= limits.hops &&
      (chosen?.foreign || lastFailureOf(one)?.code !== 'HopLimitReached'),
  );
  if (chosen && chosen.record.type !== 'topicSpace' && !circling) {
    try {
      return await moveTo(chosen);
    } catch (error) {
      if (!hasCode(error, ...REFUSALS)) throw error;
    }
  }
  const own = await findOwn(broker, bus, systemQueueName(point.engine));
  const isUsable = own && (point.engine.closedUntil ?? 0) <= broker.clock.now();
  const system = isUsable ? own : await openNamed(broker, bus, systemQueueName(bus.engines[0]));
  await moveTo(system);
}

/** Stages messages that are in no chunk on the exception destination of their origin. */
export async function deadLetter(
  unit: UnitOfWork,
  origin: Destination,
  messages: StoredMessage[],
  fault: Fault,
): Promise<void> {
  const now = unit.broker.clock.now();
  const kept = messages.filter(({ reliability }) => reliability !== BEST_EFFORT);
  unit.drop(
    origin.point,
    messages.filter(({ reliability }) => reliability === BEST_EFFORT),
    'failed',
  );
  const exceptions = kept.map((one) => asDeadLetter(one, origin, fault, now));
  if (exceptions.length > 0) await enqueueDeadLetters(unit, origin.point.destination, exceptions);
}
