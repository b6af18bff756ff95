import { LRUCache } from 'lru-cache';
import type { DiscardReason } from '../api/values/discard-reasons.ts';
import type { Broker } from '../broker.ts';
import { remembered } from '../broker.ts';
import type { Address, Queue } from '../catalog/destination.ts';
import { addressOf } from '../catalog/destination.ts';

/** `moved` is to an exception destination. */
export const counterNames = ['sent', 'delivered', 'acknowledged', 'failed', 'moved'] as const;

export type Counter = (typeof counterNames)[number] | `discarded:${DiscardReason}`;

export interface Counts {
  address: Address;
  counts: Partial<Record<Counter, number>>;
}

/** What this process has done, by the uuid of the queue. Nothing is stored, so counting costs no write. */
export const countersOf = remembered(() => new LRUCache<string, Counts>({ max: 20_000 }));

export function count(
  broker: Broker,
  { point: { queue } }: Queue,
  counter: Counter,
  amount: number,
): void {
  if (amount === 0) return;
  const counters = countersOf(broker);
  const entry = counters.get(queue.uuid) ?? {
    address: addressOf(queue),
    counts: {},
  };
  entry.counts[counter] = (entry.counts[counter] ?? 0) + amount;
  counters.set(queue.uuid, entry);
}
