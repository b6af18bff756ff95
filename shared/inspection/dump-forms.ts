import type { ShownMessage } from '../messages/schemas.ts';
import { compact } from '../messages/show.ts';
import type { DumpedMessage } from './schemas.ts';

/** Text that escapes would swell past what a request holds travels as base64. */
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
