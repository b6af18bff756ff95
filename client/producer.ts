import type { OutgoingMessage, SendAnswer, SendRequest } from '../shared/api/schemas/messages.ts';
import { limits } from '../shared/limits.ts';
import type { Connection } from './admin/connection.ts';
import { BuswayError } from './admin/error.ts';
import { messagesPath } from './admin/paths.ts';

/** Escaped again for Lambda, a batch of this length stays within its limits whatever it holds. */
const BATCH_LENGTH = 1024 * 1024;

export interface SendOptions {
  /** Makes a repeat harmless across restarts too. The client's own retries always have a key. */
  idempotencyKey?: string;
  /** `MQ` strips the properties, and any MQRFH2, for good. */
  targetClient?: 'JMS' | 'MQ';
}

/** What one call sends. It is never split. */
interface PendingSend {
  messages: OutgoingMessage[];
  json: string;
  key?: string;
  targetClient?: string;
  resolve(answer: SendAnswer): void;
  reject(error: unknown): void;
}

/** Text that escaping would take past the limit travels as base64. */
function encode(message: OutgoingMessage): string {
  const json = JSON.stringify(message);
  if (json.length < BATCH_LENGTH || !message.body?.isWellFormed()) return json;
  if (Buffer.byteLength(JSON.stringify(json)) < limits.encodedBytes - 1024) return json;
  const { body, ...rest } = message;
  return JSON.stringify({ ...rest, bodyBase64: Buffer.from(body).toString('base64') });
}

/** A role may be lacking for one message's topic, path or reply address alone. */
const isAboutOneMessage = (error: unknown) =>
  error instanceof BuswayError &&
  (['InvalidRequest', 'TooLarge', 'ReliabilityTooHigh', 'DestinationFull'].includes(error.code) ||
    // Roles are checked before the key is, so this does not show that an earlier attempt stored nothing.
    (error.code === 'Forbidden' && !error.isRepeat));

/** Sends to one destination, a request at a time so that order is kept. Sends made meanwhile share the next. */
export class Producer {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #sender: Pick<SendRequest, 'engine' | 'producer'>;
  #waiting: PendingSend[] = [];
  #posting: Promise<void> | undefined;
  #after: string | undefined;

  constructor(
    connection: Connection,
    path: string,
    sender: Pick<SendRequest, 'engine' | 'producer'>,
  ) {
    this.#sender = sender;
    this.#connection = connection;
    this.#path = path;
  }

  send(
    messages: OutgoingMessage[],
    { idempotencyKey: key, targetClient }: SendOptions = {},
  ): Promise<SendAnswer> {
    return new Promise((resolve, reject) => {
      if (messages.length === 0) return resolve({ messages: [], discarded: 0 });
      this.#waiting.push({
        messages,
        json: messages.map(encode).join(),
        key,
        targetClient,
        resolve,
        reject,
      });
      this.#posting ??= this.#postAll();
    });
  }

  /** Resolves when every send so far has its answer. */
  async flush(): Promise<void> {
    await this.#posting;
  }

  async #postAll(): Promise<void> {
    // Lets the other sends of this tick join in.
    await undefined;
    while (this.#waiting.length > 0) {
      const sends = this.#waiting.splice(0);
      for (let start = 0; start < sends.length; ) {
        const batch = nextBatch(sends, start);
        start += batch.length;
        await this.#post(batch);
      }
    }
    this.#posting = undefined;
  }

  async #post(batch: PendingSend[]): Promise<void> {
    const envelope = JSON.stringify({
      ...this.#sender,
      after: this.#after,
      targetClient: batch[0]?.targetClient,
    }).slice(1, -1);
    try {
      const { messages, discarded } = await this.#connection.call<SendAnswer>({
        method: 'POST',
        path: messagesPath(this.#path),
        headers: { 'idempotency-key': batch[0]?.key ?? crypto.randomUUID() },
        body: `{"messages":[${batch.map(({ json }) => json).join()}]${envelope && ','}${envelope}}`,
      });
      // A repeated key answers with old ids.
      this.#after = [this.#after ?? '', messages.at(-1)?.id].sort().at(-1);
      let end = 0;
      for (const {
        messages: { length },
        resolve,
      } of batch) {
        resolve({
          messages: messages.slice(end, end + length),
          discarded: end === 0 ? discarded : 0,
        });
        end += length;
      }
    } catch (error) {
      if (batch.length === 1 || !isAboutOneMessage(error)) {
        for (const { reject } of batch) reject(error);
        return;
      }
      // A batch is all or nothing, but these callers did not ask to fail together.
      const half = Math.ceil(batch.length / 2);
      await this.#post(batch.slice(0, half));
      await this.#post(batch.slice(half));
    }
  }
}

/** As many sends as one atomic request is sure to hold. One with a key of its own goes alone. */
function nextBatch(sends: PendingSend[], start: number): PendingSend[] {
  const lanes = new Set<string>();
  let count = 0;
  let length = 0;
  let end = start;
  for (; end < sends.length; end++) {
    const { messages, json, key, targetClient } = sends[end] as PendingSend;
    if (targetClient !== sends[start]?.targetClient) break;
    count += messages.length;
    length += json.length;
    for (const { priority, delayMs, groupId } of messages)
      lanes.add(`${priority}/${delayMs}/${groupId}`);
    const fits =
      count <= limits.batchMessages && length <= BATCH_LENGTH && lanes.size <= limits.batchLanes;
    if (end > start && (!fits || key !== undefined || sends[start]?.key !== undefined)) break;
  }
  return sends.slice(start, end);
}
