import { type Arrival, fromCloudEvent, readExactly } from './cloud-events.ts';

// What comes through SQS, as messages: a queue's own records, and the events that a rule has put there.

export interface QueuedRecord {
  messageId: string;
  body: string;
  attributes?: { MessageGroupId?: string };
  messageAttributes?: Record<string, { stringValue?: string; binaryValue?: string }>;
}

export function fromEnvelope(text: string): Arrival {
  const { value, print } = readExactly(text);
  const { id, source, detail, 'detail-type': type } = value as Record<string, unknown>;
  const isCloudEvent = (detail as { specversion?: unknown } | null)?.specversion === '1.0';
  return fromCloudEvent(
    isCloudEvent ? detail : { specversion: '1.0', id, source, type, data: detail },
    print,
  );
}

export function fromRecord({
  messageId,
  body,
  attributes,
  messageAttributes = {},
}: QueuedRecord): Arrival {
  if (/^\{\s*"specversion"/.test(body)) {
    const { value, print } = readExactly(body);
    return fromCloudEvent(value, print);
  }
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
