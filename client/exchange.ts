import { request as http, type IncomingHttpHeaders } from 'node:http';
import { request as https } from 'node:https';

export interface HttpRequest {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

export interface HttpAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
}

/** API Gateway gives up after 30 seconds, so no answer can come later than this. */
const TIMEOUT_MS = 35_000;

/**
 * One request and its whole answer. It throws at once if the request cannot be sent, and rejects if no
 * answer comes. `fetch` costs more CPU, and is slow to load.
 */
export function exchange({ method, url, headers, body = '' }: HttpRequest): Promise<HttpAnswer> {
  const request = (url.protocol === 'https:' ? https : http)(url, { method, headers });
  const bytes = typeof body === 'string' ? Buffer.from(body) : body;
  request.setHeader('user-agent', 'busway');
  if (bytes.length > 0) request.setHeader('content-length', bytes.length);
  let timer: NodeJS.Timeout;
  return new Promise<HttpAnswer>((resolve, reject) => {
    timer = setTimeout(() => {
      reject(new Error('It timed out.'));
      request.destroy();
    }, TIMEOUT_MS);
    request.on('error', reject).on('response', (response) => {
      const { statusCode: status = 0, headers } = response;
      response
        .toArray()
        .then(
          (parts) => resolve({ status, headers, text: Buffer.concat(parts).toString() }),
          reject,
        );
    });
    request.end(bytes);
  }).finally(() => clearTimeout(timer));
}
