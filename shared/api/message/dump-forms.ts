import type { DumpedMessage } from '../schemas/inspection.ts';
import type { ShownMessage } from '../schemas/messages.ts';

/** Text that escapes would make longer than a request holds travels as base64. */
export function inTransitForm<T extends DumpedMessage>(message: T): T {
  const sent = compact(message as ShownMessage) as T;
  return sent.body === message.body ? message : { ...sent, isText: true };
}

export function inFileForm({ isText, ...message }: DumpedMessage): Omit<DumpedMessage, 'isText'> {
  if (!isText || message.bodyBase64 === undefined) return message;
  return {
    ...message,
    body: Buffer.from(message.bodyBase64, 'base64').toString(),
    bodyBase64: undefined,
  };
}

/** Escaping, done twice on the way out of Lambda, can lengthen text far more than base64 does. */
export function compact({ body, ...message }: ShownMessage): ShownMessage {
  if (body === undefined) return message;
  const bodyBase64 = Buffer.from(body).toString('base64');
  const escaped = Buffer.byteLength(JSON.stringify(JSON.stringify(body)));
  return escaped > bodyBase64.length + 16 ? { ...message, bodyBase64 } : { ...message, body };
}
