import type { Administration } from '../../shared/api/definitions/administration.ts';
import type { Caller } from '../../shared/api/values/callers.ts';
import type { Broker } from '../../shared/broker.ts';
import { invoke } from '../../shared/operations/invoke.ts';
import type { Route } from './route.ts';

/** Invokes the operations behind the routes that definitions call, with no HTTP between. */
export const administrationOf =
  (broker: Broker, caller: Caller, routes: Route[]): Administration =>
  async ({ method, path, params = {}, query, body }) => {
    const { operation, reply } = routes.find(
      (one) => one.method === method && one.path === path,
    ) as Route;
    const output = await invoke(broker, operation, { caller, params, input: body ?? query });
    const answer = reply
      ? reply(output, { params, headers: {}, clock: broker.clock }).answer
      : output;
    return answer as Record<string, unknown>;
  };
