import { MINUTE_MS } from '../../shared/limits.ts';
import { inProcess } from '../support/in-process.js';
import { dice } from '../support/random.js';
import { fleet } from './fleet.js';
import { play } from './play.js';
import { scheduler, withSeededBroker } from './scheduler.js';

const SWEEP_MS = 20_000;
/** Long enough for the sweep to make up for a lost event, even if it dies a few times. */
const QUIET_MS = 4 * MINUTE_MS;

/** The schedule. It ends once nothing has been delivered for long. */
async function sweepUntilQuiet(run, messages, quietMs) {
  const { time, api } = run;
  // A broker that redelivers for ever must fail the check, not hang it.
  let left = 100 + messages / run.batch;
  while (
    run.isSending ||
    run.isSearching ||
    (time.now() < run.deliveredAt + quietMs && left-- > 0)
  ) {
    await time.sleep(SWEEP_MS);
    api.wake({ type: 'WorkDue' });
  }
}

/** After many changes, a receive makes so many calls that a fault ends nearly every one. So the end is calm. */
async function keepSweeping(run, messages) {
  await sweepUntilQuiet(run, messages, QUIET_MS);
  run.api.stopFaults();
  run.deliveredAt = run.time.now();
  await sweepUntilQuiet(run, messages, QUIET_MS / 2);
}

/** Plays in this process, on a virtual clock. `sabotage` may wrap the `ports`, the `outbound` one, or the `route` that requests take. */
export function simulate({ sabotage = {}, ...terms }, onTestFinished) {
  return withSeededBroker(terms.seed, async () => {
    const rig = await inProcess(onTestFinished);
    const time = scheduler(rig.clock);
    const api = fleet(rig, time, dice(`${terms.seed}/faults`), sabotage);
    const stage = {
      time,
      api,
      target: api.target,
      sweepMs: SWEEP_MS,
      startFaults: api.startFaults,
      keepSweeping: (run) => keepSweeping(run, terms.messages),
    };
    return { ...(await time.run(play(terms, stage))), struck: api.struck, crashes: api.crashes };
  });
}
