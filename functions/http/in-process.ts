import type { Administration } from '../../shared/api/definitions/administration.ts';
import type { Caller } from '../../shared/api/values/callers.ts';
import type { Broker } from '../../shared/broker.ts';
import { parse } from '../../shared/validation/parse.ts';
import type { Route } from './route.ts';

/** Calls routes as a caller who has been let in already. Their checks and their audit records are as ever. */
export const administrationOf =
  (broker: Broker, caller: Caller, routes: Route[]): Administration =>
  async ({ method, path, params = {}, query = {}, body }) => {
    const route = routes.find((one) => one.method === method && one.path === path) as Route;
    const checked = (schema: Route['body'], given: unknown) =>
      typeof schema === 'object' ? parse(schema, given, 'The request') : undefined;
    const request = {
      broker,
      caller,
      params,
      headers: {},
      query: checked(route.query, query),
      body: checked(route.body, body),
    };
    return (await route.handle(request)).answer as Record<string, unknown>;
  };
