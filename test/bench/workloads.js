import { setTimeout } from 'node:timers/promises';
import { Busway, mediationHandler } from 'busway';
import { runBusway } from '../support/command.js';
import { startEndpoint } from '../support/endpoint.js';
import { openConnection } from './http.js';

import { CONSUMERS, endToEnd, order, times } from './load.js';

const overHttp =
  ({ producers, size, settings, consumers = CONSUMERS, request, fields = () => ({}) }) =>
  async ({ url, apiKey, queue }) => {
    await queue.create(settings);
    const path = `/v1/buses/default/destinations/${queue.name}`;
    const connections = await times(producers + consumers, () =>
      openConnection(url, `Bearer ${apiKey}`),
    );
    const idle = connections.slice(producers);
    async function produce(index) {
      const messages = Array.from({ length: size }, () => ({ body: order(), ...fields(index) }));
      return (await connections[index].post(`${path}/messages`, { messages })).messages.length;
    }
    async function consume(isDone, count) {
      const connection = idle.pop();
      for (let ack = []; !isDone(); ) {
        const { messages } = await connection.post(`${path}/receive`, {
          max: 500,
          waitMs: ack.length > 0 ? 0 : 100,
          ack,
          ...request,
        });
        count(ack.length);
        ack = messages.map(({ receipt }) => receipt);
      }
    }
    const rate = await endToEnd(producers, produce, consumers, consume);
    for (const { close } of connections) close();
    return rate;
  };

async function withClient({ queue }) {
  await queue.create();
  async function consume(isDone, count) {
    while (!isDone()) {
      const messages = await queue.receive({ max: 500, waitMs: 100 });
      await Promise.all(messages.map((message) => message.acknowledge()));
      count(messages.length);
    }
  }
  return endToEnd(1000, () => queue.send(order()).then(() => 1), CONSUMERS, consume);
}

async function perSecond(count, work) {
  const startedAt = performance.now();
  await work();
  return (1000 * count) / (performance.now() - startedAt);
}

async function onCommandLine({ url, apiKey, queue }) {
  await queue.create();
  const count = 100_000;
  const env = { BUSWAY_URL: url, BUSWAY_API_KEY: apiKey };
  const input = `${Array.from({ length: count }, order).join('\n')}\n`;
  return perSecond(count, async () => {
    await runBusway(['send', queue.name, '--lines'], { env, input });
    const { stdout } = await runBusway(['receive', queue.name, '--max', String(count)], { env });
    if (stdout !== input) throw new Error('What was received differs from what was sent.');
  });
}

const onBacklog =
  (count, work, settings) =>
  async ({ queue, busway }) => {
    await queue.create(settings);
    for (let sent = 0; sent < count; sent += 1000) {
      await queue.sendBatch(
        Array.from({ length: 1000 }, (_, index) => ({
          body: order(),
          properties: { n: sent + index },
        })),
      );
    }
    const prepared = await work(queue, count, busway);
    return perSecond(count, async () => {
      if ((await prepared()) !== count) throw new Error('Some messages were missed.');
    });
  };

const search = (queue, count) => async () =>
  (await queue.receive({ selector: `n = ${count - 1}` }))[0].properties.n + 1;

const browse = (queue) => async () => {
  let seen = 0;
  for await (const _ of queue.browse({ limit: 1000 })) seen++;
  return seen;
};

const dumpAndLoad = async (queue, _, busway) => {
  const copy = busway.queue(`${queue.name}.copy`);
  await copy.create();
  return async () => (await copy.load(queue.dump())).loaded;
};

const purge = (queue) => async () => (await queue.purge()).count;

async function redrive(queue, _, busway) {
  for (
    let batch = [null];
    batch.length > 0;
    await Promise.all(batch.map((message) => message.nack()))
  ) {
    batch = await queue.receive({ max: 1000 });
  }
  return async () => (await busway.queue('_SYSTEM.Exception.Destination.main').redrive()).count;
}

/** Copies a second, from the first publish until every subscription has acknowledged all. */
const fanOut =
  (subscribers, size, idle = 0) =>
  async ({ busway, queue }) => {
    const space = busway.topicSpace(queue.name);
    await space.create();
    await times(idle, (index) =>
      space.subscription(`idle${index}`).create({ topic: `other/${index}//.` }),
    );
    const subscriptions = await times(subscribers, async (index) => {
      await space.subscription(`s${index}`).create({ topic: 'orders/*', shared: true });
      return space.subscription(`s${index}`);
    });
    const count = 20_000;
    async function consume(subscription) {
      for (let seen = 0; seen < count; ) {
        const messages = await subscription.receive({ max: 1000, waitMs: 5000 });
        await Promise.all(messages.map((message) => message.acknowledge()));
        seen += messages.length;
      }
    }
    async function publish() {
      for (let sent = 0; sent < count; sent += size)
        await times(size, () => space.publish('orders/eu', order()));
    }
    return perSecond(count * subscribers, () =>
      Promise.all([publish(), ...subscriptions.map(consume)]),
    );
  };

async function pushed({ busway, queue }) {
  const count = 50_000;
  const cleanUps = [];
  const endpoint = await startEndpoint((cleanUp) => cleanUps.push(cleanUp));
  await busway.transport(queue.name).create({ type: 'http', address: endpoint.url });
  await queue.create({ push: { transport: queue.name, batchSize: 100, concurrency: 4 } });
  const rate = await perSecond(count, async () => {
    await times(count, () => queue.send(order()));
    while (endpoint.requests.reduce((sum, { events }) => sum + events.length, 0) < count)
      await setTimeout(5);
  });
  for (const cleanUp of cleanUps) cleanUp();
  return rate;
}

