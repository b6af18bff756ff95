import { expect } from 'vitest';
import { decodeMessage, encodeHeaders, encodeMessage } from '../../client/index.ts';
import { keyForLink } from '../support/api.js';
import { comesToHold, eventually, refusal, test } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { startEndpoint } from '../support/endpoint.js';

const MIXED = { colour: 'red', 'app.x': 'y' };
const NOT_JMS = { 'app.x': 'y' };

const bytesOf = ({ bodyBase64 }) => Buffer.from(bodyBase64, 'base64');
const behindHeader = (bytes) => ({ format: 'MQHRF2', bodyBase64: bytes.toString('base64') });

/** Where a message has which of the test's properties. */
function form(message) {
  const names = (properties) =>
    Object.keys(MIXED)
      .filter((name) => name in properties)
      .join('+');
  const decoded = message.format && decodeMessage(bytesOf(message), message.format);
  expect(decoded ? String(decoded.body) : message.body).toBe('text');
  const places = [
    decoded && `RFH2 ${names(decoded.properties)}`,
    names(message.properties) && `HANDLE ${names(message.properties)}`,
  ];
  return places.filter(Boolean).join(', ') || 'BARE';
}

// For a message with a JMS property and another, and then for one with only the other.
const BARE = ['BARE', 'BARE'];
const HANDLE = ['HANDLE colour+app.x', 'HANDLE app.x'];
const RFH2 = ['RFH2 colour+app.x', 'RFH2 app.x'];
const TEST = ['RFH2 colour+app.x', 'BARE'];
const JMS_ONLY = ['RFH2 colour', 'BARE'];

const explicit = {
  inHandle: [400, HANDLE],
  forceRfh2: [RFH2, RFH2],
  none: [BARE, BARE],
  compatibility: [TEST, TEST],
};

/** By control and mode: without a handle, and with one. */
const decisions = {
  NONE: { asQueue: [BARE, HANDLE], ...explicit },
  ALL: { asQueue: [RFH2, HANDLE], ...explicit },
  COMPAT: { asQueue: [JMS_ONLY, HANDLE], ...explicit },
  MQ_COMPAT: { asQueue: [TEST, HANDLE], ...explicit },
  FORCE: { asQueue: [RFH2, RFH2], ...explicit },
  V6COMPAT: { asQueue: [TEST, HANDLE], ...explicit },
};

test.for(Object.entries(decisions))(
  'propertyControl %s, against every mode and handle',
  async ([propertyControl, modes], { bus }) => {
    const queue = await bus.queue({ propertyControl });
    await queue.send([MIXED, NOT_JMS].map((properties) => ({ body: 'text', properties })));
    const outcome = (promise) =>
      promise.then(
        (messages) => messages.map(form),
        ({ status }) => status,
      );
    for (const [propertyMode, outcomes] of Object.entries(modes)) {
      for (const [index, messageHandle] of [false, true].entries()) {
        const terms = { propertyMode, messageHandle, selector: "colour IS NULL OR colour = 'red'" };
        const browsed = await outcome(queue.browse(terms).then(({ messages }) => messages));
        const receiving = queue.receive({ ...terms, max: 2 });
        expect([terms, browsed, await outcome(receiving)]).toEqual([
          terms,
          outcomes[index],
          outcomes[index],
        ]);
        if (outcomes[index] !== 400) await queue.release(await receiving);
      }
    }
  },
);

test('the name that is opened decides, for a receive, a push and bare bytes alike', async ({
  backend,
  bus,
  onTestFinished,
}) => {
  const queue = await bus.queue({ propertyControl: 'NONE' });
  const alias = await bus.alias('modern', 'orders', { propertyControl: 'ALL' });
  await queue.send({ body: 'text', properties: MIXED, correlationId: 'line\r\nbreak' });
  const bare = (one, selector) =>
    fetch(`${backend.url}${one.path}/receive`, {
      method: 'POST',
      headers: { authorization: `Bearer ${backend.apiKey}`, accept: 'application/octet-stream' },
      body: JSON.stringify({ selector }),
    });
  expect((await bare(queue, "colour = 'blue'")).status).toBe(204);
  const plain = await bare(queue, "colour = 'red'");
  expect([await plain.text(), plain.headers.get('busway-correlation-id')]).toEqual([
    'text',
    'line%0D%0Abreak',
  ]);
  await queue.release({ receipt: plain.headers.get('busway-receipt') });
  const wrapped = await bare(alias);
  expect(wrapped.headers.get('busway-format')).toBe('MQHRF2');
  expect(decodeMessage(await wrapped.arrayBuffer().then(Buffer.from))).toMatchObject({
    properties: MIXED,
    correlationId: 'line\r\nbreak',
    persistent: true,
  });
  await alias.release({ receipt: wrapped.headers.get('busway-receipt') });
  const endpoint = await startEndpoint(onTestFinished);
  await bus.part('transports', 'hook', { type: 'http', address: endpoint.url });
  await queue.modify({ push: { transport: 'hook', messageHandle: false } });
  await eventually(() => expect(endpoint.data()).toEqual(['text']));
  expect(endpoint.requests[0].events[0].properties).toBeUndefined();
});

