import { order } from './load.js';

// The same work, as a user of each interface would do it. Each function resolves with how many it handled.

const BATCH = 1000;

async function inBatches(count, fields, send) {
  for (let sent = 0; sent < count; sent += BATCH)
    await send(Array.from({ length: Math.min(BATCH, count - sent) }, () => messageWith(fields)));
}

const messageWith = ({ wrap = (body) => ({ body }), ...fields }) => ({
  ...wrap(order()),
  ...fields,
});

async function lengthOf(items) {
  let count = 0;
  for await (const _ of items) count++;
  return count;
}

function http({ url, apiKey }) {
  async function call(path, body) {
    const response = await fetch(`${url}/v1/buses/${path}`, {
      headers: { authorization: `Bearer ${apiKey}` },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  const at = ({ bus = 'default', name, subscription }) =>
    `${bus}/destinations/${name}${subscription ? `/subscriptions/${subscription}` : ''}`;
  async function sum(ask, countIn) {
    let [total, cursor] = [0];
    do {
      const answer = await ask(cursor);
      [total, cursor] = [total + (await countIn(answer)), answer.cursor];
    } while (cursor);
    return total;
  }
  const pages = (path, countIn) =>
    sum(
      (cursor) =>
        call(`${path}?limit=${BATCH}${cursor ? `&cursor=${encodeURIComponent(cursor)}` : ''}`),
      countIn,
    );
  const bulk = (verb) => (place) =>
    sum(
      (cursor) => call(`${at(place)}/${verb}`, { cursor }),
      ({ count }) => count,
    );
  return {
    send: (place, count, fields) =>
      inBatches(count, fields, (messages) => call(`${at(place)}/messages`, { messages })),
    async drain(place, count, options) {
      let [seen, ack, cursor] = [0, []];
      while (seen < count) {
        const request = { max: BATCH, waitMs: 5000, ack, cursor, ...options };
        const answer = await call(`${at(place)}/receive`, request);
        [ack, cursor] = [answer.messages.map(({ receipt }) => receipt), answer.cursor];
        seen += ack.length;
      }
      await call(`${at(place)}/ack`, { receipts: ack });
      return seen;
    },
    browse: (place) => pages(`${at(place)}/messages`, ({ messages }) => messages.length),
    copy: (from, to) =>
      pages(`${at(from)}/dump`, async ({ messages }) =>
        messages.length > 0 ? (await call(`${at(to)}/load`, { messages })).loaded : 0,
      ),
    purge: bulk('purge'),
    redrive: bulk('redrive'),
    redriveOwn: bulk('exceptions/redrive'),
    list: () => pages('default/destinations', ({ destinations }) => destinations.length),
  };
}

function client({ busway, connect }) {
  function at({ bus, name, subscription }) {
    const home = bus ? connect(bus) : busway;
    return subscription ? home.topicSpace(name).subscription(subscription) : home.queue(name);
  }
  return {
    send: (place, count, fields) =>
      inBatches(count, fields, (messages) => at(place).sendBatch(messages)),
    async drain(place, count, options) {
      const source = at(place);
      let seen = 0;
      while (seen < count) {
        const messages = await source.receive({ max: BATCH, waitMs: 5000, ...options });
        await Promise.all(messages.map((message) => message.acknowledge()));
        seen += messages.length;
      }
      return seen;
    },
    browse: (place) => lengthOf(at(place).browse({ limit: BATCH })),
    copy: async (from, to) => (await at(to).load(at(from).dump())).loaded,
    purge: async (place) => (await at(place).purge()).count,
    redrive: async (place) => (await at(place).redrive()).count,
    redriveOwn: async (place) => (await at(place).exceptions.redrive()).count,
    list: () => lengthOf(busway.destinations()),
  };
}

function commandLine({ command }) {
  const flags = (options) =>
    Object.entries(options).flatMap(([name, value]) =>
      value === undefined
        ? []
        : [`--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`, value],
    );
  const at = ({ name, ...rest }) => [name, ...flags(rest)];
  const lines = async (...args) =>
    (await command([...args, '--json'])).stdout.split('\n').length - 1;
  const bulk =
    (...verb) =>
    async (place) =>
      (await command([...verb, ...at(place), '--json'])).json()[0].count;
  return {
    send(place, count, { properties = {}, ...fields }) {
      const typed = Object.entries(properties).flatMap((entry) => ['-p', entry.join('=')]);
      const input = Array.from({ length: count }, order).join('\n');
      return command(['send', ...at(place), '--lines', ...typed, ...flags(fields)], input);
    },
    async drain(place, count, options) {
      let seen = 0;
      while (seen < count)
        seen += await lines(
          'receive',
          '--auto-ack',
          ...at(place),
          ...flags({ max: count - seen, waitMs: 5000, ...options }),
        );
      return seen;
    },
    browse: (place) => lines('browse', ...at(place)),
    async copy(from, to) {
      await command(['dump', ...at(from), '--out', from.name]);
      return (await command(['load', ...at(to), from.name, '--json'])).json()[0].loaded;
    },
    purge: bulk('purge'),
    redrive: bulk('redrive'),
    redriveOwn: bulk('redrive', '--exceptions'),
    list: async () => (await command(['list', '--json'])).json()[0].destinations.length,
  };
}

export const interfaces = { HTTP: http, client, 'command line': commandLine };
