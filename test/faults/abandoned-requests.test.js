import { expect, test } from 'vitest';
import { systemClock } from '../../shared/ports/clock.ts';
import { numbered } from '../support/api.js';
import { refusal } from '../support/behaviour.js';
import { TEST_KEY } from '../support/embedded.js';
import { inProcess, intercepted } from '../support/in-process.js';

/** A handler whose caller goes away as soon as a write to the store has been made. */
function abandonedAfter(writes, { base, handler }) {
  const controller = new AbortController();
  let left = writes;
  const store = intercepted(base.store, async (name, call) => {
    const result = await call();
    if (['write', 'commit'].includes(name) && --left === 0) controller.abort();
    return result;
  });
  return handler({ store }, { context: { connection: { signal: controller.signal } } });
}

const takers = {
  'a receive': (bus) => bus.at('orders').receive({ max: 10 }),
  'an automatic acknowledgement': (bus) => bus.at('orders').receive({ max: 10, autoAck: true }),
  "MQ's get": (bus) =>
    bus.api.call(
      'DELETE',
      '/ibmmq/rest/v2/messaging/qmgr/default/queue/orders/message',
      undefined,
      {
        authorization: `Basic ${btoa(`admin:${TEST_KEY}`)}`,
        'ibm-mq-rest-csrf-token': '',
      },
    ),
};

for (const [name, take] of Object.entries(takers)) {
  for (const maintainStrictMessageOrder of [false, true]) {
    test(`${name} whose caller has gone gives back what it took (strict: ${maintainStrictMessageOrder})`, async ({
      onTestFinished,
    }) => {
      const world = await inProcess(onTestFinished);
      const queue = await world
        .handler()
        .queue({ maintainStrictMessageOrder, receiveExclusive: false, maxFailedDeliveries: 1 });
      await queue.send(['a', 'b']);
      await refusal(take(abandonedAfter(1, world)));
      world.clock.advance(60_000);
      expect(await queue.receive({ max: 10 })).toMatchObject([
        { body: 'a', deliveryCount: 1 },
        { body: 'b', deliveryCount: 1 },
      ]);
    });
  }
}

test('a request whose caller has gone leaves its reply', async ({ onTestFinished }) => {
  const world = await inProcess(onTestFinished);
  const bus = world.handler();
  const [orders, replies] = [await bus.queue(), await bus.queue({}, 'replies')];
  await replies.send({ body: 'answer', correlationId: 'c' });
  const message = { body: 'question', replyTo: 'replies', correlationId: 'c' };
  await refusal(abandonedAfter(2, world).at('orders').post('request', { message }));
  expect(await orders.contents()).toEqual(['question']);
  expect(await replies.receive()).toMatchObject([{ body: 'answer', deliveryCount: 1 }]);
});

test('a purge whose caller has gone stops, and its count is what it discarded', async ({
  onTestFinished,
}) => {
  const world = await inProcess(onTestFinished);
  const queue = await world.handler().queue();
  for (const body of numbered(300)) await queue.send(body);
  const { count } = await abandonedAfter(2, world).at('orders').post('purge', {});
  expect(count).toBeLessThan(300);
  expect(await queue.contents()).toHaveLength(300 - count);
});

test('a poll that Lambda is about to cut off answers first, and takes nothing afterwards', async ({
  onTestFinished,
}) => {
  const { handler } = await inProcess(onTestFinished);
  const queue = await handler().queue();
  const context = { getRemainingTimeInMillis: () => 2050 };
  const dying = handler({ clock: systemClock }, { context }).at('orders');
  expect(await refusal(dying.receive({ waitMs: 25_000, autoAck: true }))).toMatchObject({
    status: 503,
  });
  // The same instance, so a poll that had stayed would be woken first.
  await dying.send('later');
  expect(await queue.contents()).toEqual(['later']);
});
