import { expect, test } from 'vitest';
import { follow, press, textOf, useConsole } from './harness.js';

const rig = useConsole();

async function save(page) {
  const answer = page.waitForResponse((response) => response.request().method() === 'PATCH');
  await press(page, 'Save');
  const request = (await answer).request();
  await page.getByText('No changes').waitFor();
  return request.postDataJSON();
}

test('a refusal shows at its setting, and only what changed is sent', async () => {
  const queue = await (await rig.newBus()).queue();
  const page = await rig.open(`${queue.path}/settings`);
  for (const label of ['Name', 'UUID', 'Type'])
    expect(await page.getByLabel(label, { exact: true }).isEditable()).toBe(false);

  const priority = page.getByLabel('Default priority');
  await priority.fill('12');
  await press(page, 'Save');
  await textOf(page.locator('.field', { has: priority }).getByRole('alert')).toBe(
    'Expected a whole number from 0 to 9.',
  );
  await expect.poll(() => priority.and(page.locator(':focus')).count()).toBe(1);

  await priority.fill('7');
  await press(page, 'Add to Context properties');
  await page.getByLabel('Name of property 1').fill('limit');
  await page.getByLabel('Type of property 1').selectOption('number');
  await page.getByLabel('Value of property 1').fill('2.50');
  expect(await save(page)).toEqual({ defaultPriority: 7, contextProperties: { limit: 2.5 } });
});

test('the exception destination is None, System or Specify, with the override only under None', async () => {
  const bus = await rig.newBus();
  const queue = await bus.queue();
  await bus.queue({}, 'failed');
  const page = await rig.open(`${queue.path}/settings`);
  const choice = (name) => page.getByRole('radio', { name });
  const override = page.getByRole('checkbox', { name: "Override the engine's" });
  expect(await choice('System').isChecked()).toBe(true);
  expect(await override.count()).toBe(0);

  await choice('None').check();
  await override.check();
  await page.getByLabel('Blocked retry timeout (ms)').fill('250');
  expect(await save(page)).toEqual({ exceptionDestination: '', blockedRetryTimeoutMs: 250 });

  await choice('Specify').check();
  await page.getByLabel('Exception queue', { exact: true }).fill('failed');
  expect(await override.count()).toBe(0);
  expect(await save(page)).toEqual({ exceptionDestination: 'failed', blockedRetryTimeoutMs: null });

  await choice('System').check();
  await save(page);
  expect((await queue.show()).exceptionDestination).toBe(bus.system.name);
});

test('creating under a name that is taken changes nothing', async () => {
  const bus = await rig.newBus();
  const queue = await bus.queue({ defaultPriority: 9 });
  const page = await rig.open(bus.path);
  await press(page, 'New destination');
  await page.getByLabel('Name', { exact: true }).fill('orders');
  await press(page, 'Create');
  await textOf(page.getByRole('alert')).toContain('exists already');
  expect((await queue.show()).defaultPriority).toBe(9);
});

test("a mediation's handlers are edited by their schema", async () => {
  const bus = await rig.newBus();
  const page = await rig.open(`${bus.path}/mediations`);
  await press(page, 'New mediation');
  await page.getByLabel('Name', { exact: true }).fill('sieve');
  await press(page, 'Add to Handlers');
  await page.getByLabel('Handlers 1: Type').selectOption('filter');
  await page.getByLabel('Handlers 1: Selector').fill('amount > 0');
  await press(page, 'Create');
  await page.getByRole('heading', { name: 'sieve' }).waitFor();
  const { handlers } = await rig.api.call('GET', `${bus.path}/mediations/sieve`);
  expect(handlers).toEqual([{ type: 'filter', selector: 'amount > 0' }]);
});

test('points, engines and the audit switch are worked, and the trail shows it', async () => {
  const bus = await rig.newBus();
  const queue = await bus.queue();
  const page = await rig.open(`${queue.path}/points`);
  await press(page, 'Close');
  await textOf(page.getByRole('table')).toContain('Closed');
  await follow(page, 'Engines');
  await press(page, 'Stop');
  await press(page.getByRole('dialog'), 'Stop');
  await textOf(page.getByRole('table')).toContain('Stopped');
  await follow(page.getByRole('navigation', { name: 'Bus' }), 'Audit');
  await page.getByLabel('Audit this bus').click();
  await textOf(page.getByRole('table')).toMatch(
    /modifyQueuePoint.*stopEngine.*audit: true → false/s,
  );
});
