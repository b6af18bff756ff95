import { encodeMessage } from 'busway';

// The heaviest requests that the limits allow. Each prepares a server, and returns the work to measure.

const MIB = 1024 * 1024;
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const named = (count, value, prefix = '') =>
  Object.fromEntries(many(count, (index) => [`p${prefix}${index.toString(36)}`, value]));
/** As many clauses as a selector holds. */
const longest = (clause) => many(Math.floor(8192 / (clause.length + 4)), () => clause).join(' OR ');

const LARGE = 'x'.repeat(4 * MIB);
const batches = {
  'one 4 MiB body': () => [{ body: LARGE }],
  '1,000 bodies of 4 KiB': () => many(1000, () => ({ body: 'é'.repeat(2048) })),
  '256,000 properties': () => many(1000, () => ({ body: '', properties: named(256, 1) })),
  '256,000 properties, all named differently': () =>
    many(1000, (index) => ({ body: '', properties: named(256, 1, `${index}_`) })),
  '127,000 typed properties, all named differently': () =>
    many(1000, (index) => ({
      body: '',
      properties: named(127, { type: 'int', value: 1 }, `${index}_`),
    })),
  'MQRFH2 with 250,000 properties': () =>
    many(1000, () => ({
      format: 'MQHRF2',
      bodyBase64: encodeMessage({ body: '', properties: named(250, '') }).toString('base64'),
    })),
};
const longValues = many(64, () => ({ body: '', properties: { a: 'a'.repeat(65_000) } }));
const selectors = {
  'one long LIKE': `a LIKE '%${'a_'.repeat(4000)}b%'`,
  'many LIKEs of 33 characters': longest(`a LIKE'%${'a'.repeat(32)}b'`),
  'many short LIKEs': longest("a LIKE'%a_b%'"),
};

const post = (path, body, headers) => async (server) => {
  await server.queue({ import: ['in'] });
  return () => server.call('POST', path, typeof body === 'function' ? body() : body, headers);
};
const SEND = 'destinations/q/messages';
const event = (fields) => `{"specversion":"1.0","id":"1","source":"s","type":"t",${fields}}`;

const withBacklog = (messages, work) => async (server) => {
  await server.queue();
  await server.call('POST', SEND, { messages: messages() });
  return () => work(server);
};

const routedBy = (build, messages, arrivesAt) => async (server) => {
  await build(server);
  return async () => {
    const status = await server.call('POST', SEND, { messages: messages() });
    if (arrivesAt)
      await server.call('POST', `destinations/${arrivesAt}/receive`, { waitMs: 25_000 });
    return status;
  };
};

const bridges = (count, selector) => async (server) => {
  await server.queue();
  for (let index = 0; index < count; index++) {
    await server.call('PUT', `destinations/t${index}`, { type: 'queue' });
    await server.call('PUT', `bridges/b${index}`, { source: 'q', target: `t${index}`, selector });
  }
};

const subscriptions = (count, settings) => async (server) => {
  await server.queue({ type: 'topicSpace' });
  for (let index = 0; index < count; index++)
    await server.call('PUT', `destinations/q/subscriptions/s${index}`, settings);
  await server.call('PUT', 'destinations/q/subscriptions/z', {});
};

const mediation = (handler) => async (server) => {
  await server.call('PUT', 'mediations/m', { handlers: many(16, () => handler), batchSize: 100 });
  await server.queue({ mediation: 'm' });
};

const refused = {
  'a list of 1,900,000 objects': () => `{"messages":[${many(1_900_000, () => '{}')}]}`,
  '2,000,000 nested lists': () => '['.repeat(2_000_000) + ']'.repeat(2_000_000),
  '450,000 unknown fields': () => ({ messages: many(1000, (at) => named(450, 1, at)) }),
  '256,000 bad properties': () => ({
    messages: many(1000, () => ({ body: '', properties: named(256, null) })),
  }),
  '700,000 bad hops': () => ({
    messages: many(1000, () => ({ body: '', forwardRoutingPath: many(700, () => 1) })),
  }),
};

const each = (table, make) => Object.fromEntries(Object.entries(table).flatMap(make));

