import { clockTime } from '../time.js';
import { HOOK, start } from './start.js';

// Turns the steps of a program into requests, and the answers into the terms that the model uses.

const NEAR = '/v1/buses/default';
const busOf = (name) => (name?.startsWith('far:') ? '/v1/buses/far' : NEAR);
const bare = (name) => name?.replace('far:', '');
const pathOf = (name) =>
  `${busOf(name)}/destinations/${bare(name).replace('/', '/subscriptions/')}`;
const named = (name) => (name === bare(name) ? name : { bus: 'far', destination: bare(name) });

function addressOf(name) {
  const [destination, subscription] = bare(name)?.split('/') ?? [];
  return { destination: destination || undefined, subscription };
}

function exceptionOf({ code, bus, destination, subscription, latest }, at) {
  const isFar = bus ? bus === 'far' : at !== bare(at);
  const origin = `${isFar ? 'far:' : ''}${destination}${subscription ? `/${subscription}` : ''}`;
  return { code, origin, latest: latest?.code };
}

function shown(message, at) {
  const { MQTopicString, MQIsRetained, ...properties } = message.properties;
  return {
    body: message.body,
    topic: message.topic,
    properties,
    priority: message.priority,
    deliveryCount: message.deliveryCount,
    expiresAt: clockTime(Date.parse(message.expiresAt)),
    exception: message.exception && exceptionOf(message.exception, at),
  };
}

const settingsFor = ({ exceptionDestination, defaultForwardRoutingPath, ...settings }) => ({
  ...settings,
  exceptionDestination: exceptionDestination && named(exceptionDestination),
  defaultForwardRoutingPath: defaultForwardRoutingPath?.map(named) ?? defaultForwardRoutingPath,
});

