import { expect } from 'vitest';
import { bodies } from '../support/api.js';
import { test } from '../support/behaviour.js';

test('a list comes whole, or a page at a time', async ({ connect }) => {
  const queue = connect().queue('orders');
  await queue.create();
  await queue.sendBatch(['a', 'b', 'c']);
  expect(bodies(await queue.browse({ limit: 1 }).all())).toEqual(['a', 'b', 'c']);
  const first = await queue.browse().page(2);
  expect(bodies(first.items)).toEqual(['a', 'b']);
  const second = await queue.browse().page(2, first.cursor);
  expect(bodies(second.items)).toEqual(['c']);
  expect(second.cursor).toBeUndefined();
});

test('destination() looks after a topic space and its subscriptions', async ({ connect }) => {
  const events = connect().destination('events');
  await events.create({ type: 'topicSpace' });
  await events.subscription('a/b').create({ topic: 'prices' });
  expect(await events.subscriptions().all()).toMatchObject([{ name: 'a/b', topic: 'prices' }]);
  expect(await events.subscription('a/b').stats()).toMatchObject({ depth: 0 });
  expect(await events.points()).toMatchObject([{ type: 'publication' }]);
});

test('sendOnce stores a message', async ({ connect }) => {
  const orders = connect().destination('orders');
  await orders.create();
  const { messages } = await orders.sendOnce({ body: 'one' });
  expect(await orders.browse().all()).toMatchObject([{ id: messages[0].id, body: 'one' }]);
});

test("openApi() gives the broker's description", async ({ connect }) => {
  expect((await connect().openApi()).paths).toHaveProperty(['/v1/caller']);
});
