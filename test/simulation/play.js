import { dice } from '../support/random.js';
import {
  forbiddenRequests,
  keepChanging,
  keepDeleting,
  keepRestarting,
  keepTrying,
  subscribeLate,
} from './administrators.js';
import { insist } from './callers.js';
import { consume, search } from './consumers.js';
import { bePushedTo, listen, readRetained } from './observers.js';
import { produce } from './producers.js';
import { build, flowsFor } from './topology.js';

const PRODUCERS = ['p', 'q'];

async function attend(run, place, sending) {
  if (place.pushed) return bePushedTo(run, place);
  if (place.late) await subscribeLate(run, place);
  if (place.deep) {
    // Under faults a deep search can go on for minutes and deliver nothing.
    run.isSearching = true;
    await sending.then(() => search(run, place));
    Object.assign(run, { isSearching: false, deliveredAt: run.time.now() });
  }
  const consumers = place.lone ? ['x'] : ['x', 'y'];
  await Promise.all([
    ...consumers.map((name) => consume(run, place, name)),
    place.changing && keepChanging(run, place),
    place.restarted && keepRestarting(run),
    place.deleted && keepDeleting(run, place),
  ]);
}

/** The history so far, with the stats of each place as they are now. */
export async function historyOf(run) {
  for (const place of run.history.places)
    place.stats = (await insist(run, place.queue.stats)).answer;
  return run.history;
}

/**
 * Runs the flows, or `only` some, and returns the history: all that the callers saw, and when. The `stage`
 * has the `time`, the `api` and the faults, and its `keepSweeping` resolves when the run is over.
 */
export async function play({ seed, messages, only }, stage) {
  const { time, api, sweepMs } = stage;
  const batch = Math.min(400, Math.max(12, Math.ceil(messages / 1000)));
  const flows = Object.entries(flowsFor(batch)).filter(([name]) => only?.includes(name) ?? true);
  if (only && flows.length < only.length) throw new Error(`Not all of ${only} are flows.`);
  const { bus, places } = await build(api, Object.fromEntries(flows));
  const forbidden = await forbiddenRequests(api, bus);
  const run = {
    time,
    api,
    bus,
    batch,
    dice: dice(`${seed}/callers`),
    history: {
      places,
      messages: [],
      sends: [],
      receives: [],
      browses: [],
      admitted: [],
      stops: [],
      channels: [],
      retained: [],
    },
    transactions: 0,
    target: stage.target,
    startFaults: stage.startFaults,
    keepSweeping: () => stage.keepSweeping(Object.assign(run, { deliveredAt: time.now() })),
    isAlwaysKeyed: stage.isAlwaysKeyed,
    isSending: true,
    longestPauseMs: () => (run.isSending ? 2000 : 2 * sweepMs),
  };
  const flowsWith = (trait) => flows.map(([, flow]) => flow).filter((flow) => flow[trait]);
  const listeners = await Promise.all(flowsWith('channel').map((flow) => listen(run, flow)));
  await stage.startFaults();
  const senders = flows.flatMap(([, flow]) => PRODUCERS.map((name) => [flow, name]));
  const shareOf = (index) => Math.floor((messages + index) / senders.length);
  const sending = Promise.all(senders.map((one, index) => produce(run, ...one, shareOf(index))));
  await Promise.all([
    sending.then(() => Object.assign(run, { isSending: false, deliveredAt: time.now() })),
    ...places.map((place) => attend(run, place, sending)),
    ...listeners.map((goOn) => goOn()),
    keepTrying(run, forbidden),
    run.keepSweeping().then(() => Object.assign(run, { isOver: true })),
  ]);
  for (const flow of flowsWith('retains')) await readRetained(run, flow);
  return historyOf(run);
}
