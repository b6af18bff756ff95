import type { Content } from '../api/message/content.ts';
import type { TraceRecord } from '../api/schemas/trace.ts';
import { traceLevels } from '../api/values/trace-levels.ts';
import { type Broker, tolerate } from '../broker.ts';
import type { BusRecord } from '../catalog/buses.ts';
import { deploymentOf } from '../catalog/deployment.ts';
import { addressOf, type Destination } from '../catalog/destination.ts';
import { digest } from '../digest.ts';
import { isoTime } from '../ports/clock.ts';
import type { Write } from '../ports/store.ts';
import { idAfter, mintId } from '../records/ids.ts';
import { journalWrite } from '../records/journal.ts';
import { type Chunk, nameOf } from './chunk.ts';
import { identified, type Message, messageAt, type StoredMessage } from './message.ts';
import { loadContents } from './payloads.ts';

export type Happening = Pick<TraceRecord, 'event' | 'to' | 'detail' | 'user'>;

/** The uuid is that of the destination or subscription where it happened. */
export type StoredTrace = TraceRecord & { uuid?: string };

/** Each record is stored under its message's id, and again under any correlation id. */
export const traceOf = ({ uuid }: BusRecord, kind: 'id' | 'correlationId', value: string) =>
  `trace#${digest(JSON.stringify([uuid, kind, value]), 40)}`;

const BODY_LENGTH = 8192;
const BRINGS_A_BODY = ['sent', 'arrived', 'mediated'];

const levelAt = ({ settings }: Destination, asked: number) =>
  Math.max(asked, traceLevels.indexOf(settings.trace));

export const isTraced = ({ partition, manifest }: Chunk) =>
  partition.point.destination.settings.trace !== 'off' || Boolean(manifest.labels.trace);

interface Note {
  destination: Destination;
  happening: Happening;
  messages(): Promise<StoredMessage[]> | StoredMessage[];
}

/** Collects what happens to traced messages in one step. Where none is traced, it does nothing. */
export class Tracer {
  readonly #broker: Broker;
  readonly #notes: Note[] = [];
  readonly #contents = new Map<string, Promise<Content[] | undefined>>();

  constructor(broker: Broker) {
    this.#broker = broker;
  }

  /** Where the next note would go, for an event that is known only after those that it leads to. */
  get nextIndex(): number {
    return this.#notes.length;
  }

  /** `firstId` is for messages that have no id yet. */
  note(
    destination: Destination,
    messages: Message[],
    happening: Happening,
    { firstId = '', index = this.nextIndex } = {},
  ): void {
    if (destination.settings.trace === 'off' && !messages.some(({ trace }) => trace)) return;
    this.#notes.splice(index, 0, {
      destination,
      happening,
      messages: () => identified(messages, firstId),
    });
  }

  noteSlots(chunk: Chunk, slots: number[], happening: Happening): void {
    if (!isTraced(chunk)) return;
    const messages = async () => {
      const name = nameOf(chunk);
      if (!this.#contents.has(name))
        this.#contents.set(
          name,
          loadContents(this.#broker, [chunk]).then(([one]) => one),
        );
      const contents = await this.#contents.get(name);
      return contents ? slots.map((slot) => messageAt(chunk, contents, slot)) : [];
    };
    this.#notes.push({ destination: chunk.partition.point.destination, happening, messages });
  }

  /** Reads what the records need, while the payloads are still there. Returns what writes them. */
  async prepare(): Promise<() => Promise<unknown>> {
    const broker = this.#broker;
    const now = broker.clock.now();
    const expiresAt = now + (await deploymentOf(broker)).traceRetentionMs;
    const writes: Write[] = [];
    for (const { destination, happening, messages } of this.#notes) {
      const { bus, ...address } = addressOf(destination);
      const firstId = mintId(broker);
      for (const [index, { content, trace = 0 }] of (await messages()).entries()) {
        const level = traceLevels[levelAt(destination, trace)];
        if (level === 'off') continue;
        const { id, correlationId, topic, traceparent, body, bodyBase64 } = content;
        const shown = level === 'body' &&
          BRINGS_A_BODY.includes(happening.event) && {
            body: body?.slice(0, BODY_LENGTH).toWellFormed(),
            bodyBase64: bodyBase64?.slice(0, BODY_LENGTH),
          };
        const record: StoredTrace = {
          at: isoTime(now),
          id,
          correlationId,
          ...address,
          uuid: destination.uuid,
          topic,
          ...happening,
          traceparent,
          ...shown,
        };
        const keys = [
          traceOf(destination.bus, 'id', id),
          ...(correlationId ? [traceOf(destination.bus, 'correlationId', correlationId)] : []),
        ];
        for (const pk of keys)
          writes.push(journalWrite({ pk, sk: idAfter(firstId, index) }, record, expiresAt));
      }
    }
    return () => Promise.all(writes.map((write) => broker.store.write(write, { lazy: true })));
  }

  /** For a step that is no commit. */
  async write(): Promise<void> {
    if (this.nextIndex > 0)
      await tolerate(
        this.#broker,
        'write a trace',
        this.prepare().then((write) => write()),
      );
  }
}
