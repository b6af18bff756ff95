import type { Broker } from '../../broker.ts';
import type { Destination } from '../../catalog/destination.ts';
import { documentItem } from '../../records/documents.ts';
import { pointStateKey } from '../../storage/layout.ts';
import { type RetryState, scheduleRetry, widened } from '../../storage/retry-state.ts';
import type { Batch, Result } from './push-batch.ts';

// How a push target has been answering. One that breaks off a call may be down, or may have crashed on that message.
// So the message is a suspect: another is tried, and only if the target takes that one can the suspect fail.

const MOST_SUSPECTS = 10;

/** One probe at a time is enough to learn whether a target is back, or which message it fails on. */
export function termsOf(
  { record }: Destination,
  { setback: retry, batchLimit, suspects = [] }: RetryState,
) {
  const { batchSize = 1, concurrency = 1 } = record.settings.push ?? {};
  const max = suspects.length > 0 ? 1 : Math.min(batchSize, batchLimit ?? batchSize);
  if (retry) return { concurrency, isProbe: true, max, avoided: suspects };
  // Beside another call, a suspect could be blamed for that one's crash.
  if (suspects.length > 0) return { concurrency: 1, max, blamed: suspects };
  return { concurrency, isProbe: max < batchSize, max };
}

function suspectsAfter(
  { setback: retry, suspects = [] }: RetryState,
  { messages }: Batch,
  result: Result,
) {
  const id = messages[0]?.eventId ?? '';
  const others = suspects.filter((one) => one !== id);
  if (result.verdict === 'suspect') return [...others, id].slice(-MOST_SUSPECTS);
  if (result.retry && !result.verdict) return suspects;
  // With the target up, the suspects come first. If another did, they have left the queue.
  return retry || others.length < suspects.length ? others : [];
}

/** Stores what a call has shown, and returns the state as it is then. */
export async function noteResult(
  broker: Broker,
  destination: Destination,
  known: RetryState,
  batch: Batch,
  result: Result,
): Promise<RetryState> {
  const suspects = suspectsAfter(known, batch, result);
  if (result.retry)
    return scheduleRetry(broker, destination.point, result.retry, batch.messages.length, {
      ...known,
      suspects,
    });
  if (!known.setback && !known.batchLimit && !known.suspects?.length) return known;
  const batchLimit = widened(known, destination.record.settings.push?.batchSize ?? 1);
  const state = { target: known.target, batchLimit, suspects };
  await broker.store.write(
    { put: documentItem(pointStateKey(destination.point, 'retryState'), state) },
    { lazy: true },
  );
  return state;
}
