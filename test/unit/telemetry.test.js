import { expect, test, vi } from 'vitest';
import { reporting } from '../../shared/adapters/aws/telemetry.ts';
import { metricsSnapshot, summaryOf } from '../../shared/admin/inspection/metrics-snapshot.ts';
import { inProcess } from '../support/in-process.js';

test('on AWS the counters leave as embedded metrics, and not in a line for each request', async ({
  onTestFinished,
}) => {
  const { handler, clock } = await inProcess(onTestFinished);
  const bus = handler();
  const queue = await bus.queue({ maxMessages: 3, overflowPolicy: 'discardOld' });
  vi.stubEnv('BUSWAY_METRICS', 'prod');
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const send = reporting(bus.broker, () => queue.send('x'));
  for (let request = 0; request < 4; request++) await send();
  clock.advance(10_000);
  await send();
  const lines = write.mock.calls.map(([line]) => JSON.parse(line));
  write.mockRestore();
  vi.unstubAllEnvs();
  const declared = (Dimensions) => ({
    CloudWatchMetrics: [{ Namespace: 'Busway', Dimensions: [Dimensions] }],
  });
  expect(lines).toMatchObject([
    { service: 'prod', Sent: 1, _aws: declared(['service']) },
    { Sent: 4, Discarded: 2 },
    { reason: 'overflow', Discarded: 2, _aws: declared(['service', 'reason']) },
  ]);
});

test('the metrics snapshot tells exception destinations and outboxes from other queues', async ({
  onTestFinished,
}) => {
  const { handler, clock } = await inProcess(onTestFinished);
  const bus = handler();
  const failed = await bus.queue({}, 'failed');
  await bus.alias('parked', 'failed');
  const [orders, space] = [
    await bus.queue({ exceptionDestination: 'parked' }),
    await bus.topicSpace(),
  ];
  await space.subscribe('all');
  for (const destination of [failed, space, orders]) {
    await destination.send(['a', 'b']);
    clock.advance(1000);
  }
  expect(summaryOf(await metricsSnapshot(bus.broker))).toEqual({
    depth: 6,
    exceptionDepth: 2,
    fanOutLagMs: 2000,
    oldestAgeMs: 1000,
  });
});

test('what waits to be mediated grows old too', async ({ onTestFinished }) => {
  const { handler, clock } = await inProcess(onTestFinished);
  const bus = handler();
  await bus.part('mediations', 'stamp', {
    handlers: [{ type: 'setProperties', properties: { seen: true } }],
  });
  await (await bus.queue({ mediation: 'stamp' })).send('x');
  clock.advance(5000);
  expect(summaryOf(await metricsSnapshot(bus.broker))).toMatchObject({
    depth: 1,
    oldestAgeMs: 5000,
  });
});
