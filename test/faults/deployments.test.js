import { test as base, expect } from 'vitest';
import { administrationOf } from '../../functions/http/in-process.ts';
import { routesOf } from '../../functions/routes/all.ts';
import { deployDefinitions } from '../../shared/admin/definitions/deploy.ts';
import { refusal } from '../support/behaviour.js';
import { inProcess } from '../support/in-process.js';

const test = base.extend({
  async bus({ onTestFinished }, use) {
    const bus = (await inProcess(onTestFinished)).handler();
    const call = administrationOf(bus.broker, { user: '_SYSTEM.deployment' }, routesOf.admin);
    await use({
      ...bus,
      deploy: (destinations, others, users) =>
        deployDefinitions(
          bus.broker,
          call,
          { buses: { default: { destinations }, ...others }, users },
          {},
        ),
      names: async () =>
        (await bus.api.call('GET', `${bus.path}/destinations`)).destinations
          .map(({ name }) => name)
          .filter((name) => /^[a-z]/.test(name)),
    });
  },
});

test('a rollback deletes what the failed deployment made, and not what it found', async ({
  bus,
}) => {
  await bus.queue({}, 'hand');
  await bus.deploy({ first: {} });
  await refusal(
    bus.deploy({ first: {}, hand: {}, second: {}, bad: { exceptionDestination: 'missing' } }),
  );
  await bus.deploy({ first: {} });
  expect(await bus.names()).toEqual(['first', 'hand']);

  // Another resource fails this time.
  await bus.deploy({ first: {}, hand: {}, second: {} });
  await bus.deploy({ first: {} });
  expect(await bus.names()).toEqual(['first', 'hand']);

  await bus.deploy({ first: {}, hand: {} });
  await bus.deploy({});
  expect(await bus.names()).toEqual([]);
});

test('what leaves the code stays while it holds messages, or the settings of others', async ({
  bus,
}) => {
  await bus.deploy({ orders: {} }, { shop: {} });
  await bus.at('orders').send('kept');
  await bus.api.call('POST', '/v1/buses/shop/grants', { group: 'g', role: 'connector' });
  await bus.deploy({});
  expect((await bus.api.call('GET', '/v1/buses/shop/grants')).grants).toHaveLength(1);
  expect(await bus.at('orders').drain()).toMatchObject([{ body: 'kept' }]);
  await bus.deploy({ other: {} });
  expect(await bus.names()).toEqual(['other']);
});

test("a queue's exception destination stays as long as it does, and then goes", async ({ bus }) => {
  await bus.deploy({ orders: { exceptionDestination: 'failed' }, failed: {} });
  await bus.at('orders').send('kept');
  await bus.deploy({});
  expect(await bus.names()).toEqual(['failed', 'orders']);
  await bus.at('orders').drain();
  await bus.deploy({ other: {} });
  expect(await bus.names()).toEqual(['other']);
});

test('a user and a policy that are taken out of the definitions are deleted', async ({ bus }) => {
  await bus.deploy({}, { other: { policies: { 'a.>': { maxMessages: 1 } } } }, { ops: {} });
  await bus.deploy({}, { other: {} }, {});
  expect(await bus.api.call('GET', '/v1/buses/other/policies')).toEqual({ policies: [] });
  expect(await bus.api.call('GET', '/v1/users')).toEqual({ users: [] });
});
