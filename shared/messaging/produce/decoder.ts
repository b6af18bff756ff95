import type { OutgoingMessage, SendRequest } from '../../api/schemas/messages.ts';
import type { Steps } from '../../ports/pace.ts';

/** A message whose body, properties and fields are apart. `header` is stored with it, and not looked into. */
export type PlainMessage = OutgoingMessage & { header?: string };

/**
 * Makes plain messages of what a producer gave. The caller of a send supplies it, and the send runs
 * it, so that a transaction checks its roles before it decodes anything.
 */
export interface Decoder {
  decode(given: SendRequest, bus: string, now: number): Steps<PlainMessage[]>;
  /** What a repeat under the same idempotency key must match. Its digest is stored. */
  contentOf(given: SendRequest): unknown;
}
