import { unescape as percentDecoded } from 'node:querystring';
import { nameToPath } from '../../shared/validation/path-names.ts';
import type { HttpEvent } from '../http/request.ts';

export const QUEUE_MANAGER = '/ibmmq/rest/{version}/messaging/qmgr/{bus}';

export const isMqRest = ({ requestContext }: HttpEvent) =>
  requestContext.http.path.startsWith('/ibmmq/');

/**
 * MQ's clients percent-encode a name, or leave the slashes in a topic, and API Gateway decodes both before routing.
 * This writes the names as every other route has them.
 */
export function normalisePath(event: HttpEvent): void {
  const { http } = event.requestContext;
  const [, start, bus = '', kind, name = '', end] =
    /^(.*?\/qmgr\/)(.+?)(\/queue\/|\/topic\/)(.+)(\/message(?:list)?)\/?$/s.exec(http.path) ?? [];
  if (!start) return;
  const [qmgr, object] = [bus, name].map((text) => percentDecoded(text).toWellFormed());
  if ([qmgr, object].some((text) => /^\.\.?$/.test(text ?? ''))) return;
  http.path = `${start}${nameToPath(qmgr ?? '')}${kind}${nameToPath(object ?? '')}${end}`;
  event.pathParameters = undefined;
}
