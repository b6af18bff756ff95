import { LRUCache } from 'lru-cache';
import type { DiscardReason } from '../api/values/discard-reasons.ts';
import type { Broker } from '../broker.ts';
import { remembered } from '../broker.ts';
import type { Address, Destination } from '../catalog/destination.ts';
import { addressOf } from '../catalog/destination.ts';

/** `moved` is to an exception destination. */
export const metricNames = ['sent', 'delivered', 'acknowledged', 'failed', 'moved'] as const;

export type Metric = (typeof metricNames)[number] | `discarded:${DiscardReason}`;

export interface Metrics {
  address: Address;
  counts: Partial<Record<Metric, number>>;
}

/** What this process has done, by the uuid of the destination. Nothing is stored, so counting costs no write. */
export const metricsOf = remembered(() => new LRUCache<string, Metrics>({ max: 20_000 }));

export function addToMetric(
  broker: Broker,
  { point: { destination } }: Destination,
  counter: Metric,
  amount: number,
): void {
  if (amount === 0) return;
  const counters = metricsOf(broker);
  const entry = counters.get(destination.uuid) ?? {
    address: addressOf(destination),
    counts: {},
  };
  entry.counts[counter] = (entry.counts[counter] ?? 0) + amount;
  counters.set(destination.uuid, entry);
}