export async function drive(code) {
  const broker = await start(code);
  const { call, target } = broker;
  const [keys, receipts, cursors] = [{}, {}, {}];
  const as = (user) => ({ key: user && (keys[user] ?? 'bw_nobody') });
  const grantOf = ({ on, ...grant }) => ({ ...grant, ...addressOf(on) });
  const settle =
    (verb) =>
    (name, { body, as: user, ...fields }) =>
      call(
        'POST',
        `${pathOf(name)}/${verb}`,
        { receipts: [receipts[`${name} ${body}`] ?? 'none'], ...fields },
        as(user),
      );
  const bulk =
    (verb) =>
    async (name, { as: user, ...fields }) => {
      const answer = await call('POST', `${pathOf(name)}/${verb}`, fields, as(user));
      return { ...answer, outcome: { count: answer.count } };
    };
  const part = (kind) => (name, settings) => call('PUT', `${NEAR}/${kind}/${name}`, settings);

  async function addUser(name, groups) {
    const answer = await call('PUT', `/v1/users/${name}`, { groups });
    keys[name] = (await call('POST', `/v1/users/${name}/keys`, {})).key;
    return answer;
  }

  const steps = {
    create: (name, { as: user, ...settings }) =>
      call('PUT', pathOf(name), settingsFor(settings), {
        ...as(user),
        headers: { 'if-none-match': '*' },
      }),
    change: (name, settings) => call('PATCH', pathOf(name), settingsFor(settings)),
    delete: (name, { messages }) =>
      call('DELETE', `${pathOf(name)}${messages ? `?messages=${messages}` : ''}`),
    policy: part('policies'),
    bridge: part('bridges'),
    unbridge: (name) => call('DELETE', `${NEAR}/bridges/${name}`),
    mediation: part('mediations'),
    mediationPoint: (name, { verb, engine }) =>
      call('POST', `${pathOf(name)}/mediation-points/${engine}/${verb}`),
    async channel(name) {
      const answer = await part('channels')(name, { retentionMs: 7 * 86_400_000 });
      cursors[name] ??= (await call('GET', `${NEAR}/channels/${name}/messages`)).cursor;
      return answer;
    },
    transport: (name) => part('transports')(name, { type: 'http', address: HOOK }),
    async link(name, { isRemote, ...settings }) {
      if (isRemote && !keys.link) await addUser('link', ['_SYSTEM.Administrators']);
      const remote = isRemote && { address: 'http://127.0.0.1', apiKey: keys.link };
      return part('links')(name, { ...settings, ...remote });
    },
    engine: (name, { verb }) => {
      const path = `${NEAR}/engines/${name}`;
      if (verb === 'remove') return call('DELETE', `${path}?messages=move`);
      return verb === 'add' ? call('PUT', path, {}) : call('POST', `${path}/${verb}`);
    },
    async user(name) {
      const answer = await addUser(name);
      for (const bus of [NEAR, busOf('far:')])
        await call('POST', `${bus}/grants`, { user: name, role: 'connector' });
      return answer;
    },
    deleteUser: (name) => call('DELETE', `/v1/users/${name}`),
    grant: (user, grant) => call('POST', `${busOf(grant.on)}/grants`, { user, ...grantOf(grant) }),
    async revoke(user, grant) {
      const path = `${busOf(grant.on)}/grants`;
      const wanted = { user, topic: undefined, ...grantOf(grant) };
      const { id = 'none' } =
        (await call('GET', path)).grants.find((one) =>
          Object.entries(wanted).every(([field, value]) => one[field] === value),
        ) ?? {};
      return call('DELETE', `${path}/${id}`);
    },
    send(name, { messages, path, key, as: user }) {
      const forwardRoutingPath = path?.map(named);
      const body = { messages: messages.map((one) => ({ ...one, forwardRoutingPath })) };
      const headers = key && { 'idempotency-key': key };
      return call('POST', `${pathOf(name)}/messages`, body, { ...as(user), headers });
    },
    sendUnswept: (...all) => steps.send(...all),
    forward: (name, { body, to, messages }) =>
      call('POST', `${NEAR}/transactions`, {
        ack: [{ ...addressOf(name), receipts: [receipts[`${name} ${body}`] ?? 'none'] }],
        send: [{ destination: to, messages }],
      }),
    async receive(name, { as: user, ...fields }) {
      const answer = await call('POST', `${pathOf(name)}/receive`, fields, as(user));
      for (const { body, receipt } of answer.messages ?? []) receipts[`${name} ${body}`] = receipt;
      const messages = answer.messages?.map((one) => shown(one, name));
      return { ...answer, outcome: { messages, isolated: answer.isolated || undefined } };
    },
    ack: settle('ack'),
    nack: settle('nack'),
    release: settle('release'),
    purge: bulk('purge'),
    redrive: bulk('redrive'),
    purgeOwn: bulk('exceptions/purge'),
    redriveOwn: bulk('exceptions/redrive'),
    browse: (name, { as: user }) => bodiesAt(`${pathOf(name)}/messages`, user),
    browseOwn: (name, { as: user }) => bodiesAt(`${pathOf(name)}/exceptions`, user),
    listen: (name, { as: user }) =>
      bodiesAt(`${NEAR}/channels/${name}/messages`, user, cursors[name]),
    wait: () => ({}),
    target: (mood) => Object.assign(target, { mood }) && {},
  };

  async function bodiesAt(path, user, cursor) {
    const query = new URLSearchParams({ limit: 1000, ...(cursor && { cursor }) });
    const answer = await call('GET', `${path}?${query}`, undefined, as(user));
    return { ...answer, outcome: { bodies: answer.messages?.map(({ body }) => body).sort() } };
  }

  await call('PUT', busOf('far:'), {});
  return {
    ...broker,
    async perform([verb, name, fields = {}]) {
      const { isRefused, code, detail, outcome = {} } = await steps[verb](name, fields);
      if (code === 'InternalError') broker.crashes.push(detail);
      return isRefused ? { outcome: { isRefused }, why: `${code}: ${detail}` } : { outcome };
    },
    async view(name) {
      if (name === 'target') {
        const ids = target.accepted.map(({ source, id }) => `${source} ${id}`);
        const repeats = target.accepted.filter((_, index) => ids.indexOf(ids[index]) < index);
        const bodies = (events) => events.map(({ data }) => data).sort();
        return { accepted: bodies(target.accepted), takenForRepeats: bodies(repeats) };
      }
      const stats = await call('GET', `${pathOf(name)}/stats`);
      if (stats.isRefused) return { isMissing: true };
      const { messages = [] } = stats.depth
        ? await call('GET', `${pathOf(name)}/messages?limit=1000`)
        : {};
      return {
        messages: messages.map((one) => ({
          ...shown(one, name),
          state: one.state,
          dueAt: clockTime(Date.parse(one.dueAt)),
        })),
        unmediated: stats.mediationPoints?.reduce((sum, { depth }) => sum + depth, 0) ?? 0,
        discarded: stats.discarded,
      };
    },
  };
}
