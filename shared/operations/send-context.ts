import { traceContextIn } from '../api/schemas/messages.ts';
import { limits } from '../limits.ts';
import { mqDecoder } from '../messaging/mq/unpack.ts';
import { text } from '../validation/fields.ts';
import { parse } from '../validation/parse.ts';
import type { CallOptions } from './operation.ts';

const keySchema = text(limits.nameLength);

export const idempotencyKeyIn = ({ idempotencyKey: key }: CallOptions) =>
  key === undefined ? undefined : parse(keySchema, key, 'Idempotency-Key');

/** What every kind of send takes besides its messages. In any protocol, a body may start with MQ's headers. */
export const sendContextIn = (options: CallOptions) => ({
  key: idempotencyKeyIn(options),
  traceContext: options.traceContext && traceContextIn(options.traceContext),
  decoder: mqDecoder,
});
