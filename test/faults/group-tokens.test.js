import { expect, test } from 'vitest';
import { metered } from '../../cli/cost/meter.ts';
import { bodies, numbered } from '../support/api.js';
import { inProcess, intercepted } from '../support/in-process.js';

const byGroup = { maintainStrictMessageOrder: true, orderScope: 'group' };
const busy = numbered(500).map((body) => ({ body, groupId: 'busy' }));

test('a group whose token was lost is served, although another always has a token', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const queue = await handler().queue(byGroup);
  await queue.send(busy);
  await handler({ groupTokens: intercepted(base.groupTokens, async () => {}) })
    .at('orders')
    .send({ body: 'forgotten', groupId: 'quiet' });
  const seen = [];
  for (let second = 0; second < 15; second++, clock.advance(1000))
    seen.push(...(await queue.receive({ autoAck: true })));
  expect(bodies(seen)).toContain('forgotten');
});

test('a group keeps its token when its head is purged', async ({ onTestFinished }) => {
  const queue = await (await inProcess(onTestFinished)).handler().queue(byGroup);
  await queue.send(busy);
  await queue.send(
    numbered(20).map((n) => ({
      body: 'quiet',
      groupId: `g${n % 10}`,
      properties: { head: n < 10 },
    })),
  );
  await queue.post('purge', { selector: 'head' });
  const seen = [];
  for (let count = 0; count < 25; count++) seen.push(...(await queue.receive({ autoAck: true })));
  expect(bodies(seen).filter((body) => body === 'quiet')).toHaveLength(10);
});

test('groups that are held cost an empty receive little', async ({ onTestFinished }) => {
  const { base, handler } = await inProcess(onTestFinished);
  const meter = metered(base.store);
  const queue = await handler({ store: meter }).queue({ ...byGroup, redeliveryDelayMs: 3_600_000 });
  for (const groupId of numbered(200)) {
    await queue.send({ body: '', groupId });
    await queue.nack(await queue.receive());
  }
  await queue.receive();
  meter.reading();
  expect(await queue.receive()).toEqual([]);
  expect(meter.reading().calls).toBeLessThan(40);
});

test('tokens do not pile up behind a selector', async ({ onTestFinished }) => {
  const { base, handler } = await inProcess(onTestFinished);
  const calls = { offer: 0, finish: 0 };
  const groupTokens = intercepted(base.groupTokens, (name, call) => {
    calls[name]++;
    return call();
  });
  const queue = await handler({ groupTokens }).queue(byGroup);
  await queue.send('never wanted');
  for (const groupId of [...numbered(50), ...Array(50)]) {
    await queue.send({ body: '', groupId, properties: { wanted: true } });
    expect(await queue.receive({ selector: 'wanted', autoAck: true })).toHaveLength(1);
  }
  expect(calls.offer - calls.finish).toBeLessThan(5);
});
