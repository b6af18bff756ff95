import { expect, test } from 'vitest';
import { violationsIn } from './check.js';
import { sabotages } from './sabotage.js';
import { simulate } from './simulate.js';

test.for(Object.keys(sabotages))('the checker objects when %s', async (name, context) => {
  const [flow, objections, sabotage] = sabotages[name];
  const terms = { seed: 'sabotage', messages: 200, only: [flow], sabotage };
  const violations = violationsIn(await simulate(terms, context.onTestFinished));
  for (const objection of [objections].flat())
    expect(violations).toContainEqual(expect.stringMatching(objection));
});
