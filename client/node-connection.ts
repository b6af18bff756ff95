import type { ErrorCode } from '../shared/errors.ts';
import type { Call, Connection } from './admin/connection.ts';
import type { Problem } from './admin/error.ts';
import { BuswayError } from './admin/error.ts';
import { type CredentialOptions, type Signer, signerFor } from './credentials.ts';
import { exchange, type HttpAnswer } from './exchange.ts';
import { isInDoubt, isTransient } from './failures.ts';
import { pause } from './pause.ts';

export interface ConnectionOptions extends CredentialOptions {
  /** Default: `BUSWAY_URL`, or else the local server at its usual port. */
  url?: string;
  /** How long to keep trying while the broker cannot be reached, or is unavailable. Default 30 s. */
  retryMs?: number;
}

const DEFAULT_URL = 'http://127.0.0.1:7070';

const GATEWAY_CODES: Record<number, ErrorCode> = {
  401: 'Unauthenticated',
  403: 'Forbidden',
  413: 'TooLarge',
  414: 'TooLarge',
};

function problemIn({ status, headers, text }: HttpAnswer, url: URL): Problem {
  if (headers['content-type']?.includes('problem+json')) return JSON.parse(text);
  // The gateway in front of the broker has answered for it.
  const code = GATEWAY_CODES[status] ?? (status < 429 ? 'InvalidRequest' : 'Unavailable');
  const detail = `${url} answered ${status}: ${headers.location ? `see ${headers.location}` : text.slice(0, 200)}`;
  return { code, status: status === 500 ? 503 : status, detail };
}

/** Signs each request, sends it with `node:http`, and repeats it through an outage. */
export class NodeConnection implements Connection {
  readonly #url: string;
  readonly #sign: Signer;
  readonly #retryMs: number;

  constructor({ url, retryMs = 30_000, ...credentials }: ConnectionOptions) {
    this.#url = (url || process.env.BUSWAY_URL || DEFAULT_URL).replace(/\/+$/, '');
    if (/^[^/]*\/\/[^/]*@/.test(this.#url))
      throw new TypeError("The broker's URL cannot hold a user or a password. Pass apiKey.");
    if (!/^https?:\/\//i.test(this.#url) || !URL.canParse(this.#url)) {
      throw new TypeError(
        `The broker's URL must start with http:// or https://, but is "${this.#url}".`,
      );
    }
    this.#sign = signerFor(this.#url, credentials);
    this.#retryMs = retryMs;
  }

  /** Repeats a call that may yet succeed. Flow control is waited out for as long as it lasts. */
  async call<Answer>(call: Call): Promise<Answer> {
    let deadline = Date.now() + this.#retryMs;
    for (let attempt = 0, isRepeat = false; ; attempt++) {
      const outcome = await this.#attempt(call);
      if (!outcome.error) return outcome.answer as Answer;
      const { error, retryAfterMs } = outcome;
      error.isRepeat = isRepeat;
      isRepeat = isInDoubt(error);
      if (error.code === 'FlowControlled') deadline = Date.now() + this.#retryMs;
      else if (!isTransient(error) || Date.now() >= deadline) throw error;
      await pause(
        (retryAfterMs || Math.min(2000, 50 * 2 ** attempt)) * (1 + Math.random() / 2),
        call.signal,
      );
      if (call.signal?.aborted) throw error;
    }
  }

  async #attempt({ method, path, query = {}, body, headers = {} }: Call) {
    const defined = (values: object) =>
      Object.entries(values).flatMap(([name, value]): [string, string][] =>
        value === undefined ? [] : [[name, String(value)]],
      );
    // Not "+" for a space, which a signature and API Gateway may read differently.
    const search = String(new URLSearchParams(defined(query))).replaceAll('+', '%20');
    const isBytes = body instanceof Uint8Array;
    const contentType = body && (isBytes ? 'application/octet-stream' : 'application/json');
    const unsigned = {
      method,
      url: new URL(this.#url + path + (search && `?${search}`)),
      headers: Object.fromEntries(
        defined({ 'content-type': contentType, ...headers }).map(([name, value]) => [
          name,
          value.trim(),
        ]),
      ),
      body: isBytes || typeof body === 'string' ? body : body && JSON.stringify(body),
    };
    const answering = exchange({ ...unsigned, headers: await this.#sign(unsigned) });
    try {
      const answer = await answering;
      if (answer.status < 300) return { answer: JSON.parse(answer.text) as unknown };
      const retryAfterMs = Number(answer.headers['retry-after']) * 1000;
      return { error: new BuswayError(problemIn(answer, unsigned.url)), retryAfterMs };
    } catch (cause) {
      // A name with several addresses fails with a code, and no message.
      const { message, code } = cause as NodeJS.ErrnoException;
      const detail = `No answer from the broker at ${this.#url}: ${message || code}`;
      return { error: new BuswayError({ code: 'Unreachable', status: 0, detail }, { cause }) };
    }
  }
}
