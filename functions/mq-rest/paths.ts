import { unescape as percentDecoded } from 'node:querystring';
import { nameToPath } from '../../shared/validation/path-names.ts';
import type { HttpEvent } from '../http/request.ts';

export const QUEUE_MANAGER = '/ibmmq/rest/{version}/messaging/qmgr/{bus}';

/** The lookahead keeps the search linear: it runs before the caller is known. */
const PATH =
  /^(?=.*\/message(?:list)?\/?$)(\/ibmmq\/rest\/[^/]+\/messaging\/qmgr\/)(.+?)(\/queue\/|\/topic\/)(.+)(\/message(?:list)?)\/?$/s;

export const isMqPath = (path: string) => path.startsWith('/ibmmq/');

export const isMqRest = ({ requestContext }: HttpEvent) => isMqPath(requestContext.http.path);

/**
 * MQ's clients percent-encode a name, or leave the slashes in a topic, and API Gateway decodes both before routing.
 * This writes the names as every other route has them.
 */
export function normalisePath(event: HttpEvent, isDecoded: boolean): void {
  const { http } = event.requestContext;
  const [, start, bus = '', kind, name = '', end] = PATH.exec(http.path) ?? [];
  if (!start) return;
  const [qmgr, object] = [bus, name].map((text) =>
    (isDecoded ? text : percentDecoded(text)).toWellFormed(),
  );
  if ([qmgr, object].some((text) => /^\.\.?$/.test(text ?? ''))) return;
  http.path = `${start}${nameToPath(qmgr ?? '')}${kind}${nameToPath(object ?? '')}${end}`;
  event.pathParameters = undefined;
}
