import type { ReceivedMessage } from '../../api/schemas/delivery.ts';
import { type Reliability, reliabilities } from '../../api/values/reliability.ts';
import { reversePathOf } from '../../api/values/routing-paths.ts';
import { limits } from '../../limits.ts';
import { isoTime } from '../../ports/clock.ts';
import type { StoredMessage } from '../../storage/message.ts';

/** Every field is written out, since objects of one shape are several times quicker to build and print. */
export function showMessage(message: StoredMessage, receipt?: string): ReceivedMessage {
  const { content, priority, reliability, sentAt, expiresAt, failures } = message;
  const back = reversePathOf(content);
  return {
    id: content.id,
    body: content.body,
    bodyBase64: content.bodyBase64,
    properties: content.properties ?? {},
    priority,
    reliability: reliabilities[reliability] as Reliability,
    sentAt: isoTime(sentAt),
    expiresAt: expiresAt ? isoTime(expiresAt) : undefined,
    topic: content.topic,
    correlationId: content.correlationId,
    type: content.type,
    contentType: content.contentType,
    format: content.format,
    groupId: content.groupId,
    replyTo: back?.length === 1 ? back[0] : undefined,
    forwardRoutingPath: content.forwardRoutingPath,
    reverseRoutingPath: content.reverseRoutingPath,
    traceparent: content.traceparent,
    tracestate: content.tracestate,
    retained: content.retained,
    exception: content.exception,
    deliveryCount: failures + 1,
    receipt,
  } satisfies Record<keyof ReceivedMessage, unknown>;
}

/** Counts what an answer has room for. The first message always fits. */
export class AnswerBudget {
  #messages: number;
  #bytes: number = limits.encodedBytes;
  #empty = true;
  readonly #overhead: number;

  /** `taken` are the sizes of the messages that the answer has already. */
  constructor(messages: number, taken: number[] = [], overhead = 2) {
    this.#overhead = overhead;
    this.#messages = messages;
    for (const size of taken) this.admit(size);
  }

  get spent(): boolean {
    return this.#messages === 0;
  }

  get isEmpty(): boolean {
    return this.#empty;
  }

  /** Makes room for a message of this size, or for it alone. After one refusal, it refuses all. */
  admit(size: number, isAlone = false): boolean {
    // As they are stored, escaping at most doubles the headers, and a body that it would swell is sent as base64.
    this.#bytes -= this.#overhead * (size + 300);
    if ((this.#bytes < 0 || isAlone) && !this.#empty) this.#messages = 0;
    if (this.spent) return false;
    this.#messages = isAlone ? 0 : this.#messages - 1;
    this.#empty = false;
    return true;
  }
}
