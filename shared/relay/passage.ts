import type { Broker } from '../broker.ts';
import { grouped } from '../collections.ts';
import { pickFrom, unbrokenChunks } from '../delivery/claim.ts';
import { readHead } from '../delivery/head.ts';
import type { Point } from '../destinations/queue.ts';
import { limits } from '../limits.ts';
import { type Content, edited, messageAt, type StoredMessage } from '../messages/message.ts';
import { Allowance } from '../messages/show.ts';
import { atomically, type Change } from '../storage/change.ts';
import { type Chunk, removeSlots } from '../storage/chunk.ts';
import { replaceDocument } from '../storage/documents.ts';
import { editEach } from '../storage/edit-each.ts';
import { mintId } from '../storage/ids.ts';
import { stateKey } from '../storage/layout.ts';
import { loadContents } from '../storage/payloads.ts';
import { locateChunk } from '../storage/walk.ts';
import { type RelayState, readRelayState, widened } from './setbacks.ts';

// The broker is the only consumer of a mediation point or a link. It takes no lease: it reads the head,
// and removes messages in the commit that stores them further on. So a drain may die anywhere.

/** A message on its point. */
export interface Waiting {
  chunk: Chunk;
  slot: number;
  message: StoredMessage;
}

const CHUNKS_READ = 32;

/** The next messages of a point, in order. None while its head is being tidied. */
export async function readWaiting(broker: Broker, point: Point, max: number): Promise<Waiting[]> {
  for (const partition of point.partitions) {
    const { chunks, stale } = await readHead(broker, partition, CHUNKS_READ);
    if (stale) return [];
    if (chunks.length === 0) continue;
    const picks = pickFrom(await unbrokenChunks(broker, chunks), new Allowance(max));
    const loaded = await loadContents(
      broker,
      picks.map(({ chunk }) => chunk),
    );
    const withoutPayload = picks.flatMap(({ chunk }, index) => (loaded[index] ? [] : chunk));
    if (withoutPayload.length > 0) {
      await editEach(broker, withoutPayload, (change, chunk) => {
        change.discard(chunk, chunk.waiting, 'payloadMissing');
        return 0;
      });
      return [];
    }
    return picks.flatMap(({ chunk, slots }, index) =>
      slots.map((slot) => ({
        chunk,
        slot,
        message: messageAt(chunk, loaded[index] as Content[], slot),
      })),
    );
  }
  return [];
}

/** The message as it goes on: with its delay again, and no sign of where it waited. */
export function released(message: StoredMessage, now: number): StoredMessage {
  const { dueAt = 0, expiresAt = 0, arrivedAt, authority } = message.content.transit ?? {};
  return Object.assign(edited(message, { transit: undefined }), {
    authority,
    expiresAt,
    arrivedAt,
    dueAt: dueAt > now ? dueAt : 0,
  });
}

/** Removes messages from their point, in one commit with what `stage` makes of those still there. */
export function pass<T extends Waiting>(
  broker: Broker,
  point: Point,
  items: T[],
  stage: (change: Change, items: T[], firstId: string) => Promise<void>,
): Promise<void> {
  return atomically(broker, async (change, losses) => {
    // A commit that a power cut undoes is simply done again.
    change.lazy = true;
    const state = await readRelayState(broker, point);
    const left: T[] = [];
    for (const [known, some] of grouped(items, ({ chunk }) => chunk)) {
      const chunk = losses > 0 ? await locateChunk(broker, known.partition, known.position) : known;
      const present = some.filter(({ slot }) => chunk?.waiting.includes(slot));
      if (chunk && present.length > 0)
        removeSlots(
          change.edit(chunk),
          present.map(({ slot }) => slot),
        );
      left.push(...present);
    }
    if (left.length === 0) return;
    const lastId = mintId(broker, state?.value.lastId);
    const batchLimit = widened(state?.value, limits.batchMessages);
    change.write(
      replaceDocument<RelayState>(stateKey(point, 'relay'), state, { lastId, batchLimit }),
    );
    await stage(change, left, lastId);
  });
}

/** Does the work in smaller parts, in order, for as long as `mayHelp` says so. The last resort is for a single item. */
export async function inHalves<T>(
  items: T[],
  work: (some: T[]) => Promise<void>,
  mayHelp: (error: unknown) => boolean,
  lastResort: (item: T, error: Error) => Promise<void>,
): Promise<void> {
  try {
    await work(items);
  } catch (error) {
    if (!mayHelp(error)) throw error;
    if (items.length === 1) return lastResort(items[0] as T, error as Error);
    const half = Math.ceil(items.length / 2);
    for (const part of [items.slice(0, half), items.slice(half)])
      await inHalves(part, work, mayHelp, lastResort);
  }
}
