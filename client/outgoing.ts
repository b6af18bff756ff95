import type { OutgoingMessage } from '../shared/api/schemas/messages.ts';
import type { Property } from '../shared/api/values/property-values.ts';

/** A message to send. A string or bytes alone is a message with that body. */
export type MessageInit =
  | string
  | Uint8Array
  | (Omit<OutgoingMessage, 'body' | 'properties'> & {
      body?: string | Uint8Array;
      /** A bigint is sent as a JMS long. */
      properties?: Record<string, Property | bigint>;
    });

function toProperty(value: Property | bigint): Property {
  if (typeof value === 'bigint') return { type: 'long', value: String(value) };
  // JSON would turn these into null or 0, or the broker could not tell whether they were rounded.
  const isAwkward =
    typeof value === 'number' &&
    (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER) || Object.is(value, -0));
  return isAwkward ? { type: 'double', value: value === 0 ? '-0' : String(value) } : value;
}

export const toFields = (init: MessageInit): Exclude<MessageInit, string | Uint8Array> =>
  typeof init === 'string' || init instanceof Uint8Array ? { body: init } : init;

export function toOutgoing(init: MessageInit): OutgoingMessage {
  const { body, properties, ...rest } = toFields(init);
  const message: OutgoingMessage = rest;
  if (body instanceof Uint8Array) message.bodyBase64 = Buffer.from(body).toString('base64');
  else message.body = body;
  if (properties) {
    message.properties = Object.fromEntries(
      Object.entries(properties).map(([name, value]) => [name, toProperty(value)]),
    );
  }
  return message;
}
