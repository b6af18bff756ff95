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
