import { expect } from 'vitest';
import { test } from '../support/behaviour.js';

test("a new subscription's audit record shows the terms that it lacks as null", async ({
  bus,
  connect,
}) => {
  await (await bus.topicSpace()).subscribe('billing', { topic: 'orders' });
  expect(await connect().audit({ action: 'putSubscription' }).all()).toMatchObject([
    { after: { topic: 'orders', selector: null, consumer: null, deliverTo: null, push: null } },
  ]);
});
