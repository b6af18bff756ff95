import type { Readable } from 'node:stream';
import { isInDoubt } from '../../client/failures.ts';
import type { MessageInit, Queue } from '../../client/index.ts';
import type { SendOptions } from '../../client/producer.ts';
import { limits } from '../../shared/limits.ts';
import { counted } from '../../shared/words.ts';
import { causeOf, linesOf } from '../lines.ts';

export type Fields = Exclude<MessageInit, string | Uint8Array>;

/** However its characters are encoded and escaped, a batch of this length fits in a request. */
const BATCH_LENGTH = 512 * 1024;

/** Sends each line that is not blank, in order, and stops at the first batch that is refused. */
export async function sendLines(
  queue: Queue,
  input: Readable,
  fields: Fields,
  { idempotencyKey: key, targetClient }: SendOptions,
) {
  const total = { count: 0, discarded: 0 };
  const overhead = JSON.stringify(fields).length;
  let batch: Fields[] = [];
  let length = 0;
  let lineNumber = 0;
  let sentThrough = 0;
  async function flush(): Promise<void> {
    const idempotencyKey = key && `${key}/${total.count}`;
    total.discarded += (await queue.sendBatch(batch, { idempotencyKey, targetClient })).discarded;
    total.count += batch.length;
    [batch, length, sentThrough] = [[], 0, lineNumber];
  }
  try {
    for await (const lines of linesOf(input, limits.bodyBytes)) {
      for (const body of lines) {
        if (batch.length === limits.batchMessages || length + body.length > BATCH_LENGTH)
          await flush();
        lineNumber++;
        if (body.trim() === '') continue;
        batch.push({ ...fields, body });
        length += body.length + overhead;
      }
      // More may be long in coming. Under a key, though, a repeat must cut its batches alike.
      if (!key && input.readableLength === 0) await flush();
    }
    await flush();
  } catch (error) {
    const cause = causeOf(error);
    (error as Error).message =
      `${cause} Sent ${counted(total.count, 'message')}, and ${isInDoubt(error) ? 'perhaps a batch' : 'none'} after line ${sentThrough}.`;
    throw error;
  }
  return total;
}
