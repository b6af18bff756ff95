import { inTransitForm } from '../shared/api/message/dump-forms.ts';
import type { DumpedMessage, LoadAnswer } from '../shared/api/schemas/inspection.ts';
import { limits } from '../shared/limits.ts';
import type { Connection } from './admin/connection.ts';

export interface LoadResult {
  loaded: number;
  /** What the queue's overflow policy dropped to make room. */
  discarded: number;
}

export interface LoadOptions {
  /** With the same key and the same messages, a second run adds only what the first did not. */
  idempotencyKey?: string;
  /** Called with the totals so far, after each request. */
  onProgress?(progress: LoadResult): void;
}

/** However its characters are encoded and escaped, a batch of this length fits in a request. */
const BATCH_LENGTH = 1024 * 1024;

export async function loadInBatches(
  connection: Connection,
  path: string,
  messages: Iterable<DumpedMessage> | AsyncIterable<DumpedMessage>,
  { idempotencyKey = crypto.randomUUID(), onProgress }: LoadOptions = {},
): Promise<LoadResult> {
  const total = { loaded: 0, discarded: 0 };
  let batch: string[] = [];
  let length = 0;
  let after: string | undefined;
  async function flush(): Promise<void> {
    const { loaded, discarded, position } = await connection.call<LoadAnswer>({
      method: 'POST',
      path: `${path}/load`,
      body: `{"messages":[${batch.join()}]${after ? `,"after":"${after}"` : ''}}`,
      headers: { 'idempotency-key': `${idempotencyKey}/${total.loaded}` },
    });
    [batch, length, after] = [[], 0, position];
    total.loaded += loaded;
    total.discarded += discarded;
    onProgress?.(total);
  }
  for await (const message of messages) {
    const json = JSON.stringify(
      typeof message?.body === 'string' ? inTransitForm(message) : message,
    );
    if (
      batch.length === limits.batchMessages ||
      (batch.length > 0 && length + json.length > BATCH_LENGTH)
    )
      await flush();
    batch.push(json);
    length += json.length;
  }
  if (batch.length > 0) await flush();
  return total;
}
