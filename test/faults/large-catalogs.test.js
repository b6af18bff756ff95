import { expect, test } from 'vitest';
import { importerKey } from '../../shared/catalog/transports.ts';
import { fullSweep } from '../../shared/workers/sweep/full-sweep.ts';
import { numbered } from '../support/api.js';
import { inProcess, intercepted } from '../support/in-process.js';

test('a full sweep that runs out of time goes on within a topic space', async ({
  onTestFinished,
}) => {
  const { base, handler } = await inProcess(onTestFinished);
  const space = await handler().topicSpace();
  const queues = [];
  for (const name of numbered(3)) queues.push(await space.subscribe(name));
  queues.push(await handler().queue());
  const uuids = await Promise.all(queues.map(async (queue) => (await queue.show()).uuid));

  const rounds = [];
  const store = intercepted(base.store, (name, call, [{ pk }]) => {
    const index = uuids.findIndex((uuid) => name === 'scan' && pk.startsWith(uuid));
    if (index >= 0) rounds.at(-1).add(index);
    return call();
  });
  for (let job = { type: 'patrol', deep: true }; job; ) {
    rounds.push(new Set());
    job = (await fullSweep(handler({ store }).broker, job, 0))?.job;
  }
  expect(rounds.filter(({ size }) => size > 0).map((round) => [...round])).toEqual([
    [0],
    [1],
    [2],
    [3],
  ]);
});

test('an import finds its queue behind a thousand that imported once', async ({
  onTestFinished,
}) => {
  const { base, handler } = await inProcess(onTestFinished);
  const bus = handler();
  await bus.part('transports', 'in', { type: 'http' });
  const queue = await bus.queue({ import: ['in'] });
  const record = await bus.api.call('GET', bus.path);
  await Promise.all(
    numbered(1000).map((name) => base.catalog.write({ put: importerKey(record, 'in', name) })),
  );
  const event = { specversion: '1.0', id: '1', source: 'shop', type: 'order', data: 'new' };
  await bus.api.call('POST', `${bus.path}/transports/in/events`, event, {
    'content-type': 'application/cloudevents+json',
  });
  expect(await queue.receive()).toHaveLength(1);
});
