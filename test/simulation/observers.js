import { BrokeOff } from '../../shared/ports/outbound.ts';
import { insist } from './callers.js';
import { deliveryOf, numberOf } from './consumers.js';

/** Notes each push as a receive. The target cannot know whether its answer was acted on. */
export function bePushedTo(run, place) {
  run.target.onPush = (events) => {
    const isPoison = ({ data }) => run.history.messages[numberOf({ body: data })].isPoison;
    if (events.some(isPoison) && run.dice.chance(0.5)) throw new BrokeOff('The target crashed.');
    const now = run.time.now();
    const noted = { place, began: now, ended: now, isAnswered: true, deliveries: [] };
    run.history.receives.push(noted);
    return events.filter(({ id, data, deliverycount }) => {
      const delivery = deliveryOf(run, noted, { id, body: data, deliveryCount: deliverycount });
      const verb = isPoison({ data }) ? 'nack' : 'ack';
      delivery.settled = { ...noted, verb, outcome: 'unknown' };
      return verb === 'nack';
    });
  };
}

/** Resolves, once it has begun to listen, to a function that goes on until the run is over. */
export async function listen(run, flow) {
  const path = `${run.bus.path}/channels/${flow.channel}/messages`;
  let { cursor } = await run.api.call('GET', path);
  const heard = [];
  run.history.channels.push({ flow, heard });
  return async () => {
    while (!run.isOver) {
      const query = new URLSearchParams({ cursor, limit: run.batch });
      const { answer } = await insist(run, () => run.api.call('GET', `${path}?${query}`));
      cursor = answer.cursor;
      heard.push(...answer.messages.map(numberOf));
      if (answer.messages.length < run.batch) await run.time.sleep(run.longestPauseMs());
    }
  };
}

/** Subscribes when all is quiet, and notes what the topics have retained. */
export async function readRetained(run, flow) {
  const subscription = flow.queue.subscription('newcomer');
  await run.startFaults();
  await insist(run, () => run.api.call('PUT', subscription.path, {}));
  await run.keepSweeping();
  const { answer } = await insist(run, () => subscription.browse({ limit: 1000 }));
  run.history.retained.push({ flow, seen: answer.messages.map(numberOf) });
}
