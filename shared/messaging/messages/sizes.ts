import { bodyBytes } from '../../api/message/content.ts';
import type { OutgoingMessage } from '../../api/schemas/messages.ts';
import { propertyBytes } from '../../api/values/property-values.ts';
import { BrokerError } from '../../errors.ts';
import { limits } from '../../limits.ts';

function refuseAbove(limit: number, bytes: number, what: string, remedy: string): void {
  if (bytes > limit) {
    throw new BrokerError('TooLarge', `${what} ${bytes} bytes; the limit is ${limit}. ${remedy}`);
  }
}

export function checkSizes(messages: OutgoingMessage[]): void {
  let total = 0;
  for (const message of messages) {
    const body = bodyBytes(message);
    const properties = propertyBytes(message.properties);
    refuseAbove(limits.bodyBytes, body, 'A body is', 'Store it elsewhere and send a reference.');
    refuseAbove(limits.propertyBytes, properties, "A message's properties are", 'Use the body.');
    total += body + properties;
  }
  refuseAbove(
    limits.requestContentBytes,
    total,
    'Bodies and properties come to',
    'Split the batch.',
  );
}
