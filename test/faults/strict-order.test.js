import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { BrokerError } from '../../shared/errors.ts';
import { inProcess, intercepted } from '../support/in-process.js';
import { noise, seeded } from '../support/random.js';

const PRODUCERS = 4;
const EACH = 2500;

/** A handler with a skewed clock, whose calls interleave, die before or after, and lose group tokens. */
function unreliable({ base, clock, handler }, random, faults) {
  const strikes = (kind, chance) => {
    const struck = random() < chance;
    if (struck) faults[kind] = (faults[kind] ?? 0) + 1;
    return struck;
  };
  const die = () => Promise.reject(new BrokerError('Unavailable', 'The handler died.'));
  const skew = Math.round(random() * 100 - 50);
  return handler({
    clock: { ...clock, now: () => clock.now() + skew },
    store: intercepted(base.store, async (_, call) => {
      if (random() < 0.3) await setImmediate();
      if (strikes('died', 0.004)) return die();
      const result = await call();
      return strikes('died', 0.004) ? die() : result;
    }),
    groupTokens: intercepted(base.groupTokens, async (name, call) => {
      if (name !== 'take' && strikes('dropped', 0.1)) return undefined;
      if (name === 'offer' && strikes('doubled', 0.1)) await call();
      return call();
    }),
  }).at('orders');
}

const tolerating = (promise, ...codes) =>
  promise.catch((error) => (codes.includes(error.code) ? undefined : Promise.reject(error)));

test.for(['destination', 'group'])(
  "10,000 messages from 4 producers arrive in each producer's order, through every fault, by %s",
  async (orderScope, { onTestFinished }) => {
    const rig = await inProcess(onTestFinished);
    const random = seeded(orderScope);
    const faults = { killed: 0, nacked: 0 };
    const settings = {
      maintainStrictMessageOrder: true,
      orderScope,
      exclusivePolicy: 'standby',
      consumerTimeoutMs: 3000,
      maxFailedDeliveries: 1000,
    };
    const steady = await rig.handler().queue(settings);
    const handlers = Array.from({ length: 5 }, () => unreliable(rig, random, faults));
    const any = () => handlers[Math.floor(random() * handlers.length)];

    async function produce(producer) {
      for (let sent = 0; sent < EACH; ) {
        const size = Math.min(EACH - sent, 1 + Math.floor(random() ** 4 * 130));
        const body = noise(random() < 0.2 ? 600 : 6, String(sent)).toString('hex');
        const messages = Array.from({ length: size }, (_, index) => ({
          body,
          groupId: String(producer),
          priority: index % 10,
          properties: { n: sent + index },
        }));
        const key = { 'idempotency-key': `${producer}/${sent}` };
        while (!(await tolerating(any().send(messages, {}, key), 'Unavailable')));
        sent += size;
      }
    }

    // For each producer: all before `next` have been seen, and all before `settled` acknowledged.
    const progress = Array.from({ length: PRODUCERS }, () => ({ next: 0, settled: 0 }));
    const violations = [];
    async function consume(name) {
      for (let life = 0; progress.some(({ next }) => next < EACH) && violations.length === 0; ) {
        const settledBefore = progress.map(({ settled }) => settled);
        const request = {
          consumer: `${name}/${life}`,
          max: 1 + Math.floor(random() * 60),
          leaseMs: 2000,
        };
        const batch = (await tolerating(any().receive(request), 'Unavailable')) ?? [];
        rig.clock.advance(batch.length > 0 ? 5 : 25);
        if (batch.length === 0) await setImmediate();

        const fate = random();
        const done = fate < 0.15 ? batch.slice(0, Math.floor(random() * batch.length)) : batch;
        const last = {};
        for (const {
          groupId,
          properties: { n },
        } of done) {
          const state = progress[groupId];
          const follows = last[groupId] === undefined || n === last[groupId] + 1;
          if (n > state.next || n < settledBefore[groupId] || !follows)
            violations.push({ groupId, n, ...state });
          state.next = Math.max(state.next, n + 1);
          last[groupId] = n;
        }
        if (done.length > 0 && (await tolerating(any().ack(done), 'Unavailable', 'LeaseLost'))) {
          for (const [groupId, n] of Object.entries(last))
            progress[groupId].settled = Math.max(progress[groupId].settled, n + 1);
        }
        if (done.length === batch.length) continue;
        if (fate < 0.05) {
          faults.killed++;
          life++;
        } else {
          faults.nacked++;
          await tolerating(any().nack(batch[done.length]), 'Unavailable', 'LeaseLost');
        }
      }
    }

    await Promise.all([
      ...progress.map((_, producer) => produce(producer)),
      ...['a', 'b', 'c'].map(consume),
    ]);
    expect(violations).toEqual([]);
    expect(progress.map(({ next }) => next)).toEqual(Array(PRODUCERS).fill(EACH));
    for (const kind of ['killed', 'nacked', 'died', 'dropped', 'doubled'])
      expect(faults[kind], kind).toBeGreaterThan(3);
    rig.clock.advance(10_000);
    await steady.drain({ consumer: 'last' });
    expect(await steady.stats()).toMatchObject({ depth: 0, discarded: {} });
  },
);
