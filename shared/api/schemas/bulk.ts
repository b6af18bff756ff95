import { answersTo } from '../values/cursors.ts';
import type { BulkAnswer } from './inspection.ts';

type Total = Omit<BulkAnswer, 'cursor'>;

export function sumOf(answers: Total[]): Total {
  const total: Total = { count: 0, examined: 0, skipped: [] };
  for (const answer of answers) {
    total.count += answer.count;
    total.examined += answer.examined;
    for (const { reason, count } of answer.skipped) {
      const same = total.skipped.find((one) => one.reason === reason);
      if (same) same.count += count;
      else total.skipped.push({ reason, count });
    }
  }
  return total;
}

/** Carries a purge or a redrive through. The signal stops it after the request that is under way. */
export async function inBulk(
  ask: (cursor: string | undefined) => Promise<BulkAnswer>,
  { onProgress, signal }: { onProgress?(total: Total): void; signal?: AbortSignal },
): Promise<Total> {
  let total = sumOf([]);
  for await (const answer of answersTo(ask)) {
    total = sumOf([total, answer]);
    onProgress?.(total);
    if (signal?.aborted) break;
  }
  return total;
}
