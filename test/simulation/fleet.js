import { BrokerError, Throttled } from '../../shared/errors.ts';
import { within } from '../../shared/ports/clock.ts';
import { NotReached } from '../../shared/ports/outbound.ts';
import { allDrainers } from '../../shared/workers/drains/all.ts';
import { drain } from '../../shared/workers/drains/drain.ts';
import { sweep } from '../../shared/workers/sweep/sweep.ts';
import { intercepted, resent } from '../support/in-process.js';
import { outside } from './outside.js';

/** The most that a handler's clock is wrong by, either way. */
export const SKEW_MS = 300;
const BUDGET_MS = 50_000;

/** The odds for each port call, answer, event or group token. */
export const ODDS = {
  diedBefore: 0.004,
  diedAfter: 0.004,
  throttled: 0.004,
  stalled: 0.002,
  replyLost: 0.004,
  resent: 0.02,
  answerLost: 0.02,
  eventDropped: 0.2,
  eventDoubled: 0.2,
  turnDropped: 0.1,
  turnDoubled: 0.1,
};

export const isChunk = ({ put }) => put?.m !== undefined;
export const isNewChunk = (write) =>
  isChunk(write) && !write.if?.some(([, test]) => test === 'equals');

const never = () => new Promise(() => {});
const unavailable = (message) => new BrokerError('Unavailable', message);

/** A power cut is not among the faults, and a wait for the disk would let real time in. */
const withoutSync = (store) =>
  intercepted(store, (name, call, [writes]) =>
    ['write', 'commit'].includes(name) ? store[name](writes, { lazy: true }) : call(),
  );

/** Lambda instances, which serve one request or event at a time, and the faults that strike them. */
export function fleet({ base, handler }, time, { below, chance }, sabotage) {
  const struck = {};
  const crashes = [];
  const idle = [];
  let isStormy = false;

  function strikes(fault) {
    if (!isStormy || !chance(ODDS[fault])) return false;
    struck[fault] = (struck[fault] ?? 0) + 1;
    return true;
  }

  const sound = {
    catalog: withoutSync(base.catalog),
    store: withoutSync(base.store),
    blobs: base.blobs,
    groupTokens: intercepted(base.groupTokens, async (name, call) => {
      if (['offer', 'putBack', 'finish'].includes(name) && strikes('turnDropped')) return undefined;
      if (name === 'offer' && strikes('turnDoubled')) await call();
      return call();
    }),
    events: {
      async publish(event) {
        if (strikes('eventDropped')) return;
        for (let copies = strikes('eventDoubled') ? 2 : 1; copies > 0; copies--)
          time.after(below(200), () => wake(event));
      },
    },
  };
  const ports = { ...sound, ...sabotage.ports?.(sound) };
  const { target, port } = outside(time, call);
  const outbound = sabotage.outbound?.(port) ?? port;

  function launch() {
    const instance = { isDead: false };
    // Nothing is thrown into the handler: one that has died runs no catch and no finally.
    function die() {
      instance.isDead = true;
      instance.onDeath();
      return never();
    }
    async function unreliably(name, call, [write]) {
      if (instance.isDead) return never();
      if (strikes('diedBefore')) return die();
      await time.sleep(strikes('stalled') ? below(4000) : 1 + below(4));
      if (strikes('throttled')) throw new Throttled();
      const attempt = () => time.instantly(call);
      // Resent, a send without a key may be stored twice, which the checker would take for a fault.
      const isResent = name === 'write' && !isNewChunk(write) && strikes('resent');
      const result = await (isResent
        ? resent(attempt, write, () => time.sleep(below(200)))
        : attempt());
      if (instance.isDead) return never();
      if (strikes('diedAfter')) return die();
      if (strikes('replyLost')) throw unavailable('The reply was lost.');
      return result;
    }
    /** Time passes at the other end, which may be another handler. */
    async function afar(call) {
      if (instance.isDead) return never();
      await time.sleep(1 + below(20));
      const result = await call();
      if (strikes('diedAfter')) return die();
      if (strikes('replyLost')) throw new NotReached('The connection was reset.');
      return result;
    }
    const skew = below(2 * SKEW_MS + 1) - SKEW_MS;
    const own = Object.entries(ports).map(([name, port]) => [name, intercepted(port, unreliably)]);
    return Object.assign(
      instance,
      handler({
        ...Object.fromEntries(own),
        outbound: {
          ...outbound,
          deliver: (...all) => afar(() => outbound.deliver(...all)),
          call: (...all) => afar(() => outbound.call(...all)),
        },
        clock: { now: () => time.now() + skew, after: time.after },
        distributed: true,
        blobThresholdBytes: 3000,
        warn: (_, cause) => noteCrash(cause),
      }),
    );
  }

  /** Every injected fault is a BrokerError, so any other error is the broker's own. */
  function noteCrash(error) {
    if (error instanceof Error && !(error instanceof BrokerError)) crashes.push(error.stack);
  }

  function invoke(work) {
    const warm = idle.splice(below(idle.length), 1)[0];
    const instance = warm && !warm.isDead ? warm : launch();
    return new Promise((resolve, reject) => {
      instance.onDeath = () => reject(unavailable('The handler died.'));
      work(instance)
        .finally(() => idle.push(instance))
        .then(resolve, reject);
    });
  }

  function wake(event) {
    invoke(async ({ broker }) => {
      if (event.type === 'WorkDue') return void (await sweep(broker, BUDGET_MS));
      const result = await drain(broker, allDrainers, event, within(broker.clock, BUDGET_MS));
      // What is left of an outbox is for the sweep.
      if (result === 'outOfTime' && event.type !== 'OutboxReady')
        await broker.events.publish(event);
    }).catch(noteCrash);
  }

  const serve = ({ method, path, body, headers }) =>
    invoke(({ api }) => api.call(method, path, body, headers));
  const route = sabotage.route?.(serve) ?? serve;

  async function call(method, path, body, headers) {
    const answer = await route({ method, path, body, headers });
    if (strikes('answerLost')) throw unavailable('The answer was lost.');
    return answer;
  }

  return {
    struck,
    crashes,
    target,
    wake,
    call,
    startFaults() {
      isStormy = true;
    },
    stopFaults() {
      isStormy = false;
    },
  };
}
