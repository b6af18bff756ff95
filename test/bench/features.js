import { setTimeout } from 'node:timers/promises';
import { encodeMessage, mediationHandler } from 'busway';
import { startEndpoint } from '../support/endpoint.js';
import { order, times } from './load.js';

// A feature prepares a server for `count` things, and returns the work to time, which resolves with how many it
// did. `via` is the interface. A feature that an interface does not have returns nothing.

const orders = { name: 'orders' };
const end = { name: 'end' };
const strict = { maintainStrictMessageOrder: true };
const EU = { properties: { region: 'EU' } };

/** Sends all, and then receives and acknowledges all, at each of the places that `build` returns. */
const through =
  (build, { sends = [{}], receive } = {}) =>
  async (server, via, count) => {
    const places = [(await build(server)) ?? orders].flat();
    const each = count / places.length;
    return async () => {
      for (const fields of sends) await via.send(orders, each / sends.length, fields);
      let seen = 0;
      for (const place of places) seen += await via.drain(place, each, receive);
      return seen;
    };
  };

const queue =
  (settings) =>
  async ({ busway }) =>
    void (await busway.queue('orders').create(settings));

async function onPoints(server) {
  const engines = ['main', ...'bcdefgh'];
  for (const engine of engines) await server.busway.engine(engine).put();
  await queue({ engines })(server);
}

async function alias({ busway }) {
  await busway.queue('end').create();
  await busway.alias('orders').create({ target: 'end' });
}

async function path({ busway }) {
  await busway.queue('end').create();
  await busway.queue('orders').create({ defaultForwardRoutingPath: ['end'] });
  return end;
}

async function transportTo({ busway, onEnd }, answer) {
  const endpoint = await startEndpoint(onEnd, answer);
  await busway.transport('endpoint').create({ type: 'http', address: endpoint.url });
  return endpoint;
}

const mediated = (handler) => async (server) => {
  const handle = mediationHandler(() => {});
  await transportTo(server, async ([request]) => ({ body: await handle(request) }));
  await server.busway.mediation('step').put({ handlers: [handler], batchSize: 100 });
  await queue({ mediation: 'step' })(server);
};

const linked =
  (isRemote) =>
  async ({ busway, connect, url, apiKey }) => {
    await busway.bus('far').create();
    await connect('far').queue('orders').create();
    await busway.link('far').create(isRemote ? { address: url, apiKey } : {});
    await busway.foreignDestination('orders').create({ targetBus: 'far' });
    return { ...orders, bus: 'far' };
  };

const fanOut = (subscribers, idle = 0) =>
  through(
    async ({ busway }) => {
      const space = busway.topicSpace('orders');
      await space.create();
      await times(idle, (index) =>
        space.subscription(`idle${index}`).create({ topic: `other/${index}//.` }),
      );
      return times(subscribers, async (index) => {
        await space.subscription(`s${index}`).create({ topic: 'orders/*', shared: true });
        return { ...orders, subscription: `s${index}` };
      });
    },
    { sends: [{ topic: 'orders/eu' }] },
  );

async function pushed(server, via, count) {
  const { requests } = await transportTo(server);
  await queue({ push: { transport: 'endpoint', batchSize: 100, concurrency: 4 } })(server);
  const arrived = () => requests.reduce((sum, { events }) => sum + events.length, 0);
  return async () => {
    await via.send(orders, count, {});
    while (arrived() < count) await setTimeout(5);
    return arrived();
  };
}

const withHeader = (body) => ({
  bodyBase64: encodeMessage({ body, ...EU }).toString('base64'),
  format: 'MQHRF2',
});

const only =
  (names, feature) =>
  (server, via, ...rest) =>
    names.includes(via.name) ? feature(server, via, ...rest) : undefined;

/** Sixteen callers at once, each doing one after another. */
const oneAtATime = (count, work) => async () => {
  const done = await times(16, async () => {
    let share = 0;
    while (share < count / 16) share += await work();
    return share;
  });
  return done.reduce((sum, share) => sum + share);
};

async function mqRest(server, _, count) {
  await queue()(server);
  const call = (method, query, body) =>
    fetch(`${server.url}/ibmmq/rest/v3/messaging/qmgr/default/queue/orders/message${query}`, {
      method,
      body,
      headers: {
        authorization: `Basic ${btoa(`app:${server.apiKey}`)}`,
        'ibm-mq-rest-csrf-token': 'x',
        'ibm-mq-md-persistence': 'persistent',
      },
    }).then((response) => response.text());
  return oneAtATime(count, async () => {
    const refusal = await call('POST', '', order());
    if (refusal) throw new Error(refusal);
    return Number((await call('DELETE', '?wait=5000')).length === 256);
  });
}

