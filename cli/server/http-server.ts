import { isUtf8 } from 'node:buffer';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import type { HttpHandler } from '../../functions/http/handler.ts';
import { type HttpEvent, requestTooLarge } from '../../functions/http/request.ts';
import { type HttpResponse, problemResponse } from '../../functions/http/response.ts';
import { BrokerError } from '../../shared/errors.ts';
import { limits, SECOND_MS } from '../../shared/limits.ts';

const DRAIN_MS = 30 * SECOND_MS;

function toEvent(
  { method = '', url = '/', headers, socket }: IncomingMessage,
  bytes: Buffer,
): HttpEvent {
  const queryAt = url.indexOf('?');
  // As API Gateway does, so that the same bodies fit the same limit.
  const isBase64Encoded = headers['content-type'] === 'application/octet-stream' || !isUtf8(bytes);
  return {
    version: '2.0',
    rawQueryString: queryAt < 0 ? '' : url.slice(queryAt + 1),
    headers: headers as HttpEvent['headers'],
    requestContext: {
      http: {
        method,
        path: queryAt < 0 ? url : url.slice(0, queryAt),
        sourceIp: socket.remoteAddress,
      },
    },
    body: bytes.toString(isBase64Encoded ? 'base64' : 'utf8'),
    isBase64Encoded,
  };
}

function respond(
  response: ServerResponse,
  { statusCode, headers, body, isBase64Encoded }: HttpResponse,
): void {
  const bytes = Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8');
  if (statusCode !== 204) headers['content-length'] = String(bytes.length);
  response.writeHead(statusCode, headers).end(bytes);
}

/** Stands in for API Gateway: turns each request into its event, for the same handler. */
export class HttpServer {
  readonly socket: Server;
  readonly #handler: HttpHandler;
  #isOpen = false;
  #active = 0;

  constructor(handler: HttpHandler) {
    this.#handler = handler;
    // A selector at its limit, percent-encoded, must fit in a request line.
    const options = { maxHeaderSize: 128 * 1024, keepAliveTimeout: 65 * SECOND_MS };
    this.socket = createServer(options, (request, response) => this.#read(request, response));
  }

  open(): void {
    this.#isOpen = true;
  }

  /** Takes no more requests, and resolves when those under way are answered. */
  async drain(hurry: () => void): Promise<void> {
    this.#isOpen = false;
    this.socket.close();
    for (const deadline = Date.now() + DRAIN_MS; this.#active > 0 && Date.now() < deadline; ) {
      hurry();
      await setTimeout(10);
    }
    this.socket.closeAllConnections();
  }

  #read(request: IncomingMessage, response: ServerResponse): void {
    const { url = '' } = request;
    if (url.startsWith('/console')) {
      import('../console/files.ts')
        .then(({ serveFile }) => serveFile('/console/', url, response))
        .catch(() => response.destroy());
      return;
    }
    const parts: Buffer[] = [];
    let length = 0;
    request.on('data', (part: Buffer) => {
      length += part.length;
      if (length <= limits.encodedBytes) parts.push(part);
      // The rest is read and dropped: closing now could lose the answer to a reset.
      else if (!response.headersSent) respond(response, problemResponse(requestTooLarge()));
    });
    request.on('end', () => {
      if (!response.headersSent) void this.#serve(toEvent(request, Buffer.concat(parts)), response);
    });
  }

  async #serve(event: HttpEvent, response: ServerResponse): Promise<void> {
    if (!this.#isOpen) {
      const closed = new BrokerError(
        'Unavailable',
        'The broker is starting or stopping. Try again.',
      );
      return respond(response, problemResponse(closed));
    }
    this.#active++;
    // The work and its answer both count: either may outlast the other.
    const sent = new Promise((resolve) => response.once('close', resolve));
    const onHangUp = (callback: () => void) => void sent.then(callback);
    respond(response, await this.#handler(event, { onHangUp }));
    await sent;
    this.#active--;
  }
}
