import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { timeSlices } from '../../server/time-slices.ts';
import { numbered } from '../support/api.js';
import { inProcess } from '../support/in-process.js';

test('long work takes turns, and the event loop goes round between its steps', async ({
  onTestFinished,
}) => {
  let time = 0;
  const now = vi.spyOn(performance, 'now').mockImplementation(() => time);
  onTestFinished(() => now.mockRestore());
  const giveWay = timeSlices();
  const log = [];
  async function work(name) {
    for (const _ of numbered(3)) {
      await giveWay();
      time += 100;
      log.push(name);
    }
  }
  expect(giveWay()).toBeUndefined();
  time += 100;
  const all = Promise.all([...'abc'].map(work));
  for (const _ of numbered(30)) log.push(await setImmediate(' '));
  await all;
  expect(log.join('').trim().split(/ +/)).toEqual([...'abcabcabc']);
});

const selector = 'n = -1';
const batch = numbered(100).map((body) => ({ body, properties: { n: 1 } }));

const selecting = {
  async receive(bus) {
    const queue = await bus.queue();
    await queue.send(batch);
    return () => queue.receive({ selector });
  },
  async bridge(bus) {
    const queue = await bus.queue();
    await bus.queue({}, 'copies');
    await bus.part('bridges', 'b', { source: 'orders', target: 'copies', selector });
    return () => queue.send(batch);
  },
  async 'limited subscription'(bus) {
    const space = await bus.topicSpace();
    await space.subscribe('s', { selector, maxMessages: 5, overflowPolicy: 'rejectIncoming' });
    return () => space.send(batch);
  },
};

for (const [name, prepare] of Object.entries(selecting)) {
  test(`the selector of a ${name} can give way at each message`, async ({ onTestFinished }) => {
    const giveWay = vi.fn();
    const work = await prepare((await inProcess(onTestFinished)).handler({ giveWay }));
    giveWay.mockClear();
    await work();
    expect(giveWay.mock.calls.length).toBeGreaterThanOrEqual(batch.length);
  });
}
