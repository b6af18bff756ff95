import { asPublished } from '../mq/publish-properties.ts';
import { type Chunk, failuresOf, label } from '../storage/chunk.ts';
import { idAfter } from '../storage/ids.ts';
import { idOf } from '../storage/layout.ts';
import type { ExceptionDetails, OutgoingMessage } from './schemas.ts';

/** What the broker can know of a message without fetching its payload. */
export interface Label {
  priority: number;
  /** An index into `reliabilities`. */
  reliability: number;
  /** Bytes of body, headers and properties. */
  size: number;
  sentAt: number;
  /** Zero for never. */
  expiresAt: number;
  /** A principal. */
  sender: string;
  hops: number;
  /** The index in `traceLevels` that it has asked for. */
  trace: number;
  /** The digest of a publication's `producer`, or empty. In a channel's log, the name of its topic space. */
  publisher: string;
  /** On a copy of a publication, the index in `publishProperties` of what its subscription adds. */
  published: number;
  /** The digest of an indexed correlation id, or empty. */
  correlation: string;
}

/** What the payload holds. */
export type Content = Omit<
  OutgoingMessage,
  'priority' | 'reliability' | 'timeToLiveMs' | 'delayMs' | 'trace'
> & {
  /** Stored only where the chunk's own id does not imply it. */
  id?: string;
  retained?: boolean;
  exception?: ExceptionDetails;
  /** The MQRFH and MQRFH2 headers that were in front of its body, in base64. */
  header?: string;
  /** A bridge has just made this publication. */
  bridged?: boolean;
  transit?: Transit;
};

/** What a message keeps while it waits on a mediation point or a link. */
interface Transit {
  /** Where it was sent, if that is not where it waits. */
  bus?: string;
  destination?: string;
  /** The scope of the alias that it was sent to. */
  queuePoints?: string[];
  authority?: string;
  dueAt?: number;
  /** Its own, whatever the place where it waits makes of it. */
  expiresAt?: number;
  arrivedAt?: number;
}

/** A message outside any chunk: arriving, being looked at, or on its way elsewhere. */
export interface Message extends Omit<Label, 'correlation' | 'published'> {
  published?: number;
  content: Content;
  dueAt?: number;
  failures?: number;
  /** When it came to this destination, if that was not by being sent there. */
  arrivedAt?: number;
  /** The principal whose rights its further hops need, if that is not its sender. */
  authority?: string;
  /** The publication whose payload this copy shares. */
  source?: { chunk: Chunk; slot: number };
}

export type StoredMessage = Message & { content: { id: string }; failures: number };

export function bodyBytes({ body, bodyBase64 = '' }: Content): number {
  return body === undefined ? Buffer.byteLength(bodyBase64, 'base64') : Buffer.byteLength(body);
}

export function sizeOf(content: Content): number {
  const { id, body, bodyBase64, ...headers } = content;
  const json = JSON.stringify(headers);
  return bodyBytes(content) + (json === '{}' ? 0 : Buffer.byteLength(json));
}

/** The message with other contents, which no longer share a publication's payload. */
export function edited<T extends Message>(message: T, changes: Partial<Content>): T {
  // A spread that is followed by a new field is several times slower.
  const content = Object.assign({}, message.content, changes);
  return Object.assign({}, message, { content, size: sizeOf(content), source: undefined });
}

/** Gives messages the ids of their request, so that they keep them wherever they go. */
export const identified = (messages: Message[], firstId: string) =>
  messages.map(
    (message, index): StoredMessage =>
      message.content.id
        ? ({ failures: 0, ...message } as StoredMessage)
        : { ...message, content: { ...message.content, id: idAfter(firstId, index) }, failures: 0 },
  );

export const loadOf = (messages: Message[]) => ({
  messages: messages.length,
  bytes: messages.reduce((sum, { size }) => sum + size, 0),
});

export const firstIdOf = ({ manifest, position }: Chunk) => manifest.firstId || idOf(position);

export function messageAt(chunk: Chunk, contents: Content[], slot: number): StoredMessage {
  const published = label(chunk, 'published', slot);
  const stored = contents[slot] as Content;
  const content = published ? asPublished(stored, published) : stored;
  return {
    content: { id: content.id ?? idAfter(firstIdOf(chunk), slot), ...content },
    priority: label(chunk, 'priority', slot),
    reliability: label(chunk, 'reliability', slot),
    size: label(chunk, 'size', slot),
    sentAt: label(chunk, 'sentAt', slot),
    expiresAt: label(chunk, 'expiresAt', slot),
    sender: label(chunk, 'sender', slot),
    publisher: label(chunk, 'publisher', slot),
    hops: label(chunk, 'hops', slot),
    trace: label(chunk, 'trace', slot) || 0,
    failures: failuresOf(chunk, slot),
  };
}
