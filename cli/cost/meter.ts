import type { Item, Key, Store, Write } from '../../shared/ports/store.ts';
import { keyOf } from '../../shared/ports/store.ts';

// DynamoDB's billing rules, applied to the items themselves. An emulator's own figures are not to be trusted.

function valueBytes(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  if (typeof value === 'number') return Math.ceil(String(value).length / 2) + 1;
  return value instanceof Set
    ? [...value].reduce((sum, member) => sum + valueBytes(member), 0)
    : (value as Uint8Array).length;
}

export function itemBytes(item: Item | undefined): number {
  const stored = Object.entries(item ?? {}).filter(([, value]) => value !== undefined);
  return stored.reduce(
    (sum, [name, value]) => sum + Buffer.byteLength(name) + valueBytes(value),
    0,
  );
}

const readUnits = (bytes: number) => Math.max(1, Math.ceil(bytes / 4096));
const writeUnits = (bytes: number) => Math.max(1, Math.ceil(bytes / 1024));

/** Wraps an embedded store, and adds up its calls and units. */
export function metered(store: Store) {
  const total = { calls: 0, writeUnits: 0, readUnits: 0 };
  const unitsByKey = new Map<string, number>();

  async function reading<T>(call: Promise<T>, cost: (result: T) => number): Promise<T> {
    const result = await call;
    total.calls++;
    total.readUnits += cost(result);
    return result;
  }

  /** A write pays for the larger of before and after, even if its condition fails. */
  async function writing<T>(writes: Write[], factor: number, call: () => Promise<T>): Promise<T> {
    const keys = writes.map(keyOf);
    // The embedded store reads, and applies a write, before it returns its promise.
    const [before, result, after] = await Promise.all([
      store.snapshot(keys),
      call(),
      store.snapshot(keys),
    ]);
    total.calls++;
    for (const [index, write] of writes.entries()) {
      const items = [before[index], after[index], 'put' in write ? write.put : undefined];
      const units = factor * writeUnits(Math.max(...items.map(itemBytes)));
      const { pk } = keys[index] as Key;
      total.writeUnits += units;
      unitsByKey.set(pk, (unitsByKey.get(pk) ?? 0) + units);
    }
    return result;
  }

  const port: Store = {
    get: (key) => reading(store.get(key), (item) => readUnits(itemBytes(item))),
    snapshot: (keys) =>
      reading(store.snapshot(keys), (items) =>
        items.reduce((sum, item) => sum + 2 * readUnits(itemBytes(item)), 0),
      ),
    scan: (range) =>
      reading(
        store.scan(range),
        (items) =>
          readUnits(items.reduce((sum, item) => sum + itemBytes(item), 0)) /
          (range.eventual ? 2 : 1),
      ),
    write: (write, options) => writing([write], 1, () => store.write(write, options)),
    commit: (writes, options) => writing(writes, 2, () => store.commit(writes, options)),
  };
  return {
    ...port,
    /** The totals since the last reading, divided by `count`. */
    reading(count = 1): typeof total {
      const figures = Object.fromEntries(
        Object.entries(total).map(([name, sum]) => [name, sum / count]),
      );
      Object.assign(total, { calls: 0, writeUnits: 0, readUnits: 0 });
      return figures as typeof total;
    },
    /** The most write units that one partition key has taken since the last call. */
    hottestKey(): number {
      const units = Math.max(...unitsByKey.values());
      unitsByKey.clear();
      return units;
    },
  };
}