/** From the first send until all has been acknowledged at the end of the route that `build` makes. */
const routed =
  (build, count = 50_000) =>
  async (server) => {
    const { busway, queue } = server;
    const cleanUps = [];
    const end = (await build(server, (cleanUp) => cleanUps.push(cleanUp))) ?? queue;
    async function consume() {
      for (let seen = 0; seen < count; ) {
        const messages = await end.receive({ max: 1000, waitMs: 5000 });
        await Promise.all(messages.map((message) => message.acknowledge()));
        seen += messages.length;
      }
    }
    async function produce() {
      for (let sent = 0; sent < count; sent += 100)
        await busway.queue(queue.name).sendBatch(Array.from({ length: 100 }, order));
    }
    const rate = await perSecond(count, () => Promise.all([produce(), consume()]));
    for (const cleanUp of cleanUps) await cleanUp();
    return rate;
  };

async function behind({ busway, queue }) {
  const end = busway.queue(`${queue.name}.end`);
  await end.create();
  return end;
}

const linked =
  (isRemote) =>
  async ({ busway, queue: { name }, url, apiKey }, onEnd) => {
    await busway.bus(name).create();
    const far = new Busway({ url, apiKey, bus: name });
    onEnd(() => far.close());
    await far.queue(name).create();
    await busway.link(name).create(isRemote ? { address: url, apiKey } : {});
    await busway.foreignDestination(name).create({ targetBus: name });
    return far.queue(name);
  };

const routes = {
  'a plain queue': async ({ queue }) => void (await queue.create()),
  async 'an alias'(server) {
    await server.busway.alias(server.queue.name).create({ target: (await behind(server)).name });
  },
  async 'a path'(server) {
    const end = await behind(server);
    await server.queue.create({ defaultForwardRoutingPath: [end.name] });
    return end;
  },
  async 'a built-in mediation'({ busway, queue }) {
    await busway
      .mediation('stamp')
      .put({ handlers: [{ type: 'setProperties', properties: { seen: true } }] });
    await queue.create({ mediation: 'stamp' });
  },
  async 'an endpoint, 100 a call'({ busway, queue }, onEnd) {
    const handle = mediationHandler(() => {});
    const { url } = await startEndpoint(onEnd, async ([request]) => ({
      body: await handle(request),
    }));
    await busway.transport(queue.name).create({ type: 'http', address: url });
    await busway
      .mediation('call')
      .put({ handlers: [{ type: 'transport', transport: queue.name }], batchSize: 100 });
    await queue.create({ mediation: 'call' });
  },
  'a local link': linked(false),
  'a link over HTTP': linked(true),
};

const onPoints = (terms) => async (server) => {
  const engines = ['main', ...'bcdefgh'];
  for (const engine of engines) await server.busway.engine(engine).put();
  return overHttp({ ...terms, settings: { engines } })(server);
};

async function roundTrips({ queue }) {
  await queue.create();
  const stop = new AbortController();
  const serving = (async () => {
    for await (const request of queue.consume({ max: 16, signal: stop.signal }))
      void request.reply('done', { acknowledge: true });
  })();
  const rate = await perSecond(4000, () =>
    times(16, async () => {
      for (let count = 0; count < 250; count++) await queue.request(order());
    }),
  );
  stop.abort();
  await serving;
  return rate;
}

const strict = { maintainStrictMessageOrder: true };
const batched = { producers: 4, size: 100 };

export const workloads = {
  'HTTP, 4 producers, batches of 100': overHttp(batched),
  'HTTP, 16 producers, one message a request': overHttp({ producers: 16, size: 1 }),
  'Client, 1,000 concurrent single sends': withClient,
  'Command line, 100,000 lines in and out': onCommandLine,
  'Limits, batches of 100': overHttp({ ...batched, settings: { maxMessages: 1e7 } }),
  'Expiry, batches of 100': overHttp({ ...batched, settings: { expirationMs: 60_000 } }),
  'Selector, batches of 100': overHttp({
    ...batched,
    fields: () => ({ properties: { region: 'EU' } }),
    request: { selector: "region LIKE 'E%'" },
  }),
  'Strict order, batches of 100': overHttp({ ...batched, settings: strict, consumers: 1 }),
  'Strict order, one message a request': overHttp({
    producers: 16,
    size: 1,
    settings: strict,
    consumers: 1,
  }),
  'Strict order in 4 groups, batches of 100': overHttp({
    ...batched,
    settings: { ...strict, orderScope: 'group' },
    fields: (index) => ({ groupId: `g${index}` }),
  }),
  '8 points, batches of 100': onPoints(batched),
  '8 points, one message a request': onPoints({ producers: 16, size: 1 }),
  ...Object.fromEntries(
    Object.entries(routes).map(([name, build]) => [`Through ${name}`, routed(build)]),
  ),
  'Request and reply, 16 at once': roundTrips,
  'Fan-out to 1 subscription': fanOut(1, 100),
  'Fan-out to 1 subscription among 1,000': fanOut(1, 100, 999),
  'Fan-out to 20 subscriptions': fanOut(20, 100),
  'Push over HTTP, batches of 100': pushed,
  ...Object.fromEntries(
    Object.entries({
      Search: search,
      Browse: browse,
      Purge: purge,
      Redrive: redrive,
      'Dump and load': dumpAndLoad,
    }).flatMap(([name, work]) =>
      [20_000, 200_000].map((count) => [
        `${name}, ${count.toLocaleString('en')} waiting`,
        onBacklog(count, work, { maxFailedDeliveries: 1 }),
      ]),
    ),
  ),
};
