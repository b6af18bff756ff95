import { isUtf8 } from 'node:buffer';
import { BrokerError, invalid, quoted } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import type { Steps } from '../../shared/ports/pace.ts';
import { fields, name, text } from '../../shared/validation/fields.ts';
import { parse } from '../../shared/validation/parse.ts';
import { nameFromPath } from '../../shared/validation/path-names.ts';
import { readJsonBody } from '../../shared/validation/request-body.ts';
import type { Request, Route } from './route.ts';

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

const TOPIC = text(limits.topicLength);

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
  return parse(parameter === 'topic' ? TOPIC : name, nameFromPath(decoded), parameter);
}

const NO_FIELDS = fields({});

function readQuery({ query = NO_FIELDS }: Route, { rawQueryString }: HttpEvent): unknown {
  if (!rawQueryString && query === NO_FIELDS) return {};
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
  return parse(query, Object.fromEntries(given), 'The query');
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

function* readBody(route: Route, event: HttpEvent): Steps<unknown> {
  if (!route.body && !event.body) return undefined;
  const { body = '', isBase64Encoded } = event;
  if (body.length > LONG_BODY) yield;
  if (!fitsLambda(body)) throw requestTooLarge();
  if (route.body === 'bytes')
    return isBase64Encoded ? Buffer.from(body, 'base64') : Buffer.from(readText(event));

  // Trimming also removes the byte-order mark that Windows tools put in a file.
  return yield* readJsonBody(route.body ?? NO_FIELDS, readText(event).trim() || '{}');
}

export function readParams({ pathParameters }: HttpEvent): Record<string, string> {
  const params: Record<string, string> = {};
  for (const [parameter, segment = ''] of Object.entries(pathParameters ?? {}))
    params[parameter] = readName(parameter, segment);
  return params;
}

export function* readInput(route: Route, event: HttpEvent): Steps<Pick<Request, 'query' | 'body'>> {
  return { query: readQuery(route, event), body: yield* readBody(route, event) };
}
