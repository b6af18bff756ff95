import { virtualClock } from '../../cli/cost/virtual-clock.ts';
import { httpHandler } from '../../functions/handlers/http.ts';
import { allRoutes } from '../../functions/routes/all.ts';
import { embeddedBroker } from '../../shared/adapters/embedded/broker.ts';
import { setUp } from '../../shared/admin/settings/setup.ts';
import { busApi, httpApi } from './api.js';
import { scratchFolder, TEST_KEY } from './embedded.js';

function callsInto(handler, authorizer, context) {
  return async (url, { method, headers, body }) => {
    const [path, rawQueryString = ''] = url.split('?');
    const event = {
      version: '2.0',
      rawQueryString,
      headers,
      body,
      isBase64Encoded: false,
      requestContext: { http: { method, path }, authorizer },
    };
    const response = await handler(event, { ...context });
    return new Response(response.body, { status: response.statusCode, headers: response.headers });
  };
}

/**
 * The embedded stores with no server, and a virtual clock. Each `handler()` is like one Lambda
 * instance: it has its own memory, and ports that a test may wrap or replace.
 */
export async function inProcess(onTestFinished) {
  const folder = scratchFolder();
  const clock = virtualClock();
  const base = {
    ...embeddedBroker(folder.path, clock, { async publish() {} }, ['127.0.0.1']),
    compresses: true,
    warn() {},
  };
  onTestFinished(async () => {
    await base.close();
    folder.remove();
  });
  await setUp(base, TEST_KEY);
  function handler(ports, { apiKey = TEST_KEY, authorizer, context } = {}) {
    const broker = { ...base, ...ports };
    const api = httpApi({
      url: '',
      apiKey,
      fetch: callsInto(httpHandler(broker, allRoutes), authorizer, context),
    });
    return { broker, api, ...busApi(api, 'default') };
  }
  return { base, clock, handler };
}

/** A port whose every call goes through `around(name, call, args)`. */
export function intercepted(port, around) {
  return new Proxy(port, {
    get:
      (_, name) =>
      (...args) =>
        around(name, () => port[name](...args), args),
  });
}

/** What the SDK and the DynamoDB adapter make of a write whose first reply is lost. `meanwhile` runs before the resend. */
export async function resent(call, write, meanwhile) {
  await call();
  await meanwhile?.();
  const second = await call();
  const ok = second.ok || (second.item?.s ?? 0) === (write.put ?? write.set)?.s;
  return { ...second, ok, mayBeStored: !ok };
}
