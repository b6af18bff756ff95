import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Call, Connection } from '../../client/admin/connection.ts';
import { BuswayError } from '../../client/admin/error.ts';
import { PROTECTIONS, serveFile } from '../../server/http/console-files.ts';
import { BrokerError, statusOfCode } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';

/** Of one length, as a comparison in constant time needs. */
const hashed = (value = '') => hash('sha256', value, 'buffer');

function answer(response: ServerResponse, status: number, body: unknown): void {
  const type = status < 400 ? 'application/json' : 'application/problem+json';
  response.writeHead(status, { ...PROTECTIONS, 'content-type': type }).end(JSON.stringify(body));
}

function problemOf(error: unknown) {
  const detail = (error as Error).message;
  if (error instanceof BrokerError)
    return { status: statusOfCode[error.code], code: error.code, detail };
  if (error instanceof BuswayError)
    return { status: error.status || 502, code: error.code, detail, position: error.position };
  // Such as credentials that have run out.
  return { status: 502, code: 'Unavailable', detail };
}

/** A name that has been pointed at 127.0.0.1 shows in Host, and another page in Origin. */
function checkOwnPage({ headers: { host, origin }, socket }: IncomingMessage): void {
  const own = `127.0.0.1:${socket.localPort}`;
  if (host !== own || (origin !== undefined && origin !== `http://${own}`))
    throw new BrokerError('Forbidden', `Only the console at http://${own} may use this server.`);
}

async function callIn(request: IncomingMessage, url: URL): Promise<Call> {
  const { method, headers } = request;
  if (headers['transfer-encoding'] || Number(headers['content-length']) > limits.encodedBytes)
    throw new BrokerError('TooLarge', `Send a length, of at most ${limits.encodedBytes} bytes.`);
  return {
    method: method as Call['method'],
    path: url.pathname,
    query: Object.fromEntries(url.searchParams),
    body: (await text(request)) || undefined,
    headers: {
      'if-none-match': headers['if-none-match'],
      'idempotency-key': headers['idempotency-key'] as string | undefined,
    },
    // One attempt: the operator sees what went wrong, and decides.
    signal: AbortSignal.abort(),
  };
}

/** Serves the console on loopback, and makes its calls with the connection's credentials. */
export async function startProxy(connection: Connection, port: number) {
  // Other users of this machine can reach the port, but have not seen this.
  const token = randomBytes(32).toString('base64url');

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    checkOwnPage(request);
    const url = new URL(request.url ?? '/', 'http://127.0.0.1');
    if (!url.pathname.startsWith('/v1/')) return serveFile('/', url.pathname, response);
    if (!timingSafeEqual(hashed(request.headers.authorization), hashed(`Bearer ${token}`)))
      throw new BrokerError('Unauthenticated', 'Open the address that "busway console" printed.');
    answer(response, 200, await connection.call(await callIn(request, url)));
  }

  const server = createServer({ maxHeaderSize: 128 * 1024 }, (request, response) => {
    serve(request, response).catch((error) => {
      const problem = problemOf(error);
      answer(response, problem.status, problem);
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    // A browser sends no fragment to any server.
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#token=${token}`,
    close(): void {
      server.close();
      server.closeAllConnections();
    },
  };
}