async function roundTrips(server, _, count) {
  await queue()(server);
  const service = server.busway.queue('orders');
  void (async () => {
    for await (const request of service.consume({ max: 16 }))
      void request.reply('done', { acknowledge: true });
  })();
  return oneAtATime(count, () => service.request(order()).then(() => 1));
}

const onBacklog = (prepare) => async (server, via, count) => {
  await queue({ maxFailedDeliveries: 1 })(server);
  await server.client.send(orders, count - 1, EU);
  await server.client.send(orders, 1, { properties: { region: 'US' } });
  return prepare(server, via, count);
};

async function failAll({ busway }, { name }) {
  for (
    let batch = [null];
    batch.length > 0;
    await Promise.all(batch.map((message) => message.nack()))
  )
    batch = await busway.queue(name).receive({ max: 1000 });
}

async function redrive(server, via) {
  await failAll(server, orders);
  return () => via.redrive({ name: '_SYSTEM.Exception.Destination.main' });
}

async function redriveOwn(server, via, count) {
  await server.busway.queue('end').create({ maxFailedDeliveries: 1 });
  await server.client.send(end, 3 * count, {});
  for (const place of [end, orders]) await failAll(server, place);
  return () => via.redriveOwn(orders);
}

const processed = (concurrency) => (server, _, count) => async () => {
  let seen = 0;
  const stop = new AbortController();
  const handler = () => ++seen === count && stop.abort();
  await server.busway.queue('orders').process(handler, { concurrency, signal: stop.signal });
  return seen;
};

async function dumpAndLoad({ busway }, via) {
  await busway.queue('end').create();
  return () => via.copy(orders, end);
}

async function list({ busway }, via, count) {
  const there = await via.list();
  for (let index = there; index < count; index++) await busway.queue(`q${index}`).create();
  return via.list;
}

/** Each is timed at its usual size, 10,000 unless given, and at ten times that. */
export const features = {
  'A plain queue': [through(queue())],
  'A selector': [through(queue(), { sends: [EU], receive: { selector: "region LIKE 'E%'" } })],
  'Strict order': [through(queue(strict))],
  'Strict order in 4 groups': [
    through(queue({ ...strict, orderScope: 'group' }), {
      sends: [...'abcd'].map((groupId) => ({ groupId })),
    }),
  ],
  Limits: [through(queue({ maxMessages: 1e7 }))],
  Expiry: [through(queue({ expirationMs: 600_000 }))],
  '8 points': [through(onPoints)],
  'An alias': [through(alias)],
  'A path': [through(path)],
  'A built-in mediation': [
    through(mediated({ type: 'setProperties', properties: { seen: true } })),
  ],
  "An endpoint's mediation": [through(mediated({ type: 'transport', transport: 'endpoint' }))],
  'A local link': [through(linked(false))],
  'A link over HTTP': [through(linked(true))],
  'Push over HTTP': [pushed],
  'Fan-out to 1 of 1,000 subscriptions': [fanOut(1, 999)],
  'Fan-out to 10, in copies': [fanOut(10)],
  'MQRFH2 read on sending': [
    only(['HTTP', 'client'], through(queue(), { sends: [{ wrap: withHeader }] })),
  ],
  'MQRFH2 made on receiving': [
    through(queue(), { sends: [EU], receive: { propertyMode: 'forceRfh2' } }),
  ],
  "MQ's REST API": [only(['HTTP'], mqRest), 800],
  'Request and reply': [only(['client'], roundTrips), 800],
  '`process`, one at a time': [only(['client'], onBacklog(processed(1))), 1000],
  '`process`, 100 at once': [only(['client'], onBacklog(processed(100)))],
  Search: [
    onBacklog(
      (_, via, count) => async () =>
        count * (await via.drain(orders, 1, { selector: "region = 'US'" })),
    ),
  ],
  Browse: [onBacklog((_, via) => () => via.browse(orders))],
  Purge: [onBacklog((_, via) => () => via.purge(orders))],
  Redrive: [onBacklog(redrive)],
  'Redrive of one queue in four': [onBacklog(redriveOwn)],
  'Dump and load': [onBacklog(dumpAndLoad)],
  'A list of destinations': [list, 1000],
};
