import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { numbered } from '../support/api.js';
import { follow, press, textOf, useConsole } from './harness.js';

const rig = useConsole();

test('2,000 destinations are searchable, and only rows in view are counted', async () => {
  const bus = await rig.newBus();
  await pLimit(16).map(numbered(2000), (index) => bus.queue({}, `queue.${index}`));
  await bus.at('queue.1987').send(['a', 'b', 'c']);
  const page = await rig.open(bus.path);
  const counted = new Set();
  page.on('request', (request) => request.url().endsWith('/stats') && counted.add(request.url()));
  await textOf(page.getByRole('status')).toMatch(/1–50 of 2,00\d/);

  await page.getByRole('searchbox').fill('1987');
  await textOf(page.locator('tbody')).toMatch(/^queue\.1987\s+Queue\s+3\s/);
  expect(counted.size).toBeLessThan(25);
  await page.getByRole('searchbox').fill('no such name');
  await textOf(page.getByRole('main')).toContain('Nothing matches');
});

test('a hidden tab makes no calls, and catches up when it is shown', async () => {
  const queue = await (await rig.newBus()).queue();
  const page = await rig.open('/buses');
  await page.clock.install();
  await page.goto(`${rig.url}/console/#${queue.path.replace('/v1', '')}`);
  await textOf(page.getByRole('main')).toMatch(/Depth\s+0\s.*Consumers/s);
  const hide = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  await hide(true);
  const calls = [];
  page.on('request', (request) => calls.push(request.url()));
  await page.clock.fastForward(60_000);
  await queue.send('a');
  expect(calls).toEqual([]);
  await hide(false);
  await textOf(page.getByRole('main')).toMatch(/Depth\s+1\s/);
});

test('the topology shows what refers to a queue and where its messages go, and expands', async () => {
  const bus = await rig.newBus();
  await bus.queue({}, 'archive');
  const orders = await bus.queue({ receiveExclusive: true });
  await bus.alias('old.orders', 'orders');
  await bus.queue({ exceptionDestination: 'orders' }, 'fragile');
  await bus.queue({ defaultForwardRoutingPath: ['orders'] }, 'intake');
  await (await bus.topicSpace()).subscribe('feed', { deliverTo: 'orders' });
  await bus.part('bridges', 'copy', { source: 'orders', target: 'archive' });
  await rig.api.call('POST', `${bus.path}/grants`, {
    group: 'shop',
    role: 'sender',
    destination: '*',
  });
  await orders.receive({ consumer: 'billing' });

  const page = await rig.open(`${orders.path}/topology`);
  const list = (name) => page.getByRole('list', { name });
  for (const name of ['shop', 'old.orders', 'fragile', 'intake', 'feed'])
    await textOf(list('Into orders')).toContain(name);
  await textOf(list('Out of orders')).toMatch(
    /bridge copy\s+archive.*billing.*failures\s+_SYSTEM/s,
  );
  await press(page, 'Expand feed');
  await follow(list('Into feed'), 'events');
  await follow(page, 'Subscriptions');
  await textOf(page.getByRole('table')).toMatch(/feed\s+Every topic/);
});
