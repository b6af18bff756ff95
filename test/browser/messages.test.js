import { expect, test } from 'vitest';
import { follow, press, textOf, useConsole } from './harness.js';

const rig = useConsole();

test('create a queue, send, browse, fail the message, find it, redrive it and follow its trace', async () => {
  const bus = await rig.newBus();
  const page = await rig.open(bus.path);
  const main = page.getByRole('main');
  const dialog = page.getByRole('dialog');

  await press(page, 'New destination');
  await dialog.getByLabel('Name', { exact: true }).fill('orders');
  await dialog.getByText('Failed deliveries', { exact: true }).click();
  await dialog.getByLabel('Max failed deliveries').fill('1');
  await press(dialog, 'Create');

  await press(page, 'Send a message');
  await dialog.getByLabel('Body').fill('order 4711');
  await press(dialog, 'Add to Properties');
  await dialog.getByLabel('Name of property 1').fill('region');
  await dialog.getByLabel('Value of property 1').fill('EU');
  await press(dialog, 'Send');
  await textOf(main).toMatch(/Depth\s+1\s/);

  await follow(main, 'Messages');
  await page.getByLabel('Selector').fill("region = 'EU'");
  await page.keyboard.press('Enter');
  await page.getByLabel('Message id').waitFor();
  await textOf(main.getByRole('table')).toContain('order 4711');

  const orders = bus.at('orders');
  const [message] = await orders.receive();
  await orders.nack(message, { reason: 'No such customer' });

  await follow(page.getByRole('navigation', { name: 'Bus' }), 'Exceptions');
  await textOf(main).toMatch(/orders\s+Failure limit reached.*No such customer/s);
  await press(main, 'Redrive');
  await press(dialog, 'Redrive 1 message');
  await textOf(main).toMatch(/Redrove 1 message.*No failed messages/s);
  expect(await orders.contents()).toEqual(['order 4711']);

  await follow(page, 'Destinations');
  await follow(main, 'orders');
  await follow(main, 'Messages');
  await press(main, message.id);
  await follow(dialog, 'Follow its trace');
  await textOf(main).toMatch(/Sent.*Delivered.*Failed.*Moved/s);
});

test('a purge shows its count, waits for a yes, and takes only its own group', async () => {
  const bus = await rig.newBus();
  for (const [name, bodies] of Object.entries({ "o'brien": ['a', 'b'], invoices: ['c'] })) {
    const queue = await bus.queue({ maxFailedDeliveries: 1 }, name);
    await queue.send(bodies);
    await queue.nack(await queue.receive({ max: 10 }));
  }
  const page = await rig.open(`${bus.path}/exceptions`);
  const group = page.getByRole('row', { name: /o'brien/ });
  await press(group, 'Purge');
  await textOf(page.getByRole('dialog')).toMatch(/2 messages on .* will be discarded/);
  await page.keyboard.press('Escape');
  expect(await bus.system.contents()).toHaveLength(3);

  await press(group, 'Purge');
  await press(page, 'Purge 2 messages');
  await textOf(page.getByRole('main')).toContain('Purged 2 messages.');
  expect(await bus.system.contents()).toEqual(['c']);
});

test('markup in a message or a name stays text', async () => {
  const markup = '<img src=x onerror="document.title=1"><b>#?%/</b>';
  const bus = await rig.newBus();
  const queue = await bus.queue({ description: markup }, markup);
  await queue.send({ body: markup, correlationId: markup, properties: { note: markup } });
  const page = await rig.open(bus.path);
  await follow(page, markup);
  await follow(page, 'Messages');
  await page.getByRole('table').getByRole('button').click();
  expect(await page.getByRole('dialog').getByText(markup, { exact: true }).count()).toBe(3);
  expect(await page.locator('main img, main b').count()).toBe(0);
});

test('says why a queue is stuck, and why a message does not match', async () => {
  const queue = await (await rig.newBus()).queue({ receiveAllowed: false });
  const { messages } = await queue.send({ body: 'a', properties: { region: 'US', amount: 5 } });
  const page = await rig.open(queue.path);
  await textOf(page.getByRole('list', { name: 'Findings' })).toMatch(/Stopped.*receiveAllowed/s);

  await follow(page, 'Messages');
  await page.getByLabel('Selector').fill('region =');
  await press(page, 'Browse');
  await textOf(page.getByRole('alert')).toMatch(/selector/i);
  await page.getByLabel('Selector').fill("amount > 1 AND region = 'EU'");
  await press(page, 'Browse');
  await page.getByLabel('Message id').fill(messages[0].id);
  await press(page, 'Why does it not match?');
  await textOf(page.getByRole('list', { name: 'Findings' })).toContain("region = 'EU'");
});

test("a queue's Exceptions tab has its own dead letters, and redrives no others", async () => {
  const bus = await rig.newBus();
  const queues = [];
  for (const name of ['orders', 'other']) {
    queues.push(await bus.queue({ maxFailedDeliveries: 1 }, name));
    await queues.at(-1).send(name);
    await queues.at(-1).nack(await queues.at(-1).receive(), { reason: `bad ${name}` });
  }
  const page = await rig.open(`${queues[0].path}/exceptions`);
  const own = page.getByRole('region', { name: 'From this queue' });
  await textOf(own).toContain('bad orders');
  await press(own, 'Redrive');
  await press(page.getByRole('dialog'), 'Redrive 1 message');
  await textOf(own).toContain('None of its messages has failed');
  expect([await queues[0].contents(), await bus.system.contents()]).toEqual([
    ['orders'],
    ['other'],
  ]);
});
