import { expect } from 'vitest';
import { numbered } from '../support/api.js';
import { refusal, test } from '../support/behaviour.js';

// Requests with so many values that they are read in pieces. Nothing of that may show.

const properties = Object.fromEntries(numbered(100).map((name) => [`p${name}`, Number(name)]));
const messages = (count, from) => numbered(count, from).map((body) => ({ body, properties }));
const nested = (depth, inner) => '['.repeat(depth) + inner + ']'.repeat(depth);

test('a dense send and a dense transaction keep every message, field and type', async ({ bus }) => {
  const [queue, other] = [await bus.queue(), await bus.queue({}, 'other')];
  const typed = JSON.stringify({ messages: messages(300) }).replaceAll('"p7":7', '"p7":7.0');
  await queue.post('messages', ` ${typed}\n`);
  const received = await queue.receive({ max: 300 });
  expect(received.map(({ body, properties }) => ({ body, properties }))).toEqual(
    numbered(300).map((body) => ({
      body,
      properties: { ...properties, p7: { type: 'double', value: 7 } },
    })),
  );

  await bus.transact({
    ack: [{ destination: 'orders', receipts: received.map(({ receipt }) => receipt) }],
    send: [
      { destination: 'orders', messages: messages(150), targetClient: 'MQ' },
      { destination: 'other', messages: messages(150, 150) },
    ],
  });
  expect(await queue.stats()).toMatchObject({ depth: 150, inFlight: 0 });
  expect((await queue.receive())[0].properties).toEqual({});
  expect(await other.drain()).toMatchObject(messages(150, 150));
});

test('a fault in a dense request is named with its place, and totals come before their parts', async ({
  bus,
}) => {
  const queue = await bus.queue();
  const faulty = messages(300).with(271, { body: '', properties: { a: null } });
  const sends = (count, messages) => Array(count).fill({ destination: 'orders', messages });
  const send = (body) => () => queue.post('messages', body);
  const transact = (send) => () => bus.transact({ send });
  const cases = [
    [send({ messages: faulty }), 400, 'messages[271].properties.a:'],
    [send({ messages: messages(300), producr: 'p' }), 400, 'Did you mean "producer"?'],
    [transact([...sends(2, messages(1)), ...sends(1, faulty)]), 400, 'send[2].messages[271].'],
    [transact(sends(100, Array(1000).fill({}))), 413, '100000 messages; the limit is 1000'],
    [transact(sends(1000, Array(1000).fill({}))), 413, 'more than 750000 values'],
    [send({ messages: Array(100_000).fill(0) }), 413, 'in one list or object'],
    [send({ messages: [{ body: Array(50).fill(Array(1000).fill(0)) }] }), 413, 'in one message'],
    [send(JSON.stringify({ messages: faulty }).slice(0, -1)), 400, 'not JSON after character'],
    [send(nested(100_000, '')), 400, 'nested more than'],
    [send(nested(20, JSON.stringify(faulty))), 400, 'nested more than'],
  ];
  for (const [call, status, cause] of cases)
    expect(await refusal(call())).toMatchObject({ status, detail: expect.stringContaining(cause) });
  expect(await queue.stats()).toMatchObject({ depth: 0 });
});

test('a list of large settings comes in pages that fit an answer, and leaves none out', async ({
  api,
  bus,
}) => {
  const names = numbered(40, 10);
  const contextProperties = { text: 'x'.repeat(65_000) };
  await Promise.all(names.map((name) => bus.queue({ contextProperties }, name)));
  const list = (query = '') => api.call('GET', `${bus.path}/destinations?limit=1000${query}`);
  const first = await list();
  const rest = await list(`&cursor=${first.cursor}`);
  expect(rest.cursor).toBeUndefined();
  const listed = [...first.destinations, ...rest.destinations].map(({ name }) => name);
  expect(listed.filter((name) => /^\d+$/.test(name))).toEqual(names);
});
