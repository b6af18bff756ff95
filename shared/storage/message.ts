import type { Content } from '../api/message/content.ts';
import { sizeOf } from '../api/message/content.ts';
import { asPublished } from '../api/mq/publish-properties.ts';
import { identityIn } from '../api/values/callers.ts';
import { digest } from '../digest.ts';
import { idAfter } from '../records/ids.ts';
import { type Chunk, failuresOf, label } from './chunk.ts';
import { idOf } from './layout.ts';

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
  /** On a dead letter: the uuids of the destinations that it belongs to, with a space between. */
  origins: string;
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

/** A producer's id belongs to its user. */
export const publisherOf = (principal: string, id: string) =>
  digest(JSON.stringify([identityIn(principal), id]), 16);
