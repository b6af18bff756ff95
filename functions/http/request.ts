import { isUtf8 } from 'node:buffer';
import { BrokerError, invalid, quoted } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import type { GivenInput } from '../../shared/operations/invoke.ts';
import { NO_INPUT } from '../../shared/operations/operation.ts';
import type { Steps } from '../../shared/ports/pace.ts';
import { name, text } from '../../shared/validation/fields.ts';
import { parse } from '../../shared/validation/parse.ts';
import { nameFromPath } from '../../shared/validation/path-names.ts';
import { readJsonBody } from '../../shared/validation/request-body.ts';
import type { Request, Route, Translation } from './route.ts';

/** What the handlers use of API Gateway's payload format 2.0. The embedded server supplies the same. */
export interface HttpEvent {
  version: string;
  rawQueryString: string;
  headers: Record<string, string | undefined>;
  requestContext: {
    http: { method: string; path: string; sourceIp?: string };
    /** API Gateway's own word on who is calling. The embedded server never has one. */
    authorizer?: {
      iam?: { userArn?: string };
      jwt?: { claims: Record<string, string | undefined> };
    };
  };
  pathParameters?: Record<string, string | undefined>;
  body?: string;
  isBase64Encoded: boolean;
}

/** The size of a body inside Lambda's event or response, which is itself JSON. */
export function fitsLambda(body: string): boolean {
  return (
    body.length * 6 < limits.encodedBytes ||
    Buffer.byteLength(JSON.stringify(body)) <= limits.encodedBytes
  );
}

export const requestTooLarge = () =>
  new BrokerError(
    'TooLarge',
    `The request is over the limit of ${limits.encodedBytes} bytes, as encoded for Lambda. Split ` +
      'the batch, or send one large body to messages/raw as application/octet-stream.',
  );

function readName(parameter: string, segment: string): string {
  const remedy = `${parameter}: In a path, write / ? # % ~ as ~2F ~3F ~23 ~25 ~7E.`;
  let decoded: string;
  try {
    // API Gateway has done this already; the embedded server has not. A name's own "%" is "~25".
    decoded = decodeURIComponent(segment);
  } catch {
    throw invalid(remedy);
  }
  if (/[/?#%]/.test(decoded)) throw invalid(remedy);
  return nameFromPath(decoded);
}

function readQuery({ rawQueryString }: HttpEvent): object {
  if (!rawQueryString) return {};
  try {
    decodeURIComponent(rawQueryString);
  } catch {
    throw invalid('The query is not percent-encoded UTF-8. Write "%" as "%25".');
  }
  const given = new Map<string, string>();
  for (const [key, value] of new URLSearchParams(rawQueryString)) {
    if (given.has(key)) throw invalid(`The query gives ${quoted(key)} twice.`);
    given.set(key, value);
  }
  return Object.fromEntries(given);
}

function readText({ body = '', isBase64Encoded, headers }: HttpEvent): string {
  const bytes = isBase64Encoded ? Buffer.from(body, 'base64') : undefined;
  // Given a text content type, API Gateway replaces bytes that are not UTF-8. The length shows it.
  const declared = headers['content-length'];
  const isAltered = () =>
    declared && body.includes('\uFFFD') && Number(declared) !== Buffer.byteLength(body);
  if (bytes ? !isUtf8(bytes) : isAltered()) {
    throw invalid(
      'The body is not UTF-8. Send other bytes as bodyBase64, or as application/octet-stream.',
    );
  }
  return bytes?.toString() ?? body;
}

const LONG_BODY = 64 * 1024;

function* readBody(route: Route, event: HttpEvent): Steps<string | Buffer> {
  const { body = '', isBase64Encoded } = event;
  if (body.length > LONG_BODY) yield;
  if (!fitsLambda(body)) throw requestTooLarge();
  if (route.body === 'bytes')
    return isBase64Encoded ? Buffer.from(body, 'base64') : Buffer.from(readText(event));
  // Trimming also removes the byte-order mark that Windows tools put in a file.
  return readText(event).trim() || '{}';
}

/** Turns a request into its operation's input, and refuses whatever else it has. */
export function* readInput(
  route: Route,
  translation: Translation,
  request: Request,
  event: HttpEvent,
): Steps<GivenInput> {
  const givenQuery = readQuery(event);
  const isQueryPassedOn = route.query && !translation.input;
  const query = isQueryPassedOn
    ? undefined
    : parse(route.query ?? NO_INPUT, givenQuery, 'The query');
  const givenBody = route.body || event.body ? yield* readBody(route, event) : undefined;
  let body: unknown = givenBody;
  if (typeof givenBody === 'string') {
    if (route.body && !translation.input) return { json: givenBody };
    body = yield* readJsonBody(typeof route.body === 'object' ? route.body : NO_INPUT, givenBody);
  }
  if (!translation.input) return { value: givenQuery, subject: 'The query' };
  const input = translation.input(request, query, body);
  return {
    value: Symbol.iterator in input ? yield* input as Steps<object> : input,
    subject: translation.subject,
  };
}

const TOPIC = text(limits.topicLength);

/** The names in the path, and those of them that the operation takes. It validates those itself. */
export function readParams({ operation }: Route, { pathParameters }: HttpEvent) {
  const [all, own]: [Record<string, string>, Record<string, string>] = [{}, {}];
  for (const [parameter, segment = ''] of Object.entries(pathParameters ?? {})) {
    const value = readName(parameter, segment);
    all[parameter] = value;
    if (parameter in operation.params.shape) own[parameter] = value;
    else parse(parameter === 'topic' ? TOPIC : name, value, parameter);
  }
  return { all, own };
}
