import { allRoutes } from '../../functions/routes/all.ts';
import { nameToPath } from '../../shared/validation/path-names.ts';

const routes = allRoutes.map((route) => ({
  ...route,
  pattern: new RegExp(`^${route.path.replace(/\{\w+\}/g, '[^/]+')}(\\?|$)`),
}));

/** Plain HTTP. A refusal is thrown with its problem's fields; a success must fit its published schema. */
export function httpApi({ url, apiKey, fetch = globalThis.fetch }) {
  async function exchange(method, path, body, headers) {
    const isJson = body !== undefined && typeof body !== 'string' && !(body instanceof Uint8Array);
    const response = await fetch(url + path, {
      method,
      headers: {
        authorization: `Bearer ${apiKey}`,
        ...(isJson && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: isJson ? JSON.stringify(body) : body,
    });
    const answer = await response.json();
    if (!response.ok)
      throw Object.assign(new Error(answer.detail), answer, { headers: response.headers });
    const route = routes.find((one) => one.method === method && one.pattern.test(path));
    route.answer.parse(answer);
    if (!(route.statuses ?? [200]).includes(response.status))
      throw new Error(`Unlisted status ${response.status}`);
    return { status: response.status, headers: response.headers, answer };
  }
  return { exchange, call: async (...args) => (await exchange(...args)).answer };
}

export const SYSTEM = '_SYSTEM.Exception.Destination.main';

export const bodies = (messages) => messages.map(({ body }) => body);
export const receipts = (messages) => messages.map(({ receipt }) => receipt);
export const numbered = (count, from = 0) =>
  Array.from({ length: count }, (_, index) => String(from + index));

function queueApi(api, collection, name) {
  const { call } = api;
  const path = `${collection}/${nameToPath(name)}`;
  const post = (verb, body, headers) => call('POST', `${path}/${verb}`, body, headers);
  const settle = (verb) => (messages, fields) =>
    post(verb, { receipts: receipts([messages].flat()), ...fields });
  const receive = async (request = {}) => (await post('receive', request)).messages;
  const toMessage = (message) => (typeof message === 'string' ? { body: message } : message);
  return {
    name,
    path,
    post,
    receive,
    show: () => call('GET', path),
    modify: (settings) => call('PATCH', path, settings),
    delete: (query = '') => call('DELETE', path + query),
    send: (messages, fields, headers) =>
      post('messages', { messages: [messages].flat().map(toMessage), ...fields }, headers),
    ack: settle('ack'),
    nack: settle('nack'),
    release: settle('release'),
    extend: settle('extend'),
    detach: (consumer) => call('DELETE', `${path}/consumers/${consumer}`),
    stats: () => call('GET', `${path}/stats`),
    points: async () => (await call('GET', `${path}/points`)).points,
    gate: (engine, sendAllowed, kind = 'points') =>
      call('PATCH', `${path}/${kind}/${engine}`, { sendAllowed }),
    async depths() {
      return Object.fromEntries(
        (await this.stats()).points.map((point) => [point.name, point.depth]),
      );
    },
    browse: (query) => call('GET', `${path}/messages?${new URLSearchParams(query)}`),
    subscription: (subscriptionName) => queueApi(api, `${path}/subscriptions`, subscriptionName),
    async subscribe(subscriptionName, settings = {}) {
      const subscription = this.subscription(subscriptionName);
      await call('PUT', subscription.path, settings);
      return subscription;
    },
    async contents() {
      return bodies((await this.browse({ limit: 1000 })).messages);
    },
    /** Receives and acknowledges until nothing is left. */
    async drain(request) {
      const all = [];
      for (let batch = []; ; all.push(...batch)) {
        batch = await receive({ max: 1000, ack: receipts(batch), ...request });
        if (batch.length === 0) return all;
      }
    },
  };
}

export function busApi(api, name) {
  const path = `/v1/buses/${name}`;
  const at = (queue) => queueApi(api, `${path}/destinations`, queue);
  return {
    name,
    path,
    at,
    system: at(SYSTEM),
    async queue(settings = {}, queueName = 'orders') {
      await api.call('PUT', at(queueName).path, { type: 'queue', ...settings });
      return at(queueName);
    },
    part: (kind, partName, settings) => api.call('PUT', `${path}/${kind}/${partName}`, settings),
    /** Adds engines, and returns the names of all. */
    async engines(...names) {
      for (const engine of names) await api.call('PUT', `${path}/engines/${engine}`, {});
      return ['main', ...names];
    },
    engine: (engine, verb) => api.call('POST', `${path}/engines/${engine}/${verb}`),
    alias(aliasName, target, settings) {
      return this.queue({ type: 'alias', target, ...settings }, aliasName);
    },
    topicSpace(settings, spaceName = 'events') {
      return this.queue({ type: 'topicSpace', ...settings }, spaceName);
    },
    policy: (pattern, settings) =>
      api.call('PUT', `${path}/policies/${nameToPath(pattern)}`, settings),
    transact: (body, headers) => api.call('POST', `${path}/transactions`, body, headers),
  };
}

/** A link stores its key, and the deployment's first key must be stored nowhere. */
export async function keyForLink(backend, { name }) {
  const { call } = httpApi(backend);
  await call('PUT', `/v1/users/${name}`, { groups: ['_SYSTEM.Administrators'] });
  return (await call('POST', `/v1/users/${name}/keys`, {})).key;
}