export const heavyRequests = {
  ...each(refused, ([name, body]) => [[`Refuse ${name}`, post(SEND, body)]]),
  'Refuse a transaction of 700,000 messages': post('transactions', () => ({
    send: many(700, () => ({ destination: 'q', messages: many(1000, () => ({})) })),
  })),
  'Refuse a transaction of 170,000 messages': post('transactions', () => ({
    send: many(170, () => ({ destination: 'q', messages: many(1000, () => ({ x: 1 })) })),
  })),
  ...each(batches, ([name, messages]) => [
    [`Send ${name}`, post(SEND, () => ({ messages: messages() }), { 'idempotency-key': 'k' })],
    [
      `Receive ${name}`,
      withBacklog(messages, ({ call }) => call('POST', 'destinations/q/receive', { max: 1000 })),
    ],
    [
      `Receive as MQRFH2 ${name}`,
      withBacklog(messages, ({ call }) =>
        call('POST', 'destinations/q/receive', { max: 1000, propertyMode: 'forceRfh2' }),
      ),
    ],
    [`Browse ${name}`, withBacklog(messages, ({ call }) => call('GET', `${SEND}?limit=1000`))],
  ]),
  'Send 256,000 whole doubles': post(SEND, () =>
    JSON.stringify({ messages: batches['256,000 properties']() }).replaceAll(':1', ':1.0'),
  ),
  'Send in a transaction 256,000 properties': post('transactions', () => ({
    send: [{ destination: 'q', messages: batches['256,000 properties, all named differently']() }],
  })),
  'Load 256,000 properties': post('destinations/q/load', () => ({
    messages: batches['256,000 properties, all named differently'](),
  })),
  'Import a CloudEvent of 2,000,000 numbers': post('transports/in/events', () =>
    event(`"data":[${many(2_000_000, () => 1)}]`),
  ),
  'Import 100 CloudEvents of 4,900 attributes': post(
    'transports/in/events',
    () => `[${many(100, (at) => event(JSON.stringify(named(4900, 1, at % 10)).slice(1, -1)))}]`,
  ),
  ...each(selectors, ([name, selector]) => [
    [
      `Select by ${name}`,
      withBacklog(
        () => longValues,
        ({ call }) => call('POST', 'destinations/q/receive', { selector }),
      ),
    ],
    [`Bridge by ${name}`, routedBy(bridges(1, selector), () => longValues)],
    [
      `Subscribe by ${name}`,
      routedBy(
        subscriptions(1, { selector, maxMessages: 5000 }),
        () => longValues,
        'q/subscriptions/z',
      ),
    ],
    [
      `Mediate by ${name}`,
      routedBy(
        mediation({ type: 'removeProperties', names: ['b'], when: selector }),
        () => longValues.slice(0, 4),
        'q',
      ),
    ],
    [
      `Diagnose by ${name}`,
      withBacklog(
        () => longValues,
        ({ call }) => call('GET', `destinations/q/diagnosis?${new URLSearchParams({ selector })}`),
      ),
    ],
  ]),
  'Select by many short LIKEs, beyond ASCII': withBacklog(
    () => many(8, () => ({ body: '', properties: { a: 'éñ'.repeat(16_000) } })),
    ({ call }) => call('POST', 'destinations/q/receive', { selector: longest("a LIKE'%éb'") }),
  ),
  'Select by 2,700 additions': withBacklog(batches['256,000 properties'], ({ call }) =>
    call('POST', 'destinations/q/receive', { selector: `${'p0+'.repeat(2700)}1=0` }),
  ),
  'Bridge 4 MiB to 40 queues': routedBy(bridges(40), batches['one 4 MiB body']),
  'Bridge 256,000 properties to 8 queues': routedBy(bridges(8), batches['256,000 properties']),
  'Bridge past 200 selectors': routedBy(bridges(200, 'p0 = 2'), batches['256,000 properties']),
  'Publish 1,000 past 1,000 selectors': routedBy(
    subscriptions(1000, { selector: 'p0 = 2', maxMessages: 5000 }),
    batches['256,000 properties'],
    'q/subscriptions/z',
  ),
  'Mediate 256,000 properties': routedBy(
    mediation({ type: 'setProperties', properties: { p0: 2 } }),
    batches['256,000 properties'],
    'q',
  ),
  'List 300 definitions of 64 KiB': async ({ call }) => {
    const contextProperties = named(256, 'x'.repeat(250));
    for (let index = 0; index < 300; index++)
      await call('PUT', `destinations/q${index}`, { type: 'queue', contextProperties });
    return async () => {
      await call('GET', 'destinations?limit=1000');
      return call('GET', 'definitions?limit=1000');
    };
  },
  'Publish to 1,000 subscriptions with long selectors': routedBy(
    subscriptions(1000, { selector: longest('a=1') }),
    () => [{ body: '' }],
    'q/subscriptions/z',
  ),
  'Publish on 1,000 topics to 2,000 subscriptions': routedBy(
    subscriptions(2000, { selector: 'a = 1', maxMessages: 5000 }),
    () => many(1000, (index) => ({ body: '', topic: `t/${index}` })),
    'q/subscriptions/z',
  ),
  'List and measure 5,000 queues': async ({ call }) => {
    for (let index = 0; index < 5000; index++)
      await call('PUT', `destinations/q${index}`, { type: 'queue' });
    return async () => {
      await call('GET', 'destinations?limit=1000');
      return call('GET', '../../../metrics');
    };
  },
  'Get the OpenAPI document':
    ({ call }) =>
    () =>
      call('GET', '../../openapi.json'),
};
