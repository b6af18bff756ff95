import { expect } from 'vitest';
import { comesToHold } from '../support/behaviour.js';
import { test as base } from '../support/users.js';

const test = base.extend({
  mq: ({ backend, bus }, use) =>
    use(
      async (
        method,
        path,
        { version = 3, key = backend.apiKey, manager = bus.name, body, ...given } = {},
      ) => {
        const headers = {
          authorization: key && `Basic ${Buffer.from(`app:${key}`).toString('base64')}`,
          'ibm-mq-rest-csrf-token': '',
          'content-type': body && 'text/plain;charset=utf-8',
          ...given,
        };
        const response = await fetch(
          `${backend.url}/ibmmq/rest/v${version}/messaging/qmgr/${manager}/${path}`,
          {
            method,
            body,
            headers: Object.entries(headers).filter(([, value]) => value != null),
          },
        );
        const fields = [...response.headers].filter(([name]) => name.startsWith('ibm-mq-'));
        const own = Object.fromEntries(
          fields.map(([name, value]) => [name.replace(/^ibm-mq-(md-)?/, ''), value]),
        );
        return { status: response.status, text: await response.text(), ...own };
      },
    ),
});

const MESSAGE = 'queue/orders/message';
const HEX = '414d5120514d4752202020202020202067d8bf5923582e02';

test.for([1, 2, 3])('v%d posts, lists, browses and gets', async (version, { bus, mq }) => {
  const queue = await bus.queue({ defaultPriority: 2 });
  const prefix = version === 3 ? 'ID:' : '';
  const descriptor = {
    'ibm-mq-md-correlationId': prefix + HEX,
    'ibm-mq-md-expiry': '600000',
    'ibm-mq-md-persistence': 'persistent',
    'ibm-mq-md-replyTo': 'REPLIES',
  };
  const first = await mq('POST', MESSAGE, { version, body: 'naïve\n' });
  const second = await mq('POST', MESSAGE, {
    version,
    body: '{"id": 1}',
    'content-type': 'application/json',
    ...descriptor,
  });
  expect(first).toEqual({
    status: 201,
    text: '',
    messageid: expect.stringMatching(new RegExp(`^${prefix}[0-9a-f]{48}$`)),
  });
  expect((await queue.browse()).messages).toMatchObject([
    { priority: version === 3 ? 2 : 4 },
    { replyTo: 'REPLIES' },
  ]);
  expect(JSON.parse((await mq('GET', `${MESSAGE}list`, { version })).text).messages).toEqual([
    { messageId: first.messageid, format: 'MQSTR' },
    { messageId: second.messageid, correlationId: prefix + HEX, format: 'MQSTR' },
  ]);
  expect(await mq('GET', `${MESSAGE}?messageId=${'0'.repeat(48)}`, { version })).toMatchObject({
    text: 'naïve\n',
    expiry: 'unlimited',
    persistence: 'nonPersistent',
  });
  const got = await mq('DELETE', `${MESSAGE}?correlationId=${prefix}${HEX}`, { version });
  expect(got).toMatchObject({
    status: 200,
    text: '{"id": 1}',
    messageid: second.messageid,
    persistence: 'persistent',
    replyto: `REPLIES@${bus.name}`,
  });
  expect(got.expiry > 500_000 && got.expiry <= 600_000).toBe(true);
  expect(await mq('DELETE', `${MESSAGE}?messageId=${second.messageid}`, { version })).toEqual({
    status: 204,
    text: '',
  });
  expect(await mq('DELETE', `${MESSAGE}?messageId=${first.messageid}`, { version })).toMatchObject({
    status: 200,
  });
  expect(await queue.contents()).toEqual([]);
});

test('user properties are typed, and stay text in their header', async ({ bus, mq }) => {
  const queue = await bus.queue();
  const usr = 'n;7;long,ok;true;boolean,q;3;integer,who;"Lee, \\"A\\"";string';
  await mq('POST', MESSAGE, {
    body: 'x',
    'ibm-mq-usr': usr,
    'ibm-mq-md-priority': '9',
    'ibm-mq-md-correlationId': 'order 4711',
  });
  await queue.send({
    body: 'y',
    properties: { odd: 'é;\r\nx: y', 'app.x': 1 },
    correlationId: 'a\r\nb',
  });
  const [stored] = (await queue.browse({ selector: 'n = 7 AND ok' })).messages;
  expect(stored.properties).toEqual({
    n: 7,
    ok: true,
    q: { type: 'int', value: 3 },
    who: 'Lee, "A"',
  });
  expect(await mq('DELETE', MESSAGE)).toMatchObject({
    usr,
    priority: '9',
    correlationid: 'order 4711',
  });
  expect(await mq('DELETE', MESSAGE)).toMatchObject({
    usr: 'odd;"\\u00e9\\u003b\\u000d\\u000ax: y";string',
    correlationid: `ID:${'610d0a62'.padEnd(48, '0')}`,
  });
});

