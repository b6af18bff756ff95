import type * as z from 'zod/mini';
import type { AuditEntry } from '../../shared/access/audit-trail.ts';
import type { Caller } from '../../shared/api/values/callers.ts';
import { BUS, DESTINATION, SUBSCRIPTION } from '../../shared/api/values/paths.ts';
import type { Broker } from '../../shared/broker.ts';
import type { Access } from '../../shared/operations/authorize.ts';
import type { Connection } from '../../shared/ports/connection.ts';

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

type ParametersOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | ParametersOf<Rest>
  : never;

export interface Request<Path = string, Query = unknown, Body = unknown> {
  broker: Broker;
  caller: Caller;
  /** Names, with their escapes undone. */
  params: Record<ParametersOf<Path>, string>;
  query: Query;
  body: Body;
  /** By lower-case name. */
  headers: Record<string, string | undefined>;
  sourceIp?: string;
  /** Adds to the request's audit record, if it has one. */
  alsoAudit?(fields: Pick<AuditEntry, 'count' | 'criteria'>): void;
  connection?: Connection;
}

export interface Reply<Answer = unknown> {
  /** Bytes go out as they are, and nothing as no body at all. */
  answer: Answer | Buffer | undefined;
  status?: number;
  headers?: Record<string, string>;
}

/** One operation. Its schemas both validate requests and make the OpenAPI document. */
export interface Route<
  Path extends string = string,
  Query = unknown,
  Body = unknown,
  Answer = unknown,
> {
  method: Method;
  path: Path;
  operationId: string;
  summary: string;
  /** Checked before the request is read any further. */
  access: Access;
  /** Takes an API key even where callers use IAM or a token, as another broker's link or an MQ client must. */
  takesKeys?: true;
  /** For the audit trail: what it is about to change. */
  before?(request: Request<Path, Query, Body>): Promise<object | undefined>;
  /** It decides who may do what, or works an audit switch. So it is recorded even while the trail is off. */
  isAlwaysAudited?: true;
  query?: z.ZodMiniType<Query>;
  /** `bytes` takes any body, as a Buffer. */
  body?: z.ZodMiniType<Body> | 'bytes';
  headers?: ('Idempotency-Key' | 'If-Match' | 'If-None-Match' | 'ibm-mq-rest-csrf-token')[];
  /** The answer in JSON, if it has one. */
  answer?: z.ZodMiniType<Answer>;
  /** The media type in which it can answer with a message's own body. */
  bareType?: 'application/octet-stream' | 'text/plain';
  /** The path that API Gateway must match, where a name may hold slashes. */
  gatewayPath?: string;
  /** The statuses of success, the usual one first. Default 200. */
  statuses?: number[];
  handle(request: Request<Path, Query, Body>): Promise<Reply<NoInfer<Answer>>>;
}

export function route<Path extends string, Answer, Query = unknown, Body = Buffer>(
  definition: Route<Path, Query, Body, Answer>,
): Route {
  return definition as unknown as Route;
}

export { BUS, DESTINATION, SUBSCRIPTION };

/** Whatever a queue can do, a subscription can: the same route, whose parameters then name one. */
export function alsoOnSubscriptions(routes: Route[]): Route[] {
  return routes.flatMap((route) => [
    route,
    {
      ...route,
      path: route.path.replace(DESTINATION, SUBSCRIPTION),
      operationId: `${route.operationId}OnSubscription`,
    },
  ]);
}
