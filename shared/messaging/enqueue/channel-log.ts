import type { ChannelSettings } from '../../api/schemas/channels.ts';
import type { Broker } from '../../broker.ts';
import type { Part } from '../../catalog/buses.ts';
import type { Destination, Partition } from '../../catalog/destination.ts';
import { rulesFor } from '../../catalog/topic-rules.ts';
import { BrokerError, mentioning } from '../../errors.ts';
import { MINUTE_MS, SECOND_MS } from '../../limits.ts';
import { readDocument, replaceDocument } from '../../records/documents.ts';
import { hex } from '../../records/ids.ts';
import { buildChunks, cutIntoRuns } from '../../storage/build-chunks.ts';
import { scheduleOnce, stepAfter } from '../../storage/due-work.ts';
import { channelLogOf } from '../../storage/layout.ts';
import { loadOf, type Message } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';

export const channelDefaults = { retentionMs: 35_000, maxBytesPerSecond: 12 * 1024 * 1024 };

// A channel is a log. Its messages are numbered without gaps, and a chunk's position is the number
// that follows its last one. So a listener needs only a number, and can count what it has missed.

export type Channel = Part<ChannelSettings>;

interface Tail {
  count: number;
  /** When all that is in the log would have been sent, at the channel's rate. */
  caughtUpAt: number;
  /** That rate. Under any other, the channel starts afresh. */
  rate?: number;
}

const tailKey = (channel: Channel) => ({ pk: channelLogOf(channel), sk: 'tail' });

export const readTail = ({ store }: Broker, channel: Channel) =>
  readDocument<Tail>(store, tailKey(channel));

const settingsOf = ({ settings }: Channel) => ({ ...channelDefaults, ...settings });

const caughtUpAtOf = (channel: Channel, tail: Tail | undefined) =>
  tail?.rate === settingsOf(channel).maxBytesPerSecond ? tail.caughtUpAt : 0;

/** In the log, a message's `publisher` says which topic space it is from. */
export function spaceOf({ publisher }: Message): { name: string; uuid?: string } {
  const [name = '', uuid] = publisher.split('\n');
  return { name, uuid };
}

export const positionAt = (count: number) => `0${hex(count, 32)}`;

/** Any queue of the bus lends it a point, for the engine's epoch. */
export function logOf(channel: Channel, { point }: Destination): Partition {
  return { id: channelLogOf(channel), number: -1, order: 'priority', from: 0, point, holds: 'log' };
}

export function byChannel<T extends Message>(
  space: Destination,
  publications: T[],
): Map<Channel, T[]> {
  const shares = new Map<Channel, T[]>();
  for (const publication of space.bus.channels?.length ? publications : []) {
    const name = rulesFor(space, publication.content.topic).channel;
    const channel = space.bus.channels?.find((candidate) => candidate.name === name);
    if (channel && !shares.get(channel)?.push(publication)) shares.set(channel, [publication]);
  }
  return shares;
}

/** A channel may run a second ahead of its rate. */
export async function checkRate(broker: Broker, channel: Channel): Promise<void> {
  const tail = await readTail(broker, channel);
  if (caughtUpAtOf(channel, tail?.value) <= broker.clock.now() + SECOND_MS) return;
  throw new BrokerError(
    'FlowControlled',
    mentioning(
      channel.name,
      (shown) =>
        `The channel ${shown} is at its maxBytesPerSecond. Nothing was stored; send again shortly.`,
    ),
  );
}

/** Stages publications of one outbox chunk at the end of a channel. */
export async function appendToChannel(
  unit: UnitOfWork,
  space: Destination,
  channel: Channel,
  publications: Message[],
): Promise<void> {
  const { broker } = unit;
  const { retentionMs, maxBytesPerSecond: rate } = settingsOf(channel);
  const now = broker.clock.now();
  const read = await readTail(broker, channel);
  const count = (read?.value.count ?? 0) + publications.length;
  const caughtUpAt =
    Math.max(now, caughtUpAtOf(channel, read?.value)) +
    (SECOND_MS * loadOf(publications).bytes) / rate;
  unit.write(replaceDocument(tailKey(channel), read, { count, caughtUpAt, rate }));

  const keptUntil = now + retentionMs;
  const kept = publications.map((one) => ({
    ...one,
    publisher: `${space.record.name}\n${space.uuid}`,
    expiresAt: Math.min(one.expiresAt || keptUntil, keptUntil),
  }));
  const log = logOf(channel, space);
  for (const chunk of await buildChunks(
    broker,
    log,
    cutIntoRuns(log, kept),
    positionAt(count).slice(1),
  ))
    unit.insert(chunk);
  await scheduleOnce(
    broker,
    { type: 'trim', uuid: channel.uuid },
    stepAfter(keptUntil + MINUTE_MS, MINUTE_MS),
  );
}
