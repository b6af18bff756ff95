import type { Precedence } from './descriptor.ts';

/** A value, and where it comes from. */
export type Offer<Value> = [value: Value, source: string];

/** What policies come to. Where values rank the same, the earliest offer wins. */
export function bestOffer<Value>(
  { prefer, unset }: Precedence = {},
  offers: Offer<Value>[],
  byDefault: unknown,
): Offer<Value> | undefined {
  function rank(value: Value): number {
    if (prefer) return prefer.indexOf(value);
    return typeof value === 'number' ? value : Number(value === byDefault);
  }
  return offers.filter(([value]) => value !== unset).sort(([a], [b]) => rank(a) - rank(b))[0];
}
