import { STATUS_CODES } from 'node:http';
import { compact } from '../../shared/api/message/dump-forms.ts';
import type { ShownMessage } from '../../shared/api/schemas/messages.ts';
import { type BrokerError, statusOfCode } from '../../shared/errors.ts';
import { fitsLambda } from './request.ts';
import type { Reply } from './route.ts';

export interface HttpResponse {
  statusCode: number;
  headers: Record<string, string>;
  body: string;
  isBase64Encoded?: boolean;
}

const usualHeaders = () => ({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });

export function toResponse(
  { answer, status: given, headers }: Reply,
  usualStatus = 200,
): HttpResponse {
  const status = given ?? usualStatus;
  if (answer === undefined || answer instanceof Buffer) {
    return {
      statusCode: status,
      headers: Object.assign(usualHeaders(), headers),
      body: answer?.toString('base64') ?? '',
      isBase64Encoded: true,
    };
  }
  let body = JSON.stringify(answer);
  const { messages } = answer as { messages?: ShownMessage[] };
  if (messages && !fitsLambda(body)) {
    body = JSON.stringify({ ...(answer as object), messages: messages.map(compact) });
  }
  return {
    statusCode: status,
    headers: Object.assign(usualHeaders(), { 'content-type': 'application/json' }, headers),
    body,
  };
}

/** An RFC 9457 problem document. */
export function problemResponse({ code, message, details }: BrokerError): HttpResponse {
  const status = statusOfCode[code];
  return toResponse({
    status,
    answer: {
      type: 'about:blank',
      title: STATUS_CODES[status],
      status,
      code,
      detail: message,
      ...details,
    },
    headers: {
      'content-type': 'application/problem+json',
      ...(status === 429 || status === 503 ? { 'retry-after': '1' } : {}),
      ...(status === 401 ? { 'www-authenticate': 'Bearer' } : {}),
    },
  });
}
