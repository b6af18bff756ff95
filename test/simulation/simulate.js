import { MINUTE_MS } from '../../shared/limits.ts';
import { inProcess } from '../support/in-process.js';
import { forbiddenRequests, keepChanging, keepTrying, subscribeLate } from './administrators.js';
import { insist } from './callers.js';
import { consume, search } from './consumers.js';
import { fleet } from './fleet.js';
import { produce } from './producers.js';
import { dice, scheduler, withSeededBroker } from './scheduler.js';
import { build, flowsFor } from './topology.js';

const PRODUCERS = ['p', 'q'];
const SWEEP_MS = 20_000;
/** Long enough for the sweep to make up for a lost event, even if it dies a few times. */
const QUIET_MS = 4 * MINUTE_MS;

async function attend(run, place, sending) {
  if (place.late) await subscribeLate(run, place);
  if (place.deep) await sending.then(() => search(run, place));
  const consumers = place.lone ? ['x'] : ['x', 'y'];
  await Promise.all([
    ...consumers.map((name) => consume(run, place, name)),
    place.changing && keepChanging(run, place),
  ]);
}

/** The schedule. It ends the run once nothing has been delivered for long. */
async function keepSweeping(run, messages) {
  const { time, api } = run;
  // A broker that redelivers for ever must fail the check, not hang it.
  let left = 100 + messages / run.batch;
  while (run.isSending || (time.now() < run.deliveredAt + QUIET_MS && left-- > 0)) {
    await time.sleep(SWEEP_MS);
    api.wake({ type: 'WorkDue' });
  }
  run.isOver = true;
}

async function play(run, flows, messages) {
  const { api, history } = run;
  const { bus, places } = await build(api, flows);
  const forbidden = await forbiddenRequests(api, bus);
  run.bus = bus;
  api.startFaults();
  const senders = Object.values(flows).flatMap((flow) => PRODUCERS.map((name) => [flow, name]));
  const shareOf = (index) => Math.floor((messages + index) / senders.length);
  const sending = Promise.all(senders.map((one, index) => produce(run, ...one, shareOf(index))));
  await Promise.all([
    sending.then(() => Object.assign(run, { isSending: false, deliveredAt: run.time.now() })),
    ...places.map((place) => attend(run, place, sending)),
    keepTrying(run, forbidden),
    keepSweeping(run, messages),
  ]);
  for (const place of places) place.stats = (await insist(run, place.queue.stats)).answer;
  return { ...history, places, struck: api.struck, crashes: api.crashes };
}

/**
 * Runs the flows, or `only` some, and returns the history: all that the callers saw, and when.
 * `sabotage` may wrap the `ports`, or the `route` that requests take.
 */
export function simulate({ seed, messages, only, sabotage = {} }, onTestFinished) {
  return withSeededBroker(seed, async () => {
    const rig = await inProcess(onTestFinished);
    const time = scheduler(rig.clock);
    const batch = Math.min(400, Math.max(12, Math.ceil(messages / 1000)));
    const flows = Object.entries(flowsFor(batch)).filter(([name]) => only?.includes(name) ?? true);
    const run = {
      time,
      batch,
      dice: dice(`${seed}/callers`),
      api: fleet(rig, time, dice(`${seed}/faults`), sabotage),
      history: { messages: [], sends: [], receives: [], browses: [], admitted: [] },
      transactions: 0,
      isSending: true,
      longestPauseMs: () => (run.isSending ? 2000 : 2 * SWEEP_MS),
    };
    return await time.run(play(run, Object.fromEntries(flows), messages));
  });
}