const handMade = Buffer.concat([
  encodeHeaders([
    {
      byteOrder: 'little',
      format: 'MQSTR',
      folders: [
        '<usr> <colour dt="string">red</colour> </usr>',
        '<route><hop>1</hop></route>',
        '<jms><Cid>4711</Cid><Pri>6</Pri></jms>',
      ],
    },
  ]),
  Buffer.from('text'),
]);

test("a sender's MQRFH2 feeds selectors, keeps its other folders, and comes back whole under V6COMPAT", async ({
  bus,
}) => {
  const queue = await bus.queue();
  const v6 = await bus.alias('v6', 'orders', { propertyControl: 'V6COMPAT' });
  await queue.send({ ...behindHeader(handMade), properties: NOT_JMS });
  const look = async (one, terms) =>
    (await one.browse({ selector: "colour = 'red' AND JMSCorrelationID = '4711'", ...terms }))
      .messages[0];
  const usual = await look(queue);
  expect(usual).toMatchObject({ properties: MIXED, priority: 6 });
  expect(decodeMessage(bytesOf(usual)).headers).toMatchObject([
    { folders: ['<route><hop>1</hop></route>'] },
  ]);
  for (const [terms, properties] of [
    [{ messageHandle: false }, {}],
    [{}, NOT_JMS],
    [{ propertyMode: 'none' }, {}],
  ]) {
    const verbatim = await look(v6, terms);
    expect([bytesOf(verbatim), verbatim.properties]).toEqual([handMade, properties]);
  }
  const forced = await look(v6, { propertyMode: 'forceRfh2' });
  expect([bytesOf(forced).subarray(-handMade.length), form(forced)]).toEqual([
    handMade,
    'RFH2 colour+app.x',
  ]);
});

test('a malformed header is refused with its offset, and nothing of its batch is stored', async ({
  bus,
}) => {
  const queue = await bus.queue();
  const error = await refusal(
    queue.send(['fine', behindHeader(encodeHeaders([{ folders: ['<usr><a>1</b></usr>'] }]))]),
  );
  expect(error).toMatchObject({
    status: 400,
    offset: 49,
    detail: expect.stringMatching(/^messages\[1\].*byte 49/),
  });
  expect(await queue.contents()).toEqual([]);
});

test('targetClient MQ, and a mediation, take properties away for good', async ({
  bus,
  connect,
}) => {
  await bus.part('mediations', 'mask', {
    handlers: [{ type: 'removeProperties', names: ['colour'] }],
  });
  const queue = await bus.queue({ propertyControl: 'V6COMPAT', mediation: 'mask' });
  const orders = connect().queue('orders');
  await Promise.all([
    orders.send({ body: 'text', properties: MIXED, correlationId: 'kept' }, { targetClient: 'MQ' }),
    orders.send(behindHeader(handMade), { targetClient: 'MQ' }),
    orders.send({ ...behindHeader(handMade), properties: NOT_JMS }),
  ]);
  await eventually(async () => expect((await queue.stats()).depth).toBe(3));
  const messages = (await queue.drain()).sort((a, b) => (a.id < b.id ? -1 : 1));
  expect([messages.map(form), messages[0].correlationId]).toEqual([
    ['BARE', 'BARE', 'RFH2 , HANDLE app.x'],
    'kept',
  ]);
});

