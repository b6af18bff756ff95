import type { GiveWay } from '../shared/ports/pace.ts';

const SLICE_MS = 15;

/** Long work shares one slice in each turn of the event loop, and takes it in rotation. */
export function timeSlices(): GiveWay {
  const waiting: (() => void)[] = [];
  let startedAt: number | undefined;
  let hasRound = false;

  function endSlice(): void {
    startedAt = undefined;
  }

  function isOver(): boolean {
    if (startedAt === undefined) {
      startedAt = performance.now();
      setImmediate(endSlice);
    }
    return performance.now() - startedAt > SLICE_MS;
  }

  function resumeOne(): void {
    if (!isOver()) waiting.shift()?.();
  }

  /** What one callback resumes has run to its next wait before the next callback is called. */
  function planRound(): void {
    hasRound = waiting.length > 0;
    if (!hasRound) return;
    for (const _ of waiting) setImmediate(resumeOne);
    setImmediate(() => {
      // Requests that have just arrived get a slice of their own, and so pass those that wait.
      endSlice();
      planRound();
    });
  }

  return () => {
    if (!isOver()) return undefined;
    return new Promise((resolve) => {
      waiting.push(resolve);
      if (!hasRound) planRound();
    });
  };
}
