import { expect } from 'vitest';
import { eventually } from '../support/behaviour.js';
import { test } from '../support/users.js';

test('Prometheus gets the counters and gauges of what its key may browse', async ({
  backend,
  bus,
  user,
}) => {
  const queue = await bus.queue({ maxFailedDeliveries: 1 }, 'say "hi"');
  await bus.queue({}, 'hidden');
  await queue.send(['a', 'b', 'c', 'd', { body: 'e', type: 'stale' }]);
  const [a, b, c] = await queue.receive({ max: 3 });
  await queue.ack(a);
  await queue.nack(b);
  await bus.transact({ ack: [{ destination: queue.name, receipts: [c.receipt] }] });
  await queue.post('purge', { selector: "JMSType = 'stale'" });
  await backend.pass(60_000);

  const scrape = (key) =>
    fetch(`${backend.url}/metrics`, { headers: key && { authorization: `Bearer ${key}` } });
  expect((await scrape()).status).toBe(401);
  const { key } = await user([['browser', queue.name]]);
  const labels = `bus="${bus.name}",destination="say \\"hi\\""`;
  await eventually(async () =>
    expect(
      (await (await scrape(key)).text()).split('\n').filter((line) => /^b/.test(line)),
    ).toEqual([
      `busway_sent_total{${labels}} 5`,
      `busway_delivered_total{${labels}} 3`,
      `busway_acknowledged_total{${labels}} 2`,
      `busway_failed_total{${labels}} 1`,
      `busway_moved_total{${labels}} 1`,
      `busway_discarded_total{${labels},reason="purged"} 1`,
      `busway_depth{${labels}} 1`,
      expect.stringMatching(/^busway_oldest_age_seconds.* 6\d/),
    ]),
  );
});
