import { isUtf8 } from 'node:buffer';
import { setMaxListeners } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { type HttpEvent, requestTooLarge } from '../../functions/http/request.ts';
import type { HttpResponse } from '../../functions/http/response.ts';
import { BrokerError } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import { type Connection, checkConnected, outOfTime } from '../../shared/ports/connection.ts';
import { Budget, Share, SMALL_BYTES } from '../budget.ts';

/** The budgets of one server, in MiB for bodies of up to 1 MiB and for larger ones. */
export const newBudgets = () => ({
  /** Bodies on their way in, which take as long as their senders do. */
  arriving: new Budget(32, 64),
  /** Bodies being worked on, which take several times their size. */
  working: new Budget(8, 12),
  answers: new Budget(24, 32),
});

/** A transfer ends after this many checks without a byte, or after one with few bytes while others wait for its memory. */
const IDLE_CHECKS = 6;
const LEAST_BYTES_A_CHECK = 64 * 1024;

const signals = new WeakMap<Socket, AbortSignal>();

/** One for each socket, since making one for each request would slow a small send. */
function signalOf(socket: Socket): AbortSignal {
  const known = signals.get(socket);
  if (known) return known;
  const controller = new AbortController();
  // Pipelined requests each listen.
  setMaxListeners(0, controller.signal, socket);
  socket.once('close', () => controller.abort());
  signals.set(socket, controller.signal);
  return controller.signal;
}

interface Transfer {
  share: Share;
  /** Since the last check. Undefined before the first, which may come at once. */
  bytes?: number;
  idleChecks: number;
  cut(): void;
}

const takesNoBody = () => new BrokerError('TooLarge', 'This route takes no body.');

/** One request's body and its answer, each moved within the server's budgets. */
export class HttpConnection implements Connection {
  readonly signal: AbortSignal;
  readonly event: HttpEvent;
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #arriving: Share;
  readonly #working: Share;
  readonly #answer: Share;
  #hasWaited = false;
  #transfer?: Transfer;
  #cancelUpload?: (error: BrokerError) => void;

  constructor(
    request: IncomingMessage,
    response: ServerResponse,
    event: HttpEvent,
    { arriving, working, answers }: ReturnType<typeof newBudgets>,
  ) {
    this.signal = signalOf(request.socket);
    this.event = event;
    this.#request = request;
    this.#response = response;
    this.#arriving = new Share(arriving, this.signal);
    this.#working = new Share(working, this.signal);
    this.#answer = new Share(answers, this.signal);
  }

