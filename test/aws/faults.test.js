import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import { ODDS } from '../rig/faults.js';
import { violationsIn } from '../simulation/check.js';
import { historyOf, play } from '../simulation/play.js';
import { rig, test } from '../support/behaviour.js';

// The simulation's callers and checker, on the deployment and the real clock, with the faults beneath the SDK.

const SWEEP_MS = 1500;
const PATIENCE_MS = 180_000;

const { BUSWAY_SEED, BUSWAY_MESSAGES, BUSWAY_FLOWS } = rig.asked;
const terms = {
  seed: BUSWAY_SEED ?? 'busway',
  messages: Number(BUSWAY_MESSAGES ?? 80),
  only: (BUSWAY_FLOWS ?? 'plain,automatic,grouped,news').split(','),
};

test('every guarantee holds under faults beneath the SDK', {
  timeout: 2 * PATIENCE_MS + 500 * terms.messages,
}, async ({ api, backend, onTestFinished }) => {
  const tell = async (command) => (await fetch(`${rig.recorder}/${command}`)).json();
  onTestFinished(() => tell('_calm'));

  async function keepSweeping(run) {
    const isOwing = async () =>
      violationsIn(await historyOf(run)).some((one) => /is lost|never delivered/.test(one));
    while (
      run.isSending ||
      run.isSearching ||
      (Date.now() < run.deliveredAt + PATIENCE_MS && (await isOwing()))
    ) {
      await backend.sweep();
      await setTimeout(SWEEP_MS);
    }
  }
  const history = await play(terms, {
    time: { now: Date.now, sleep: setTimeout },
    api,
    sweepMs: SWEEP_MS,
    // The SDK may store a send without a key twice.
    isAlwaysKeyed: true,
    startFaults: () => tell(`_faults/${terms.seed}`),
    keepSweeping,
  });
  const struck = await tell('_calm');
  if (BUSWAY_MESSAGES) console.info(struck);
  expect(violationsIn(history).slice(0, 30)).toEqual([]);
  // A short run has too few events and group tokens to be sure of the other faults.
  expect(Object.keys(struck)).toEqual(expect.arrayContaining(Object.keys(ODDS).slice(0, 5)));
});
