import { expect } from 'vitest';
import { comesToHold, test } from '../support/behaviour.js';
import { startEndpoint } from '../support/endpoint.js';

const WRITTEN = '{"premium": 1500.00, "thousands": 15e2, "count": 1500, "part": 0.50}';
const double = { type: 'double', value: 1500 };
const SHOWN = { premium: double, thousands: double, count: 1500, part: 0.5 };
const MESSAGE = `{"body": "a", "priority": 4.0, "properties": ${WRITTEN}}`;

const event = (properties) =>
  `{"specversion": "1.0", "id": "1", "source": "s", "type": "t", "data": "a", "datacontenttype": "text/plain", "properties": ${properties}}`;

async function importEvent({ api, bus, queue }, body, headers) {
  await bus.part('transports', 'in', { type: 'http' });
  await queue.modify({ import: ['in'] });
  await api.call('POST', `${bus.path}/transports/in/events`, body, headers);
}

const waysIn = {
  'a send': ({ queue }) => queue.post('messages', `{"messages": [${MESSAGE}]}`),
  'a raw send': ({ queue }) =>
    queue.post(`messages/raw?properties=${encodeURIComponent(WRITTEN)}`, 'a'),
  'a transaction': ({ bus }) =>
    bus.transact(`{"send": [{"destination": "orders", "messages": [${MESSAGE}]}]}`),
  'a load': ({ queue }) => queue.post('load', `{"messages": [${MESSAGE}]}`),
  'an event': (context) => importEvent(context, event(WRITTEN)),
  "an event's text attribute": (context) => importEvent(context, event(JSON.stringify(WRITTEN))),
  'an event in binary mode': (context) =>
    importEvent(context, 'a', {
      'content-type': 'text/plain',
      'ce-specversion': '1.0',
      'ce-id': '1',
      'ce-source': 's',
      'ce-type': 't',
      'ce-properties': WRITTEN,
    }),
  async "a mediation's settings"({ bus, queue }) {
    const handlers = `[{"type": "setProperties", "properties": ${WRITTEN}}]`;
    await bus.part('mediations', 'm', `{"handlers": ${handlers}}`);
    await queue.modify({ mediation: 'm' });
    await queue.send('a');
  },
  async "a mediation's answer"({ bus, queue, onTestFinished }) {
    const { url } = await startEndpoint(onTestFinished, ([{ messages }]) => ({
      body: Buffer.from(
        `{"results": [{"id": "${messages[0].message.id}", "message": ${MESSAGE}}]}`,
      ),
    }));
    await bus.part('transports', 'handler', { type: 'http', address: url });
    await bus.part('mediations', 'm', { handlers: [{ type: 'transport', transport: 'handler' }] });
    await queue.modify({ mediation: 'm' });
    await queue.send('a');
  },
};

for (const [way, enter] of Object.entries(waysIn)) {
  test(`a number with a fraction or an exponent is a double in ${way}`, async ({
    api,
    bus,
    onTestFinished,
  }) => {
    const queue = await bus.queue();
    await enter({ api, bus, queue, onTestFinished });
    await comesToHold(queue, ['a']);
    const selector = 'premium / 1000 = 1.5 AND thousands / 1000 = 1.5 AND count / 1000 = 1';
    expect(await queue.receive({ selector })).toMatchObject([{ properties: SHOWN }]);
  });
}

test('a whole double in the settings is shown as one', async ({ bus }) => {
  const queue = await bus.queue();
  await queue.modify(`{"contextProperties": ${WRITTEN}, "maxFailedDeliveries": 3.0}`);
  expect(await queue.show()).toMatchObject({ contextProperties: SHOWN, maxFailedDeliveries: 3 });
});

test('imported data keeps its numbers and its order', async ({ api, bus }) => {
  const queue = await bus.queue();
  const data = '{"2": 1.50, "1": 9007199254740993,\n "properties": {"a \\" é": 1.0}}';
  const body = `[{"specversion": "1.0", "id": "1", "source": "s", "type": "t", "data": ${data}}]`;
  await importEvent({ api, bus, queue }, body);
  expect(await queue.contents()).toEqual([
    '{"2":1.50,"1":9007199254740993,"properties":{"a \\" é":1.0}}',
  ]);
});
