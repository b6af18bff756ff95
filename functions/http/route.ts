import type * as z from 'zod/mini';
import type { Caller } from '../../shared/access/callers.ts';
import type { Access } from '../../shared/access/door.ts';
import type { Broker } from '../../shared/broker.ts';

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
  onHangUp?: (callback: () => void) => void;
}

export interface Reply<Answer = unknown> {
  answer: Answer;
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
  /** Takes an API key even where callers use IAM or a token, as another broker's link must. */
  takesKeys?: true;
  /** For the audit trail: what it is about to change. */
  before?(request: Request<Path, Query, Body>): Promise<object | undefined>;
  /** It can switch the audit trail off or on, so it is recorded either way. */
  hasAuditSwitch?: true;
  query?: z.ZodMiniType<Query>;
  /** `bytes` takes any body, as a Buffer. */
  body?: z.ZodMiniType<Body> | 'bytes';
  headers?: ('Idempotency-Key' | 'If-Match' | 'If-None-Match')[];
  answer: z.ZodMiniType<Answer>;
  /** The statuses of success, the usual one first. Default 200. */
  statuses?: number[];
  handle(request: Request<Path, Query, Body>): Promise<Reply<NoInfer<Answer>>>;
}

export function route<Path extends string, Answer, Query = unknown, Body = Buffer>(
  definition: Route<Path, Query, Body, Answer>,
): Route {
  return definition as unknown as Route;
}

export const BUS = '/v1/buses/{bus}';
export const DESTINATION = `${BUS}/destinations/{destination}` as const;
export const SUBSCRIPTION = `${DESTINATION}/subscriptions/{subscription}` as const;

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
