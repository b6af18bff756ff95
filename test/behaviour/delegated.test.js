import { expect } from 'vitest';
import { statuses, statusOf } from '../support/roles.js';
import { test } from '../support/users.js';

// Which settings take less than the bus's administrator.

test("an alias's administrator can send its view back, but cannot widen its scope", async ({
  bus,
  user,
}) => {
  await bus.queue({ engines: await bus.engines('east') });
  const alias = await bus.alias('mine', 'orders', { queuePoints: ['orders@main'] });
  const ann = await user([['admin', 'mine']]);
  const view = await alias.show();
  const put = (changes) => ann.api.call('PUT', alias.path, { ...view, ...changes });
  expect(
    await statuses(
      ann.at('mine').modify({ useAllQueuePoints: true }),
      ann.at('mine').modify({ queuePoints: [] }),
      put({ useAllQueuePoints: true }),
      put({ queuePoints: undefined, useAllQueuePoints: undefined }),
    ),
  ).toEqual([403, 403, 403, 403]);
  expect(await put({ description: 'ours' })).toEqual({ ...view, description: 'ours' });
});

test('an administrator or an owner may send back all that it is shown, and tune delivery', async ({
  bus,
  user,
}) => {
  await bus.policy('>', { trace: 'on' });
  const ann = await user([['admin', 'team.>'], ['receiver'], ['creator']]);
  await bus.topicSpace();
  const tuning = { maxFailedDeliveries: 2, expirationMs: 1000, maintainStrictMessageOrder: true };
  for (const own of [
    await ann.queue({ maxMessages: 5, reliability: 'RELIABLE_PERSISTENT' }, 'team.orders'),
    await ann.topicSpace({ topicSyntax: 'mq' }, 'team.events'),
    await ann.queue({ temporary: true }, '_Q.anns'),
    await ann.at('events').subscribe('anns', { shared: true, selector: 'a = 1' }),
  ]) {
    const changed = await ann.api.call('PUT', own.path, { ...(await own.show()), ...tuning });
    expect(changed).toMatchObject({ ...tuning, trace: 'on' });
    expect(await statusOf(own.modify({ trace: 'body' }))).toBe(403);
  }
});
