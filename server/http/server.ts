import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import type { HttpHandler } from '../../functions/handlers/http.ts';
import type { HttpEvent } from '../../functions/http/request.ts';
import { type HttpResponse, problemResponse } from '../../functions/http/response.ts';
import { BrokerError } from '../../shared/errors.ts';
import { SECOND_MS } from '../../shared/limits.ts';
import { HttpConnection, newBudgets } from './connection.ts';

const DRAIN_MS = 30 * SECOND_MS;
const CHECK_EVERY_MS = 5 * SECOND_MS;

const closed = () =>
  new BrokerError('Unavailable', 'The broker is starting or stopping. Try again.');

function toEvent({ method = '', url = '/', headers, socket }: IncomingMessage): HttpEvent {
  const queryAt = url.indexOf('?');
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
    isBase64Encoded: false,
  };
}

/** Stands in for API Gateway: turns each request into its event, for the same handler. */
export class HttpServer {
  readonly socket: Server;
  readonly #handler: HttpHandler;
  readonly #budgets = newBudgets();
  readonly #active = new Set<HttpConnection>();
  #isOpen = false;

  constructor(handler: HttpHandler) {
    this.#handler = handler;
    // A selector at its limit, percent-encoded, must fit in a request line.
    const options = { maxHeaderSize: 128 * 1024, keepAliveTimeout: 65 * SECOND_MS };
    const accept = this.#accept.bind(this);
    // Otherwise Node would ask for the body before the key is checked.
    this.socket = createServer(options, accept).on('checkContinue', accept);
    const timer = setInterval(() => {
      for (const connection of this.#active) connection.checkProgress();
    }, CHECK_EVERY_MS).unref();
    this.socket.once('close', () => clearInterval(timer));
  }

  open(): void {
    this.#isOpen = true;
  }

  /** Takes no more requests, and resolves when those under way are answered. */
  async drain(hurry: () => void): Promise<void> {
    this.#isOpen = false;
    this.socket.close();
    for (const deadline = Date.now() + DRAIN_MS; this.#active.size > 0 && Date.now() < deadline; ) {
      for (const connection of this.#active) connection.cancelUpload(closed());
      hurry();
      await setTimeout(10);
    }
    this.socket.closeAllConnections();
  }

  #accept(request: IncomingMessage, response: ServerResponse): void {
    const { url = '' } = request;
    if (url.startsWith('/console')) {
      import('./console-files.ts')
        .then(({ serveFile }) => serveFile('/console/', url, response))
        .catch(() => response.destroy());
    } else void this.#serve(new HttpConnection(request, response, toEvent(request), this.#budgets));
  }

  async #serve(connection: HttpConnection): Promise<void> {
    this.#active.add(connection);
    await this.#answer(connection).then((answer) => connection.respond(answer));
    this.#active.delete(connection);
  }

  async #answer(connection: HttpConnection): Promise<HttpResponse> {
    if (!this.#isOpen) return problemResponse(closed());
    const { event } = connection;
    const readBody = (isExpected: boolean) => connection.readBody(isExpected);
    const answer = await this.#handler(event, { connection, readBody });
    // A page that there is no room for is dropped, and read again when there is.
    const room = connection.isRepeatable ? connection.reserveAnswer(answer.body.length) : undefined;
    return room?.then(() => this.#answer(connection)) ?? answer;
  }
}
