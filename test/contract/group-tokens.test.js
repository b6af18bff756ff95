import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { test as base } from '../support/ports.js';

const test = base.extend({
  async queue({ groupTokens }, use) {
    const name = randomUUID();
    await groupTokens.create(name);
    await use({
      name,
      offer: (group, note) => groupTokens.offer(name, group, note),
      take: (hideMs = 60_000) => groupTokens.take(name, { waitMs: 0, hideMs }),
    });
    await groupTokens.destroy(name);
  },
});

test('a taken token hides its group, and no other, until it is finished', async ({
  groupTokens,
  queue,
}) => {
  for (const [group, note] of [
    ['a', '1'],
    ['a', '2'],
    ['b', '3'],
  ])
    await queue.offer(group, note);
  const taken = [await queue.take(), await queue.take()].sort((x, y) => x.note - y.note);
  expect(taken).toMatchObject([
    { group: 'a', note: '1' },
    { group: 'b', note: '3' },
  ]);
  expect(await queue.take()).toBeUndefined();
  await groupTokens.finish(queue.name, taken[0].handle);
  expect(await queue.take()).toMatchObject({ note: '2' });
});

test('a token comes back when it is put back, or by itself, and then its old handle is harmless', async ({
  groupTokens,
  queue,
}) => {
  await queue.offer('a', '1');
  await groupTokens.putBack(queue.name, (await queue.take()).handle, 0);
  const lapsed = await queue.take(1000);
  await setTimeout(2100);
  await groupTokens.finish(queue.name, lapsed.handle).then(() => queue.offer('a', '1'));
  expect(await queue.take()).toMatchObject({ note: '1' });
});

test('the same token can be offered again at once', async ({ groupTokens, queue }) => {
  for (let round = 0; round < 2; round++) {
    await queue.offer('a', 'same');
    const token = await queue.take();
    expect(token).toMatchObject({ note: 'same' });
    await groupTokens.finish(queue.name, token.handle);
  }
});

test('creating twice keeps the tokens, and destroying twice is harmless', async ({
  groupTokens,
  queue,
}) => {
  await queue.offer('a', '1');
  await groupTokens.create(queue.name);
  expect(await queue.take()).toMatchObject({ note: '1' });
  await groupTokens.destroy(queue.name);
  await expect(groupTokens.destroy(queue.name)).resolves.toBeUndefined();
});
