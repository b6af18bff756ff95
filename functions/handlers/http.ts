import middy from '@middy/core';
import httpRouter from '@middy/http-router';
import type { Caller } from '../../shared/api/values/callers.ts';
import type { Broker } from '../../shared/broker.ts';
import { BrokerError, quoted } from '../../shared/errors.ts';
import { identify } from '../../shared/operations/identify.ts';
import { invoke } from '../../shared/operations/invoke.ts';
import { sleep } from '../../shared/ports/clock.ts';
import { type Connection, outOfTime } from '../../shared/ports/connection.ts';
import { paced } from '../../shared/ports/pace.ts';
import { wantsBare } from '../http/bare.ts';
import { type HttpEvent, readInput, readParams } from '../http/request.ts';
import { type HttpResponse, problemResponse, toResponse } from '../http/response.ts';
import type { Route } from '../http/route.ts';
import { mqErrorResponse } from '../mq-rest/errors.ts';
import { isMqRest, normalisePath } from '../mq-rest/paths.ts';
import { credentialsIn } from './credentials.ts';

/** Lambda's context, or the embedded server's. */
interface HttpContext {
  connection?: Connection;
  /** Adds the body to the event. A server calls for it only once the caller has been let in. */
  readBody?(isExpected: boolean): Promise<void>;
  caller?: Caller;
}

/** How long before Lambda's timeout a request is told to stop, and how long it then has to give back what it took. */
const STOP_EARLY_MS = 2000;
const WIND_DOWN_MS = 1500;

export type HttpHandler = (event: HttpEvent, context: HttpContext) => Promise<HttpResponse>;

interface Exchange {
  event: HttpEvent;
  context: HttpContext;
  error?: unknown;
  response?: HttpResponse;
}

/** Runs before routing, so that no route, present or future, is open unless it says so. */
function requireCaller(broker: Broker, routes: Route[]) {
  const [open, keyed] = [
    routes.filter(({ access }) => access === 'anyone'),
    routes.filter(({ takesKeys }) => takesKeys),
  ];
  return {
    async before({ event, context }: Exchange): Promise<void> {
      if (isMqRest(event)) normalisePath(event, broker.distributed);
      const { http } = event.requestContext;
      const isAsked = (route: Route) => route.method === http.method && fits(route, http.path);
      if (open.some(isAsked)) return;
      const takesKeys = broker.authentication.method !== 'apiKey' && keyed.some(isAsked);
      context.caller = await identify(
        broker,
        credentialsIn(event, broker.authentication, takesKeys),
      );
    },
  };
}

function fits(route: Route, path: string): boolean {
  const [template, segments] = [route.path.split('/'), path.replace(/\/$/, '').split('/')];
  return (
    template.length === segments.length &&
    template.every((part, i) => part[0] === '{' || part === segments[i])
  );
}

function answerWithProblem(broker: Broker) {
  return {
    onError(exchange: Exchange): void {
      const { error } = exchange;
      const isKnown = error instanceof BrokerError;
      if (!isKnown || error.cause) broker.warn('A request failed', error);
      exchange.response = (isMqRest(exchange.event) ? mqErrorResponse : problemResponse)(
        isKnown
          ? error
          : new BrokerError('InternalError', "The request failed. The broker's log says why."),
      );
    },
  };
}

function notFound(routes: Route[], { method, path }: { method: string; path: string }): never {
  const methods = routes.filter((route) => fits(route, path)).map((route) => route.method);
  const remedy =
    methods.length > 0
      ? `That path takes ${methods.join(', ')}.`
      : 'GET /v1/openapi.json lists the routes. In a name, write "/" as "~2F".';
  throw new BrokerError('RouteNotFound', `There is no route ${method} ${quoted(path)}. ${remedy}`);
}

const serving =
  (broker: Broker, route: Route) =>
  async (event: HttpEvent, context: HttpContext, lambda: Connection) => {
    const { headers, requestContext } = event;
    const params = readParams(route, event);
    const request = { params: params.all, headers, clock: broker.clock };
    const translation = route.bare && wantsBare(headers) ? route.bare : route;
    const { checkMessage, reply } = translation;
    const { readBody } = context;
    const output = await invoke(broker, route.operation, {
      caller: context.caller as Caller,
      params: params.own,
      awaitUpload: readBody && (() => readBody(route.body !== undefined)),
      readInput: () => paced(broker, readInput(route, translation, request, event)),
      idempotencyKey: headers['idempotency-key'],
      traceContext: { traceparent: headers.traceparent, tracestate: headers.tracestate },
      preconditions: { ifMatch: headers['if-match'], ifNoneMatch: headers['if-none-match'] },
      connection: context.connection ?? lambda,
      checkMessage: checkMessage && ((message) => checkMessage(request, message)),
      sourceIp: requestContext.http.sourceIp,
      calledAs: { action: route.operationId, params: params.all },
    });
    return toResponse(reply ? reply(output, request) : { answer: output }, route.statuses?.[0]);
  };

/** Serves `routes`. `known` are all that the API has, for telling a caller what was meant. */
export function httpHandler(broker: Broker, routes: Route[], known = routes): HttpHandler {
  // Middy's types insist on the whole of Lambda's event and context; it reads no more than ours hold.
  const router = httpRouter({
    routes: routes.map((route) => ({
      method: route.method,
      path: route.path,
      handler: serving(broker, route) as never,
    })),
    notFoundResponse: (request) => notFound(known, request),
  });
  return middy({
    timeoutEarlyInMillis: STOP_EARLY_MS,
    // Lambda freezes a function that has answered. The handler's own answer wins, if it comes first.
    timeoutEarlyResponse: () =>
      sleep(broker.clock, WIND_DOWN_MS).then(() => problemResponse(outOfTime())),
  })
    .use([requireCaller(broker, routes), answerWithProblem(broker)] as middy.MiddlewareObj[])
    .handler(router as never) as unknown as HttpHandler;
}
