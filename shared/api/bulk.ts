import type { BulkAnswer } from '../inspection/schemas.ts';
import { answersTo } from './cursors.ts';

type Total = Omit<BulkAnswer, 'cursor'>;

/** Carries a purge or a redrive through. The signal stops it after the request that is under way. */
export async function inBulk(
  ask: (cursor: string | undefined) => Promise<BulkAnswer>,
  { onProgress, signal }: { onProgress?(total: Total): void; signal?: AbortSignal },
): Promise<Total> {
  const total: Total = { count: 0, examined: 0, skipped: [] };
  for await (const answer of answersTo(ask)) {
    total.count += answer.count;
    total.examined += answer.examined;
    for (const skipped of answer.skipped) {
      const same = total.skipped.find(({ reason }) => reason === skipped.reason);
      if (same) same.count += skipped.count;
      else total.skipped.push(skipped);
    }
    onProgress?.(total);
    if (signal?.aborted) break;
  }
  return total;
}
