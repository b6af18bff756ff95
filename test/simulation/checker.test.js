import { expect, test } from 'vitest';
import { violationsIn } from './check.js';
import { sabotages } from './sabotage.js';
import { simulate } from './simulate.js';

/** Some damage shows only when a certain fault strikes, and which seed brings it changes with the broker. */
const SEEDS = 30;

test.for(Object.keys(sabotages))('the checker objects when %s', async (name, context) => {
  const [flow, objections, sabotage] = sabotages[name];
  let unheard = [objections].flat();
  for (let seed = 0; seed < SEEDS && unheard.length > 0; seed++) {
    const terms = { seed, messages: 80, only: [flow], sabotage };
    const violations = violationsIn(await simulate(terms, context.onTestFinished));
    unheard = unheard.filter((objection) => !violations.some((one) => objection.test(one)));
  }
  expect(unheard).toEqual([]);
});