test('publishProperties adds the topic as properties, in either header, or not at all', async ({
  bus,
}) => {
  const space = await bus.topicSpace({ topicSyntax: 'mq' });
  const target = await bus.queue({ propertyControl: 'ALL' });
  await space.send({ topic: 'a & b', body: 'text', properties: { colour: 'red' }, retain: true });
  await eventually(async () => expect((await space.stats()).depth).toBe(0));
  const levels = ['NONE', 'MSGPROP', 'RFH2', 'COMPAT'];
  const subscriptions = await Promise.all(
    levels.map((publishProperties) => space.subscribe(publishProperties, { publishProperties })),
  );
  await space.subscribe('administrative', { deliverTo: 'orders', publishProperties: 'NONE' });
  const [none, properties, rfh2, rfh1] = (
    await Promise.all(subscriptions.map((one) => one.receive({ waitMs: 25_000 })))
  ).flat();
  expect([none, rfh2, rfh1].map((one) => one.properties)).toEqual(Array(3).fill({ colour: 'red' }));
  expect(properties.properties).toEqual({
    colour: 'red',
    MQTopicString: 'a & b',
    MQIsRetained: true,
  });
  expect([none.body, rfh2.format, rfh1.format]).toEqual(['text', 'MQHRF2', 'MQHRF']);
  expect([rfh2, rfh1].map((one) => decodeMessage(bytesOf(one)).headers)).toMatchObject([
    [
      {
        format: 'MQSTR',
        folders: [
          '<psc><Command>Publish</Command><Topic>a &amp; b</Topic><PubOpt>IsRetainedPub</PubOpt></psc>',
        ],
      },
    ],
    [
      {
        format: 'MQSTR',
        pairs: [
          ['MQPSCommand', 'Publish'],
          ['MQPSTopic', 'a & b'],
          ['MQPSPubOpts', 'IsRetainedPub'],
        ],
      },
    ],
  ]);
  expect(await target.receive({ selector: 'MQTopicString IS NULL' })).toHaveLength(1);
  await space.send({ topic: 'plain', body: 'text' });
  const [plain] = await subscriptions[1].receive({
    selector: "MQTopicString = 'plain'",
    messageHandle: false,
    waitMs: 25_000,
  });
  expect(form(plain)).toBe('BARE');
});

test.for([
  ['NONE', BARE],
  ['ALL', HANDLE],
  [undefined, HANDLE],
  ['COMPAT', ['HANDLE colour', 'BARE']],
  ['MQ_COMPAT', ['HANDLE colour+app.x', 'BARE']],
])(
  'a link with propertyControl %s lets through what that says',
  async ([propertyControl, expected], { backend, bus, otherBus }) => {
    const far = await otherBus.queue();
    await bus.part('links', otherBus.name, {
      propertyControl,
      address: backend.url,
      apiKey: await keyForLink(backend, bus),
    });
    const foreign = await bus.queue({ type: 'foreign', targetBus: otherBus.name });
    await foreign.send([
      behindHeader(encodeMessage({ body: 'text', properties: MIXED })),
      { body: 'text', properties: NOT_JMS },
    ]);
    expect((await comesToHold(far, ['text', 'text'])).map(form)).toEqual(expected);
  },
);

test('the command line sends a header as a file has it, and receives one', async ({
  backend,
  bus,
}) => {
  await bus.queue({ propertyControl: 'V6COMPAT' });
  const env = { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey };
  const busway = (line, input) =>
    runBusway([...line.split(' '), '--bus', bus.name], { env, input });
  await busway('send orders --format MQHRF2', handMade);
  await busway('send orders text -p colour=red --target-client MQ');
  expect((await busway('receive orders --raw --no-handle')).bytes).toEqual(handMade);
  expect((await busway('receive orders --raw --property-mode forceRfh2')).stdout).toBe('text');
});

test("under V6COMPAT a subscription's header is not taken for the sender's", async ({ bus }) => {
  const space = await bus.topicSpace({ propertyControl: 'V6COMPAT' });
  const subscription = await space.subscribe('old', { publishProperties: 'RFH2' });
  await space.send({ topic: 'a', body: 'x', properties: { colour: 'red', 'mcd.Msd': 'jms_text' } });
  const [message] = await subscription.receive({ messageHandle: false, waitMs: 20_000 });
  expect(Buffer.from(message.bodyBase64, 'base64').toString()).toMatch(/<colour>red<.*<psc>/s);
});

test('what a header adds never takes an answer past its limit', async ({ bus }) => {
  const space = await bus.topicSpace({ topicSyntax: 'mq' });
  const subscription = await space.subscribe('old', { publishProperties: 'RFH2' });
  await space.send(Array(1000).fill({ topic: '&'.repeat(1000), body: 'x' }));
  const messages = await subscription.receive({ max: 1000, waitMs: 20_000 });
  expect([messages.length > 100, JSON.stringify(messages).length < 6e6]).toEqual([true, true]);

  const properties = Object.fromEntries(
    Array.from({ length: 250 }, (_, index) => [`a${' '.repeat(240)}${index}`, 1]),
  );
  expect(
    await refusal((await bus.queue()).send({ body: 'x'.repeat(4 * 2 ** 20), properties })),
  ).toMatchObject({ code: 'TooLarge' });
});
