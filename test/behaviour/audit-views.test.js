import { expect } from 'vitest';
import { test } from '../support/behaviour.js';

test("a new subscription's audit record shows the terms that it lacks as null", async ({
  api,
  bus,
}) => {
  await (await bus.topicSpace()).subscribe('billing', { topic: 'orders' });
  const { records } = await api.call('GET', `${bus.path}/audit?action=putSubscription`);
  expect(records).toMatchObject([
    { after: { topic: 'orders', selector: null, consumer: null, deliverTo: null, push: null } },
  ]);
});
