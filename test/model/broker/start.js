import { quickDice } from '../dice.js';

import { STEP_MS } from '../time.js';
import { memoryStore } from './memory-store.js';

const ADMIN_KEY = 'bw_a-key-for-tests-only';
export const HOOK = 'http://127.0.0.1/hook';

/** A new broker in this process. Nothing happens in its background until `rest` is called. */
export async function start(code) {
  const clock = code.virtualClock();
  const { random, below } = quickDice(1);
  const hex = () => (2 ** 32 + below(2 ** 32)).toString(16).slice(1);
  const randomUUID = () => `${hex()}-0000-4000-8000-${hex().slice(4)}${hex()}`;
  Object.assign(code.outside, { random, randomUUID, fetch: answerCall });
  const [woken, crashes] = [new Map(), []];
  const store = memoryStore(code);
  let isTicking = false;
  function scan(range) {
    if (isTicking) clock.advance(1);
    return store.scan(range);
  }
  const broker = {
    catalog: memoryStore(code),
    store: { ...store, scan },
    groupTokens: new code.MemoryGroupTokens(clock),
    events: { publish: async (event) => void woken.set(JSON.stringify(event), event) },
    outbound: code.webhooks(['127.0.0.1']),
    clock,
    authentication: { method: 'apiKey' },
    distributed: false,
    compresses: false,
    blobThresholdBytes: Number.POSITIVE_INFINITY,
    graceMs: 300_000,
    warn: (_, cause) => cause instanceof Error && !cause.code && crashes.push(cause.stack),
  };
  const handler = code.httpHandler(broker, code.allRoutes);
  const target = { mood: 'up', accepted: [] };

  function serve(method, url, body, headers) {
    const [path, rawQueryString = ''] = url.split('?');
    const requestContext = { http: { method, path } };
    return handler({ version: '2.0', rawQueryString, headers, body, requestContext }, {});
  }

  /** All that the broker can reach: the push target, and itself as the far end of a remote link. */
  async function answerCall(address, { method, headers, body }) {
    if (address !== HOOK) {
      const answer = await serve(method, new URL(address).pathname, body, headers);
      return new Response(answer.body, { status: answer.statusCode, headers: answer.headers });
    }
    if (target.mood === 'down') return new Response(null, { status: 503 });
    const events = [JSON.parse(body)].flat();
    const failed = events.filter((one) => target.mood === 'picky' && /red/.test(one.properties));
    target.accepted.push(...events.filter((one) => !failed.includes(one)));
    return Response.json({ batchItemFailures: failed.map(({ id }) => ({ itemIdentifier: id })) });
  }

  async function work(event) {
    // A push that fails is retried within the step, but one to a target that is down would never end.
    const deadline = clock.now() + (target.mood === 'picky' ? STEP_MS : 600);
    const hasTime = () => clock.now() < deadline;
    if (event.type === 'WorkDue') await code.sweep(broker, STEP_MS);
    else await code.drain(broker, code.allDrainers, event, hasTime);
  }

  await code.setUp(broker, ADMIN_KEY);
  return {
    target,
    crashes,
    moveTo: (time) => clock.advance(Math.max(0, time - clock.now())),
    now: clock.now,
    async call(method, url, body, { key = ADMIN_KEY, headers } = {}) {
      // A redrive tells by the time what has failed again since it began.
      isTicking = url.endsWith('/redrive');
      const { statusCode, body: text } = await serve(method, url, JSON.stringify(body), {
        authorization: `Bearer ${key}`,
        'content-type': 'application/json',
        ...headers,
      });
      isTicking = false;
      return { ...JSON.parse(text), isRefused: statusCode > 299 };
    },
    async rest() {
      await work({ type: 'WorkDue' });
      let left = 1000;
      for (const [name, event] of woken) {
        if (left-- === 0) return crashes.push('The background work never comes to rest.');
        woken.delete(name);
        await work(event);
      }
    },
  };
}
