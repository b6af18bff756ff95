import type { ReceivedMessage } from '../../api/schemas/delivery.ts';
import { type Reliability, reliabilities } from '../../api/values/reliability.ts';
import { reversePathOf } from '../../api/values/routing-paths.ts';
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
