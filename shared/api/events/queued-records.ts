import { type Arrival, fieldsOf, fromCloudEvent } from './cloud-events.ts';

// What comes through SQS, as messages: a queue's own records, and the events that a rule has put there.

export interface QueuedRecord {
  messageId: string;
  body: string;
  attributes?: { MessageGroupId?: string };
  messageAttributes?: Record<string, { stringValue?: string | null; binaryValue?: string | null }>;
}

export function fromEnvelope(text: string): Arrival {
  const { id, source, detail = 'null', 'detail-type': type } = fieldsOf(text);
  const inner = detail.startsWith('{') ? fieldsOf(detail) : {};
  const specversion = '"1.0"';
  return fromCloudEvent(
    inner.specversion === specversion ? inner : { specversion, id, source, type, data: detail },
  );
}

export function fromRecord({
  messageId,
  body,
  attributes,
  messageAttributes = {},
}: QueuedRecord): Arrival {
  if (/^\{\s*"specversion"/.test(body)) return fromCloudEvent(fieldsOf(body));
  // Lambda hands over a binary attribute in base64.
  const texts = Object.entries(messageAttributes).map(([name, value]) => [
    name,
    value.stringValue ?? value.binaryValue ?? '',
  ]);
  return {
    key: messageId,
    message: { body, groupId: attributes?.MessageGroupId, properties: Object.fromEntries(texts) },
  };
}
