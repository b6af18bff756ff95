import { expect, test } from 'vitest';
import { violationsIn } from './check.js';
import { ODDS } from './fleet.js';
import { simulate } from './simulate.js';

const seed = process.env.BUSWAY_SEED ?? 'busway';
const messages = Number(process.env.BUSWAY_MESSAGES ?? 3000);

test(`every guarantee holds for ${messages} messages under faults, with seed ${seed}`, {
  timeout: 60_000 + 10 * messages,
}, async ({ onTestFinished }) => {
  const history = await simulate({ seed, messages }, onTestFinished);
  const { sends, receives, struck, crashes } = history;
  if (process.env.BUSWAY_MESSAGES) {
    const deliveries = receives.reduce((sum, one) => sum + one.deliveries.length, 0);
    console.info({ sends: sends.length, receives: receives.length, deliveries, struck });
  }
  expect([...new Set(crashes), ...violationsIn(history)].slice(0, 30)).toEqual([]);
  expect(Object.keys(struck).sort()).toEqual(Object.keys(ODDS).sort());
});

test('the same seed gives the same history, and another seed does not', async ({
  onTestFinished,
}) => {
  async function historyOf(seed) {
    const only = ['grouped', 'spread', 'mediated', 'events'];
    const { receives } = await simulate({ seed, messages: 150, only }, onTestFinished);
    return receives.map(({ ended, deliveries }) => [ended, ...deliveries.map(({ id }) => id)]);
  }
  const first = await historyOf('one');
  expect(await historyOf('one')).toEqual(first);
  expect(await historyOf('two')).not.toEqual(first);
});
