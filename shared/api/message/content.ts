import type { ExceptionDetails, OutgoingMessage } from '../schemas/messages.ts';

/** What the payload holds. */
export type Content = Omit<
  OutgoingMessage,
  'priority' | 'reliability' | 'timeToLiveMs' | 'delayMs' | 'trace'
> & {
  /** Stored only where the chunk's own id does not imply it. */
  id?: string;
  retained?: boolean;
  exception?: ExceptionDetails;
  /** On a dead letter: the `authority` that its interrupted delivery had. */
  authority?: string;
  /** The MQRFH and MQRFH2 headers that were in front of its body, in base64. */
  header?: string;
  /** When its delay was to end, if it expires before that. */
  dueAt?: number;
  /** A bridge has just made this publication. */
  bridged?: boolean;
  transit?: Transit;
};

/** What a message keeps while it waits on a mediation point or a link, or when a hop refuses it. */
interface Transit {
  /** Where it was sent, if that is not where it waits. */
  bus?: string;
  destination?: string;
  /** The scope of the alias that it was sent to. */
  queuePoints?: string[];
  /** It is the copy of a bridge or of `deliverTo`, and this is the bridge's topic. */
  bridged?: boolean;
  topic?: string;
  authority?: string;
  dueAt?: number;
  /** Its own, whatever the point where it waits makes of it. */
  expiresAt?: number;
  arrivedAt?: number;
}

export function bodyBytes({ body, bodyBase64 = '' }: Content): number {
  return body === undefined ? Buffer.byteLength(bodyBase64, 'base64') : Buffer.byteLength(body);
}

export function sizeOf(content: Content): number {
  const { id, body, bodyBase64, ...headers } = content;
  const json = JSON.stringify(headers);
  return bodyBytes(content) + (json === '{}' ? 0 : Buffer.byteLength(json));
}
