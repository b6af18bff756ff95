import type * as z from 'zod/mini';
import type { ShownMessage } from '../../shared/api/schemas/messages.ts';
import { DESTINATION, SUBSCRIPTION } from '../../shared/api/values/paths.ts';
import type { Access } from '../../shared/operations/access.ts';
import { NO_INPUT, type Operation } from '../../shared/operations/operation.ts';
import type { Clock } from '../../shared/ports/clock.ts';
import type { Steps } from '../../shared/ports/pace.ts';

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

type ParametersOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | ParametersOf<Rest>
  : never;

/** All that a route sees. It has no broker, so it can only translate. */
export interface Request<Path = string> {
  /** Names, with their escapes undone. */
  params: Record<ParametersOf<Path>, string>;
  /** By lower-case name. */
  headers: Record<string, string | undefined>;
  clock: Clock;
}

export interface Reply {
  /** Bytes go out as they are, and nothing as no body at all. */
  answer: unknown;
  status?: number;
  headers?: Record<string, string>;
}

/** What a route needs where the query or the body is not its operation's input, or the output not its answer. */
export interface Translation<Path = string, Query = unknown, Body = unknown, Output = unknown> {
  /** Makes the input from a query and a body that have passed the route's own schemas. */
  input?(request: Request<Path>, query: Query, body: Body): object | Steps<object>;
  /** Names that input in an error. */
  subject?: string;
  checkMessage?(request: Request<Path>, message: ShownMessage): void;
  reply?(output: Output, request: Request<Path>): Reply;
}

interface Definition<Path extends string, Query, Body, Output>
  extends Translation<Path, Query, Body, Output> {
  operationId?: string;
  summary?: string;
  /** Takes an API key even where callers use IAM or a token, as another broker's link or an MQ client must. */
  takesKeys?: true;
  query?: z.ZodMiniType<Query>;
  /** `bytes` takes any body, as a Buffer. */
  body?: z.ZodMiniType<Body> | 'bytes';
  headers?: ('Idempotency-Key' | 'If-Match' | 'If-None-Match' | 'ibm-mq-rest-csrf-token')[];
  /** The answer in JSON, if it has one. */
  answer?: z.ZodMiniType;
  /** The media type in which it can answer with a message's own body. */
  bareType?: 'application/octet-stream' | 'text/plain';
  /** Takes the place of its own translation, for a caller that asks for such an answer. */
  bare?: Translation;
  /** The path that API Gateway must match, where a name may hold slashes. */
  gatewayPath?: string;
  /** The statuses of success, the usual one first. Default 200. */
  statuses?: number[];
}

/** An operation at a method and a path. The OpenAPI document and the construct's HTTP API are made from these. */
export interface Route extends Definition<string, unknown, unknown, unknown> {
  method: Method;
  path: string;
  operation: Operation;
  operationId: string;
  summary: string;
  access: Access;
}

/** Names in a path that only MQ's REST API has, and that its routes read themselves. */
const MQ_NAMES = ['version', 'topic'];

/** A name that the operation did not take would be ignored, and the request would act on what is above it. */
function checked(route: Route): Route {
  const { path, operation } = route;
  for (const [, name = ''] of path.matchAll(/\{(\w+)\}/g)) {
    if (
      !(name in operation.params.shape || (path.startsWith('/ibmmq/') && MQ_NAMES.includes(name)))
    )
      throw new Error(`The operation ${operation.name} does not take the ${name} in ${path}.`);
  }
  return route;
}

/** By default the input is the query of a `GET` or a `DELETE`, and otherwise the body. The output is the answer. */
export function route<Path extends string, Params, Input, Output, Query = unknown, Body = Buffer>(
  method: Method,
  path: Path,
  operation: Operation<Params, Input, Output>,
  definition: Definition<Path, Query, Body, NoInfer<Output>> = {},
): Route {
  const { name, summary, access, input, output } = operation;
  const isPassedOn = !definition.input && (input as z.ZodMiniType) !== NO_INPUT;
  const part = method === 'GET' || method === 'DELETE' ? 'query' : 'body';
  return checked({
    method,
    path,
    operation,
    operationId: name,
    summary,
    access,
    answer: output,
    ...(isPassedOn && { [part]: input }),
    ...definition,
  } as Route);
}

/** Whatever a queue can do, a subscription can: the same route, whose parameters then name one. */
export function alsoOnSubscriptions(routes: Route[]): Route[] {
  return routes.flatMap((route) => [
    route,
    checked({
      ...route,
      path: route.path.replace(DESTINATION, SUBSCRIPTION),
      operationId: `${route.operationId}OnSubscription`,
    }),
  ]);
}
