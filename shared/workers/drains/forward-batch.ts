import type { Content } from '../../api/message/content.ts';
import type { Broker } from '../../broker.ts';
import type { Point } from '../../catalog/destination.ts';
import { grouped } from '../../collections.ts';
import { limits } from '../../limits.ts';
import { pickFrom, unbrokenChunks } from '../../messaging/consume/lease.ts';
import { readHead } from '../../messaging/consume/read-head.ts';
import { AnswerBudget } from '../../messaging/messages/answer-budget.ts';
import { replaceDocument } from '../../records/documents.ts';
import { mintId } from '../../records/ids.ts';
import { type Chunk, removeSlots } from '../../storage/chunk.ts';
import { editEach } from '../../storage/edit-each.ts';
import { pointStateKey } from '../../storage/layout.ts';
import { edited, messageAt, type StoredMessage } from '../../storage/message.ts';
import { loadContents } from '../../storage/payloads.ts';
import { type RetryState, readRetryState, widened } from '../../storage/retry-state.ts';
import { atomically, type UnitOfWork } from '../../storage/unit-of-work.ts';
import { locateChunk } from '../../storage/walk.ts';

// The broker is the only consumer of a mediation point or a link. It takes no lease: it reads the head,
// and removes messages in the commit that stores them further on. So a drain may die anywhere.

/** A message on its point. */
export interface Waiting {
  chunk: Chunk;
  slot: number;
  message: StoredMessage;
}

const CHUNKS_READ = 32;

/** The next messages of a point, in order. None while its head is being cleaned up. */
export async function readWaiting(broker: Broker, point: Point, max: number): Promise<Waiting[]> {
  for (const partition of point.partitions) {
    const { chunks, stale } = await readHead(broker, partition, CHUNKS_READ);
    if (stale) return [];
    if (chunks.length === 0) continue;
    const picks = pickFrom(await unbrokenChunks(broker, chunks), new AnswerBudget(max));
    const loaded = await loadContents(
      broker,
      picks.map(({ chunk }) => chunk),
    );
    const withoutPayload = picks.flatMap(({ chunk }, index) => (loaded[index] ? [] : chunk));
    if (withoutPayload.length > 0) {
      await editEach(broker, withoutPayload, (unit, chunk) => {
        unit.discard(chunk, chunk.waiting, 'payloadMissing');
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
export function commitBatch<T extends Waiting>(
  broker: Broker,
  point: Point,
  items: T[],
  stage: (unit: UnitOfWork, items: T[], firstId: string) => Promise<void>,
): Promise<void> {
  return atomically(broker, async (unit, losses) => {
    // A commit that a power cut undoes is simply done again.
    unit.lazy = true;
    const state = await readRetryState(broker, point);
    const left: T[] = [];
    for (const [known, some] of grouped(items, ({ chunk }) => chunk)) {
      const chunk = losses > 0 ? await locateChunk(broker, known.partition, known.position) : known;
      const present = some.filter(({ slot }) => chunk?.waiting.includes(slot));
      if (chunk && present.length > 0)
        removeSlots(
          unit.edit(chunk),
          present.map(({ slot }) => slot),
        );
      left.push(...present);
    }
    if (left.length === 0) return;
    const lastId = mintId(broker, state?.value.lastId);
    const batchLimit = widened(state?.value, limits.batchMessages);
    unit.write(
      replaceDocument<RetryState>(pointStateKey(point, 'retryState'), state, {
        lastId,
        batchLimit,
      }),
    );
    await stage(unit, left, lastId);
  });
}