test('a get waits, and an old client can answer a request', async ({ bus, mq, connect }) => {
  await bus.queue({ receiveExclusive: true });
  await bus.queue({}, 'replies');
  const getting = mq('DELETE', `${MESSAGE}?wait=120000`, { version: 2 });
  const reply = connect().queue('orders').request({ body: 'price?', replyTo: 'replies' });
  const { messageid, text } = await getting;
  await mq('POST', 'queue/replies/message', {
    version: 2,
    body: `re ${text}`,
    'ibm-mq-md-correlationId': messageid,
  });
  expect((await reply).body).toBe('re price?');
  expect(await mq('DELETE', `${MESSAGE}?wait=50`)).toMatchObject({ status: 204 });
});

test("a publication goes to the bus's topic space, and names may hold slashes", async ({
  api,
  bus,
  mq,
}) => {
  const subscription = await (await bus.topicSpace({ topicSyntax: 'mq' })).subscribe('all');
  const queue = await bus.queue({}, 'A/B.C');
  await api.call('PATCH', bus.path, { mqTopicSpace: 'events' });
  for (const topic of ['dev/a b', 'dev%2Fc'])
    await mq('POST', `topic/${topic}/message`, { body: topic });
  expect(await comesToHold(subscription, ['dev/a b', 'dev%2Fc'])).toMatchObject([
    { topic: 'dev/a b' },
    { topic: 'dev/c' },
  ]);
  await mq('POST', 'queue/A%2FB%2EC/message', { body: 'slashed' });
  expect([await queue.contents(), (await mq('GET', 'queue/A%2FB.C/message')).text]).toEqual([
    ['slashed'],
    'slashed',
  ]);
});

test("refusals have MQ's statuses and body, and take no message", async ({
  backend,
  bus,
  mq,
  user,
}) => {
  const [queue, reader] = await Promise.all([
    bus.queue({ maxMessages: 1 }),
    user([['browser']]),
    bus.queue({ sendAllowed: false, receiveAllowed: false }, 'closed'),
  ]);
  await queue.send({ bodyBase64: '/w==' });
  const post = (options, path = MESSAGE) => ['POST', path, { body: 'x', ...options }];
  const cases = [
    [post({ 'ibm-mq-rest-csrf-token': null }), 400, 'MQWB0100E', 0],
    [post({ 'ibm-mq-usr': 'n;seven;long' }), 400, 'MQWB0302E', 0],
    [post({ 'ibm-mq-md-expiry': 'soon' }), 400],
    [post({ key: null }), 401, 'MQWB0104E', 0],
    [post({ key: reader.key }), 403, 'MQWB0103E', 2035],
    [post({ manager: 'NO.SUCH.QM' }), 404, 'MQWB0009E', 2058],
    [post({}, 'queue/missing/message'), 404, undefined, 2085],
    [post({ version: 1 }, 'topic/a/message'), 404],
    [post({}, 'queue/closed/message'), 405, undefined, 2051],
    [['GET', 'queue/closed/message'], 405],
    [post({ 'content-type': 'image/png' }), 415],
    [post({}), 500, undefined, 2053],
    [['DELETE', MESSAGE], 501, 'MQWB0309E'],
  ];
  for (const [
    request,
    expected,
    msgId = expect.any(String),
    reasonCode = expect.any(Number),
  ] of cases) {
    const { status, text } = await mq(...request);
    expect([request, status, JSON.parse(text)]).toMatchObject([
      request,
      expected,
      { error: [{ type: 'rest', msgId, reasonCode }] },
    ]);
  }
  expect((await queue.browse()).messages).toMatchObject([{ state: 'waiting', deliveryCount: 1 }]);
  const authorization = `Basic ${btoa(`app:${backend.apiKey}`)}`;
  expect((await fetch(backend.url + queue.path, { headers: { authorization } })).status).toBe(401);
});

test('a post is refused if a get could not give it back', async ({ bus, mq }) => {
  const queue = await bus.queue();
  const post = async (usr) => (await mq('POST', MESSAGE, { body: 'x', 'ibm-mq-usr': usr })).status;
  const refused = ['app.x;1;long', `a;"${';'.repeat(1400)}";string`, `a;${' '.repeat(6000)}x`];
  expect(await Promise.all(refused.map(post))).toEqual([400, 400, 400]);
  await post('a; "1\\n2" ;string');
  expect((await queue.browse()).messages).toMatchObject([{ properties: { a: '1\n2' } }]);
});

test('a padded correlation id, and MQSTR as bytes, come back as MQ has them', async ({
  bus,
  mq,
}) => {
  const queue = await bus.queue();
  const padded = '414243'.padEnd(48, '0');
  await mq('POST', MESSAGE, { body: 'x', version: 2, 'ibm-mq-md-correlationId': padded });
  await queue.send({ format: 'MQSTR', bodyBase64: 'aGk=' });
  expect(await mq('DELETE', MESSAGE)).toMatchObject({ correlationid: `ID:${padded}` });
  expect(await mq('DELETE', MESSAGE)).toMatchObject({ text: 'hi' });
});
