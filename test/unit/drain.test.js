import { expect, test } from 'vitest';
import { drain } from '../../shared/workers/drains/drain.ts';
import { inProcess } from '../support/in-process.js';

const event = { type: 'PushReady', queue: { bus: 'default', destination: 'orders', uuid: 'u' } };

/** Finds each of `found` in turn, and then nothing. */
const finding = (...found) => [
  { wokenBy: 'PushReady', lease: 'drain', findWork: async () => found.shift() },
];

test('a drain says why it ended', async ({ onTestFinished }) => {
  const { broker } = (await inProcess(onTestFinished)).handler();
  let steps = 0;
  const work = { step: async () => ++steps < 0 };
  expect(await drain(broker, finding(work, work), event, () => true)).toBe('idle');
  expect(steps).toBe(2);
  expect(await drain(broker, finding(work, work), event, () => false)).toBe('outOfTime');
  expect(await drain(broker, finding({ ...work, isStopped: true }), event, () => false)).toBe(
    'idle',
  );

  let rival;
  async function step() {
    rival = await drain(broker, finding(work), event, () => true);
    return false;
  }
  await drain(broker, finding({ step }), event, () => true);
  expect(rival).toBe('busy');
});

test('a drain that fails still waits for what it has started', async ({ onTestFinished }) => {
  const { broker } = (await inProcess(onTestFinished)).handler();
  let isFinished = false;
  const work = {
    step: () => Promise.reject(new Error('The step failed.')),
    async finish() {
      await new Promise(setImmediate);
      isFinished = true;
    },
  };
  await expect(drain(broker, finding(work), event, () => true)).rejects.toThrow('The step failed.');
  expect(isFinished).toBe(true);
});
