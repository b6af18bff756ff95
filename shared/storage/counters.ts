import type { DiscardReason } from '../api/values/discard-reasons.ts';
import { discardReasons } from '../api/values/discard-reasons.ts';
import type { Broker } from '../broker.ts';
import type { Point } from '../catalog/destination.ts';
import { pointStateKey } from './layout.ts';

// A point's counters always equal the sum of its chunks that are marked `counted`, because both
// change in one commit. Only a queue with limits marks its chunks, so others pay nothing. The same
// item counts every discard.

export interface Load {
  messages: number;
  bytes: number;
}

export interface Counters extends Load {
  discarded: Partial<Record<DiscardReason, number>>;
  /** The `limitedSince` for which the backlog has been counted in full. */
  countedFor?: number;
  /** A count in progress, as JSON. */
  counting?: string;
}

export const discardCounter = (reason: DiscardReason) => `discarded:${reason}`;

export async function readCounters(broker: Broker, point: Point): Promise<Counters> {
  const item = await broker.store.get(pointStateKey(point, 'counters'));
  const number = (name: string) => (item?.[name] as number | undefined) ?? 0;
  const counts = discardReasons.map((reason) => [reason, number(discardCounter(reason))] as const);
  return {
    messages: number('messages'),
    bytes: number('bytes'),
    discarded: Object.fromEntries(counts.filter(([, count]) => count > 0)),
    countedFor: item?.countedFor as number | undefined,
    counting: item?.counting as string | undefined,
  };
}

/** Moves a point's counts of discards to another, in one commit. */
export async function handOverDiscards(broker: Broker, from: Point, to: Point): Promise<void> {
  const counts = Object.entries((await readCounters(broker, from)).discarded).map(
    ([reason, count]) => [discardCounter(reason as DiscardReason), count] as const,
  );
  if (counts.length === 0) return;
  await broker.store.commit([
    {
      update: pointStateKey(from, 'counters'),
      remove: counts.map(([counter]) => counter),
      if: counts.map(([counter, count]) => [counter, 'equals', count]),
    },
    { update: pointStateKey(to, 'counters'), add: Object.fromEntries(counts) },
  ]);
}
