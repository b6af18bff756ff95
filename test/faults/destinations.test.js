import { expect, test } from 'vitest';
import { BrokerError } from '../../shared/errors.ts';
import { MINUTE_MS } from '../../shared/limits.ts';
import { sweep } from '../../shared/workers/sweep/sweep.ts';
import { refusal } from '../support/behaviour.js';
import { inProcess, intercepted } from '../support/in-process.js';

test('the sweep of an idle temporary queue spares a queue that has taken its name', async ({
  onTestFinished,
}) => {
  const { base, clock, handler } = await inProcess(onTestFinished);
  const bus = handler();
  const queue = await bus.queue({ temporary: true, consumerTimeoutMs: 1000 });
  clock.advance(2000);
  let isReplaced = false;
  const store = intercepted(base.store, async (name, call, [key]) => {
    if (!isReplaced && name === 'get' && key.sk.includes('presence')) {
      isReplaced = true;
      await queue.delete();
      await (await bus.queue()).send('payment');
    }
    return call();
  });
  expect(await sweep({ ...base, store }, MINUTE_MS)).toEqual({ failed: 0 });
  expect([isReplaced, await queue.contents()]).toEqual([true, ['payment']]);
});

test.for(['new', 'old'])(
  'an export of a topic space that is %s starts although its request has died',
  async (age, { onTestFinished }) => {
    const { base, clock, handler } = await inProcess(onTestFinished);
    const bus = handler();
    await bus.part('transports', 'hook', { type: 'http', address: 'http://127.0.0.1:1/' });
    if (age === 'old') await bus.topicSpace();
    const groupTokens = intercepted(base.groupTokens, () =>
      Promise.reject(new BrokerError('Unavailable', 'Died.')),
    );
    await refusal(handler({ groupTokens }).topicSpace({ export: ['hook'] }));
    const space = bus.at('events');
    expect(await space.show()).toMatchObject({ export: ['hook'] });

    clock.advance(MINUTE_MS);
    await sweep(base, MINUTE_MS);
    await space.send('payment');
    clock.advance(MINUTE_MS);
    await sweep(base, MINUTE_MS);
    expect(await space.subscription('_SYSTEM.export.hook').contents()).toEqual(['payment']);
  },
);

test('the log counts what goes with a deleted queue', async ({ onTestFinished }) => {
  const warnings = [];
  const { handler } = await inProcess(onTestFinished);
  const queue = await handler({ warn: (text) => warnings.push(text) }).queue();
  await queue.send('one');
  await queue.delete('?messages=discard');
  expect(warnings).toEqual(['Discarded 1 message with orders@main']);
});

test('the audit of a deletion counts what waited to be mediated', async ({ onTestFinished }) => {
  const { handler } = await inProcess(onTestFinished);
  const bus = handler();
  await bus.part('mediations', 'checks', {});
  const queue = await bus.queue({ mediation: 'checks' });
  await queue.send(['a', 'b']);
  await queue.delete('?messages=discard');
  const { records } = await bus.api.call('GET', `${bus.path}/audit?action=deleteDestination`);
  expect(records).toMatchObject([{ count: 2 }]);
});

test('a foreign destination with no far end is refused by a setting that it has', async ({
  onTestFinished,
}) => {
  const { handler } = await inProcess(onTestFinished);
  const bus = handler();
  const create = async () =>
    (await refusal(bus.queue({ type: 'foreign', targetBus: 'far' }))).detail;
  expect(await create()).toMatch(/^targetBus: .* no link to a bus named "far"/);
  await bus.api.call('PUT', '/v1/buses/far', {});
  await bus.part('links', 'far', {});
  expect(await create()).toBe('targetBus: The other bus has no destination of that name.');
});
