import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.js';
import { load } from './broker/load.js';
import { play, replay } from './play.js';
import { generator } from './programs/generate.js';
import { report, shrink } from './shrink.js';

const {
  BUSWAY_SEED = 'busway',
  BUSWAY_PROGRAMS,
  BUSWAY_REPLAY,
  BUSWAY_SOURCE,
  BUSWAY_IGNORE,
} = process.env;
const count = Number(BUSWAY_PROGRAMS ?? 300);
const options = { ignored: BUSWAY_IGNORE?.split(',') };
const code = load(BUSWAY_SOURCE ?? '.');

/** What can befall a message. The test fails if too few of their pairs have met in one. */
const FEATURES = [
  ...['strict', 'subscription', 'retained', 'deliverTo', 'channel', 'alias', 'bridge', 'path'],
  ...['mediation', 'link', 'push', 'repeat', 'nack', 'lapse', 'dead letter', 'redrive', 'expired'],
  ...['overflow', 'change', 'deletion', 'engine stop'],
];
const PAIRS = FEATURES.flatMap((one, index) =>
  FEATURES.slice(0, index).map((other) => [one, other]),
);

function pairsIn(notes) {
  const byMessage = {};
  for (const [body, feature] of notes) byMessage[body] = [...(byMessage[body] ?? []), feature];
  const stories = Object.values(byMessage);
  return PAIRS.filter((pair) => stories.some((story) => pair.every((one) => story.includes(one))));
}

const tally = (counts, name) => counts.set(name, (counts.get(name) ?? 0) + 1);

test.skipIf(BUSWAY_REPLAY)(
  `the broker does as the manual says in ${count} programs, with seed ${BUSWAY_SEED}`,
  {
    timeout: 120_000 + 300 * count,
  },
  async () => {
    const draw = seeded(BUSWAY_SEED);
    const [reports, cutShort, met] = [new Set(), new Map(), new Map()];
    let steps = 0;
    for (let left = count; left > 0 && reports.size < 20; left--) {
      const result = await play(code, generator(draw() * 2 ** 32), options);
      steps += result.program.length;
      for (const pair of pairsIn(result.notes)) tally(met, pair);
      if (result.unspecified) tally(cutShort, result.unspecified);
      if (result.found) reports.add(report(await shrink(code, result, options)));
    }
    const neverMet = PAIRS.filter((pair) => !met.has(pair)).map((pair) => pair.join(' + '));
    if (BUSWAY_PROGRAMS)
      console.info({ steps, cutShort, pairs: PAIRS.length, met: met.size, neverMet });
    if (reports.size > 0) expect.fail([...reports].join('\n\n'));
    expect(met.size / PAIRS.length).toBeGreaterThan(0.75);
    expect([...cutShort.values()].reduce((sum, one) => sum + one, 0) / count).toBeLessThan(0.1);
  },
);

test.runIf(BUSWAY_REPLAY)('they agree on the program in the file BUSWAY_REPLAY', async () => {
  const result = await replay(code, JSON.parse(readFileSync(BUSWAY_REPLAY, 'utf8')), options);
  expect(result.unspecified).toBeUndefined();
  if (result.found) expect.fail(report(result));
});

test('a broker that ignores a setting is found out, in a short program', async () => {
  const httpHandler = (...all) => {
    const handler = code.httpHandler(...all);
    const edit = (body) => body?.replace('"overflowPolicy":"discardOld"', '"description":""');
    return (event, context) => handler({ ...event, body: edit(event.body) }, context);
  };
  const faulty = { ...code, httpHandler };
  let result = {};
  for (let seed = 0; seed < 200 && !result.found; seed++)
    result = await play(faulty, generator(seed));
  const { program } = await shrink(faulty, result);
  expect(JSON.stringify(program)).toContain('discardOld');
  expect(program.length).toBeLessThan(7);
  expect((await replay(code, program)).found).toBeUndefined();
});
