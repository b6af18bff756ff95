import { asPublished } from '../mq/publish-properties.ts';
import { type Chunk, failuresOf, label } from '../storage/chunk.ts';
import { idAfter } from '../storage/ids.ts';
import { digest, idOf } from '../storage/layout.ts';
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
  /** In an outbox: when it came to the topic space, if that was not by being sent there. Otherwise empty. */
  arrivedAt: number | '';
  /** Tells a copy from the others that have its id. Empty for the original. */
  copy: string;
  /** On a dead letter: the uuids of the queues that it belongs to, with a space between. */
  origins: string;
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
  /** On a dead letter: the `authority` that its interrupted delivery had. */
  authority?: string;
  /** The MQRFH and MQRFH2 headers that were in front of its body, in base64. */
  header?: string;
  /** When its delay was to end, if it expires before that. */
  dueAt?: number;
  /** A bridge has just made this publication. */
  bridged?: boolean;
  transit?: Transit;
};

/** What a message keeps while it waits on a mediation point or a link, or when a hop refuses it. */
interface Transit {
  /** Where it was sent, if that is not where it waits. */
  bus?: string;
  destination?: string;
  /** The scope of the alias that it was sent to. */
  queuePoints?: string[];
  /** It is the copy of a bridge or of `deliverTo`, and this is the bridge's topic. */
  bridged?: boolean;
  topic?: string;
  authority?: string;
  dueAt?: number;
  /** Its own, whatever the place where it waits makes of it. */
  expiresAt?: number;
  arrivedAt?: number;
}

type OptionalLabel = 'published' | 'copy' | 'origins';

/** A message outside any chunk: arriving, being looked at, or on its way elsewhere. */
export interface Message
  extends Omit<Label, 'correlation' | 'arrivedAt' | OptionalLabel>,
    Partial<Pick<Label, OptionalLabel>> {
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

/** The `copy` label of the copy that `maker` makes of a message. */
export const copyBy = (maker: string, { copy = '' }: Pick<Message, 'copy'>) =>
  digest(copy + maker, 10);

/** Differs between any two messages that are stored, and stays the same as one of them moves. */
export const uniqueIdOf = ({ content, copy }: StoredMessage) =>
  copy ? `${content.id}.${copy}` : content.id;

export const arrivalOf = ({ sentAt, arrivedAt = sentAt }: Message) => arrivedAt;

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
    arrivedAt: label(chunk, 'arrivedAt', slot) || undefined,
    copy: label(chunk, 'copy', slot),
    origins: label(chunk, 'origins', slot),
    failures: failuresOf(chunk, slot),
  };
}
