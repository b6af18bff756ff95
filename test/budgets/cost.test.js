import { expect, test } from 'vitest';
import { runBusway } from '../support/command.js';

const cost = async (...args) => (await runBusway(['cost', '--json', ...args])).json()[0];

test('an idle deployment with 100 destinations comes to under a dollar a month', async () => {
  const { monthly, parts } = await cost('--rate', '0', '--destinations', '100');
  expect([monthly < 1, parts['Background work'] > 0.1]).toEqual([true, true]);
});

test('a workload is priced from the meter, and its break-even is where the prices meet', async () => {
  const { usage, parts, messages, peers } = await cost('--rate', '10');
  expect(usage).toMatchObject({ requests: 3, writeUnits: 3, readUnits: 1 });
  expect(parts.DynamoDB / messages).toBeCloseTo((3 * 0.625 + 0.125) / 1e6, 12);
  const [sqs, activeMq] = peers;
  expect([sqs.cheaper, sqs.perMillion, activeMq.cheaper]).toEqual([
    'never',
    expect.closeTo(1.2),
    'below',
  ]);
  expect((await cost('--rate', activeMq.rate.toFixed(6))).monthly).toBeCloseTo(420, 1);
});

test('large batches undercut SQS, and a workload beyond the limits is refused', async () => {
  const { peers, monthly, messages } = await cost('--batch', '1000', '--rate', '1000');
  expect(peers[0]).toMatchObject({ name: 'SQS', cheaper: 'above' });
  expect((1e6 * monthly) / messages).toBeLessThan(0.06);
  expect((await runBusway(['cost', '--batch', '1000', '--size', '10000'])).stderr).toContain(
    'Split the batch',
  );
});
