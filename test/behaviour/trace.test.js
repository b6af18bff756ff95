import { expect } from 'vitest';
import { afterSweep, comesToHold, eventually, refusal } from '../support/behaviour.js';
import { startEndpoint } from '../support/endpoint.js';
import { noise } from '../support/random.js';
import { test } from '../support/users.js';

const trace = async (who, path, query) =>
  (await who.call('GET', `${path}/trace?${new URLSearchParams(query)}`)).records;
const steps = (records) =>
  records.map(({ event, destination, subscription }) => `${event} ${subscription ?? destination}`);

test('"where is order 4711?" is answered across destinations, as far as the reader may browse', async ({
  api,
  bus,
  user,
}) => {
  await bus.part('mediations', 'onward', { handlers: [{ type: 'reroute', to: ['events'] }] });
  const [queue, space, failed] = await Promise.all([
    bus.queue({ mediation: 'onward' }),
    bus.topicSpace(),
    bus.queue({}, 'failed'),
  ]);
  const shipping = await space.subscribe('shipping', {
    maxFailedDeliveries: 1,
    exceptionDestination: 'failed',
  });
  const clerk = await user([['sender'], ['browser', 'orders'], ['browser', 'failed']]);
  const order = { body: noise(9000).toString('hex'), correlationId: '4711', trace: 'on' };
  const { messages } = await clerk
    .at('orders')
    .send([order, { body: 'untraced', correlationId: '4712' }]);
  const [delivered] = await shipping.receive({ waitMs: 25_000 });
  await shipping.nack(delivered, { reason: 'out of stock' });
  await failed.ack(await failed.receive());
  const records = await eventually(async () => {
    const found = await trace(api, bus.path, { correlationId: '4711' });
    expect(found).toHaveLength(11);
    return found;
  });
  expect(steps(records)).toEqual([
    'sent orders',
    'mediated orders',
    'routed orders',
    'arrived events',
    'arrived shipping',
    'delivered shipping',
    'failed shipping',
    'moved shipping',
    'arrived failed',
    'delivered failed',
    'acknowledged failed',
  ]);
  expect([records[0], records[2], records[6]]).toMatchObject([
    { ...messages[0], user: clerk.user },
    { to: 'events' },
    { user: 'admin', detail: 'out of stock' },
  ]);
  expect(records.filter(({ body }) => body)).toEqual([]);
  expect(await trace(api, bus.path, messages[0])).toEqual(records);
  expect(await trace(api, bus.path, { correlationId: '4712' })).toEqual([]);
  const seen = await trace(clerk.api, bus.path, messages[0]);
  expect([[...new Set(seen.map(({ destination }) => destination))], seen[2].to]).toEqual([
    ['orders', 'failed'],
    undefined,
  ]);
  expect(await queue.contents()).toEqual([]);
});

test('a traced queue records all of its messages, with their bodies if asked', async ({
  api,
  backend,
  bus,
}) => {
  const queue = await bus.queue({ trace: 'body' });
  const { messages } = await queue.send([{ body: 'x'.repeat(9000), timeToLiveMs: 1 }, 'purged']);
  await backend.pass(1100);
  await afterSweep(backend, async () =>
    expect((await queue.stats()).discarded).toEqual({ expired: 1 }),
  );
  await queue.post('purge');
  await eventually(async () =>
    expect(await Promise.all(messages.map((one) => trace(api, bus.path, one)))).toMatchObject([
      [{ event: 'sent', body: 'x'.repeat(8192) }, { event: 'expired' }],
      [
        { event: 'sent', body: 'purged' },
        { event: 'discarded', detail: 'purged', user: 'admin' },
      ],
    ]),
  );
  expect((await refusal(trace(api, bus.path, {}))).detail).toContain('either');
});

test('traceparent passes from producer to consumer, and a retry may have another', async ({
  bus,
  onTestFinished,
}) => {
  const queue = await bus.queue();
  const [parent, retried, own] = ['1', '2', '3'].map(
    (digit) => `00-${'a'.repeat(32)}-${digit.repeat(16)}-01`,
  );
  const send = (traceparent) =>
    queue.send(
      ['from the header', { body: 'own', traceparent: own }],
      {},
      { traceparent, tracestate: 'bank=7', 'idempotency-key': 'k' },
    );
  expect(await send(parent)).toEqual(await send(retried));
  await queue.send('ignored', {}, { traceparent: 'nonsense' });
  const messages = await comesToHold(queue, ['from the header', 'own', 'ignored']);
  expect(messages.map(({ traceparent, tracestate }) => [traceparent, tracestate])).toEqual([
    [parent, 'bank=7'],
    [own, undefined],
    [undefined, undefined],
  ]);
  expect((await refusal(queue.send({ body: 'x', traceparent: 'nonsense' }))).detail).toContain(
    'W3C',
  );
  const endpoint = await startEndpoint(onTestFinished);
  await bus.part('transports', 'hook', { type: 'http', address: endpoint.url });
  await queue.modify({ push: { transport: 'hook' } });
  await eventually(() =>
    expect(endpoint.requests[0].events).toMatchObject([{ traceparent: parent }]),
  );
});
