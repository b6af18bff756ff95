import type { ReceivedMessage } from '../../shared/api/schemas/delivery.ts';
import { bytesOfBody } from '../../shared/api/values/body.ts';
import type { Reply, Request, Route } from './route.ts';

/** Such a consumer has no message handle, and takes one message. */
export const wantsBare = (headers: Request['headers']) =>
  /^application\/octet-stream\s*(;|$)/i.test(headers.accept ?? '');

const IN_HEADERS = {
  id: 'id',
  receipt: 'receipt',
  format: 'format',
  deliveryCount: 'delivery-count',
  priority: 'priority',
  topic: 'topic',
  correlationId: 'correlation-id',
  replyTo: 'reply-to',
  contentType: 'content-type',
} as const;

/** The body alone. Its fields are in `Busway-…` headers, percent-encoded so that none can pass for another. */
function bareReply({
  messages: [message],
  cursor,
  lost = [],
}: {
  messages: ReceivedMessage[];
  cursor?: string;
  lost?: string[];
}): Reply {
  const fields = Object.entries(IN_HEADERS).map(([field, name]) => [
    name,
    message?.[field as keyof typeof IN_HEADERS],
  ]);
  const headers = [...fields, ['cursor', cursor], ['lost', lost.length || undefined]].flatMap(
    ([name, value]) =>
      value === undefined
        ? []
        : [
            [
              `busway-${name}`,
              encodeURIComponent(typeof value === 'object' ? JSON.stringify(value) : value),
            ],
          ],
  );
  if (!message) return { answer: undefined, status: 204, headers: Object.fromEntries(headers) };
  return {
    answer: bytesOfBody(message),
    headers: { 'content-type': 'application/octet-stream', ...Object.fromEntries(headers) },
  };
}

/** Lets a route answer so, with these terms in place of the request's own. */
export const orBare = (terms: object): Pick<Route, 'bare' | 'bareType' | 'statuses'> => ({
  bareType: 'application/octet-stream',
  statuses: [200, 204],
  bare: {
    input: (_, query, body) => ({
      ...(query as object),
      ...(body as object),
      ...terms,
      messageHandle: false,
    }),
    reply: bareReply,
  },
});
