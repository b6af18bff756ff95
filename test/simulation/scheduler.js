import { AsyncLocalStorage } from 'node:async_hooks';
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import { setImmediate } from 'node:timers/promises';
import { Decoder } from '@msgpack/msgpack';
import { vi } from 'vitest';
import { seeded } from '../support/random.js';

/** Seeds the broker's own chance too, since its ids decide sort order. */
export async function withSeededBroker(seed, work) {
  const [{ random }, { randomUUID }] = [Math, crypto];
  // The decoders' shared cache evicts at random, so what it held before would shift every later draw.
  const { keyDecoder } = new Decoder();
  const { maxKeyLength } = keyDecoder;
  keyDecoder.maxKeyLength = 0;
  let count = 0;
  // The test runner draws too, whenever it reports.
  const [inside, draw] = [new AsyncLocalStorage(), seeded(`${seed}/broker`)];
  Math.random = () => (inside.getStore() ? draw() : random());
  crypto.randomUUID = () =>
    crypto
      .createHash('md5')
      .update(`${seed}/${count++}`)
      .digest('hex')
      .replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');
  // A drain renews its lease on the real clock, and one that has died would go on doing so.
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  syncBuiltinESMExports();
  try {
    return await inside.run(true, work);
  } finally {
    inside.disable();
    vi.useRealTimers();
    keyDecoder.maxKeyLength = maxKeyLength;
    Math.random = random;
    crypto.randomUUID = randomUUID;
    syncBuiltinESMExports();
  }
}

/** Moves the clock from timer to timer, and only at rest, so the machine's speed decides nothing. */
export function scheduler(clock) {
  /** Latest first. */
  const timers = [];
  let working = 0;
  function after(ms, callback) {
    const timer = { due: clock.now() + Math.max(0, Math.ceil(ms)), callback };
    timers.splice(timers.findLastIndex(({ due }) => due > timer.due) + 1, 0, timer);
    return () => {
      timer.callback = undefined;
    };
  }
  return {
    now: clock.now,
    after,
    sleep: (ms) => new Promise((resolve) => after(ms, resolve)),
    /** Time stands still during this work. */
    instantly(work) {
      working++;
      return work().finally(() => working--);
    },
    async run(work) {
      let isOver = false;
      const end = () => {
        isOver = true;
      };
      work.then(end, end);
      for (await setImmediate(); !isOver; await setImmediate()) {
        if (working > 0) continue;
        if (timers.length === 0) throw new Error('Everything waits, and no timer is set.');
        clock.advance(timers.at(-1).due - clock.now());
        while (timers.at(-1)?.due === clock.now()) timers.pop().callback?.();
      }
      return work;
    },
  };
}
