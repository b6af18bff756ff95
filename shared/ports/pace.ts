/** Lets other requests in, if the work in hand has had its share of time. Long work awaits it between its steps. */
export type GiveWay = () => Promise<void> | undefined;

/** Work that yields wherever it may be interrupted. */
export type Steps<T> = Generator<void, T>;

export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

export async function paced<T>({ giveWay }: { giveWay?: GiveWay }, steps: Steps<T>): Promise<T> {
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
    const pause = giveWay?.();
    if (pause !== undefined) await pause;
  }
}

/** As `filter`, for a test that may be slow, as a selector can be. */
export function* filterInSteps<T>(items: T[], test: (item: T) => boolean): Steps<T[]> {
  const kept: T[] = [];
  for (const item of items) {
    yield;
    if (test(item)) kept.push(item);
  }
  return kept;
}