  async readBody(isExpected: boolean): Promise<void> {
    const { headers } = this.#request;
    const [most, tooLarge] = isExpected
      ? [limits.encodedBytes, requestTooLarge]
      : [SMALL_BYTES, takesNoBody];
    const declared = headers['transfer-encoding'] ? most : Number(headers['content-length'] ?? 0);
    if (declared > most) throw tooLarge();
    if (declared === 0) return;
    if (this.#request.destroyed) throw outOfTime();
    if (headers.expect) this.#response.writeContinue();
    const parts = await this.#upload(declared, tooLarge);
    const room = this.#working.hold(parts.reduce((sum, { length }) => sum + length, 0));
    if (room !== undefined) await room.then(() => checkConnected(this));
    this.#arriving.release();
    const bytes = Buffer.concat(parts.splice(0));
    // As API Gateway does, so that the same bodies fit the same limit.
    const isBinary = headers['content-type'] === 'application/octet-stream' || !isUtf8(bytes);
    this.event.isBase64Encoded = isBinary;
    this.event.body = bytes.toString(isBinary ? 'base64' : 'utf8');
  }

  /** Memory is asked for once the first bytes have come, so a sender that stalls before that holds none. */
  #upload(most: number, tooLarge: () => BrokerError): Promise<Buffer[]> {
    const request = this.#request;
    const parts: Buffer[] = [];
    let length = 0;
    return new Promise((resolve, reject) => {
      const finish = (error?: BrokerError) => {
        this.#transfer = this.#cancelUpload = undefined;
        // After an error the rest is read and dropped: closing now could lose the answer to a reset.
        request.off('data', add).off('close', hangUp).off('end', finish).resume();
        if (error) reject(error);
        else resolve(parts);
      };
      const hangUp = () => finish(outOfTime());
      const watch = () =>
        this.#watch(this.#arriving, () => {
          this.#response.shouldKeepAlive = false;
          finish(new BrokerError('Unavailable', 'The body came too slowly. Try again.'));
        });
      const add = (part: Buffer) => {
        const wasSmall = length <= SMALL_BYTES;
        length += part.length;
        if (length > most) return finish(tooLarge());
        parts.push(part);
        this.#count(part.length);
        const room = wasSmall && length > SMALL_BYTES && this.#arriving.hold(most);
        if (!room) return;
        this.#transfer = undefined;
        request.pause();
        void room.then(() => {
          if (!this.#cancelUpload) return;
          watch();
          request.resume();
        });
      };
      this.#cancelUpload = finish;
      watch();
      request.on('data', add).on('close', hangUp).on('end', finish);
    });
  }

  cancelUpload(error: BrokerError): void {
    this.#cancelUpload?.(error);
  }

  releaseBody(): void {
    this.#hasWaited = true;
    this.#dropBody();
  }

  /** A read that has waited for messages might miss them if it were repeated. */
  get isRepeatable(): boolean {
    const { method, readableDidRead } = this.#request;
    return method === 'GET' && !this.#hasWaited && !readableDidRead && !this.signal.aborted;
  }

  reserveAnswer(bytes: number): Promise<void> | undefined {
    return this.#answer.hold(bytes);
  }

  /** Resolves when the system has all of the answer, or the caller has gone. */
  respond({ statusCode, headers, body, isBase64Encoded }: HttpResponse): Promise<void> {
    this.#dropBody();
    const response = this.#response;
    const bytes = Buffer.from(body, isBase64Encoded ? 'base64' : 'utf8');
    if (statusCode !== 204) headers['content-length'] = String(bytes.length);
    response.writeHead(statusCode, headers);
    this.#watch(this.#answer, () => this.#request.socket.destroy());
    return this.#write(bytes);
  }

  /** In pieces, since only a finished write shows progress. */
  #write(bytes: Buffer): Promise<void> {
    const { socket } = this.#request;
    return new Promise((resolve) => {
      const finish = () => {
        socket.off('close', finish);
        this.#answer.release();
        resolve();
      };
      const writeFrom = (start: number) => {
        const end = start + LEAST_BYTES_A_CHECK;
        if (end >= bytes.length) return void this.#response.end(bytes.subarray(start), finish);
        this.#response.write(bytes.subarray(start, end), (error) => {
          this.#count(LEAST_BYTES_A_CHECK);
          if (!error) writeFrom(end);
        });
      };
      if (socket.destroyed) return finish();
      socket.on('close', finish);
      writeFrom(0);
    });
  }

  /** Ends a transfer that has stalled. The server calls it at intervals. */
  checkProgress(): void {
    const transfer = this.#transfer;
    if (!transfer) return;
    const { bytes = Number.POSITIVE_INFINITY, share } = transfer;
    transfer.idleChecks = bytes === 0 ? transfer.idleChecks + 1 : 0;
    transfer.bytes = 0;
    if (transfer.idleChecks >= IDLE_CHECKS || (bytes < LEAST_BYTES_A_CHECK && share.isWanted))
      transfer.cut();
  }

  #dropBody(): void {
    this.event.body = undefined;
    this.#arriving.release();
    this.#working.release();
  }

  #watch(share: Share, cut: () => void): void {
    this.#transfer = { share, cut, idleChecks: 0 };
  }

  #count(bytes: number): void {
    if (this.#transfer?.bytes !== undefined) this.#transfer.bytes += bytes;
  }
}
