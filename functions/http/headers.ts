import { traceContextIn } from '../../shared/api/schemas/messages.ts';
import { limits } from '../../shared/limits.ts';
import type { Envelope } from '../../shared/messaging/produce/send.ts';
import type { Preconditions, Versioned } from '../../shared/records/edits.ts';
import { text } from '../../shared/validation/fields.ts';
import { parse } from '../../shared/validation/parse.ts';
import type { Reply, Request } from './route.ts';

type Headers = Request['headers'];

const keySchema = text(limits.nameLength);

function idempotencyKey(headers: Headers): string | undefined {
  const key = headers['idempotency-key'];
  return key === undefined ? undefined : parse(keySchema, key, 'Idempotency-Key');
}

export const preconditions = (headers: Headers): Preconditions => ({
  ifMatch: headers['if-match'],
  ifNoneMatch: headers['if-none-match'],
});

export function withEtag<View>({ view, etag, created }: Versioned<View>): Reply<View> {
  return { answer: view, status: created ? 201 : 200, headers: { etag } };
}

export const envelopeIn = (headers: Headers): Envelope => ({
  key: idempotencyKey(headers),
  traceContext: traceContextIn(headers),
});
