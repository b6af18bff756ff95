import { randomUUID } from 'node:crypto';
import { test as base, expect, inject, vi } from 'vitest';
import { Busway } from '../../client/index.ts';
import { bodies, busApi, httpApi } from './api.js';
import { embeddedBackend } from './embedded.js';

export const rig = inject('rig');

async function newBus(api) {
  const bus = busApi(api, `test-${randomUUID()}`);
  await api.call('PUT', bus.path, {});
  return bus;
}

/** A test with a bus of its own, on the rig if there is one and otherwise embedded. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the pattern to learn what a fixture needs.
  async backend({}, use) {
    const backend = rig
      ? (await import('./deployed.js')).deployedBackend(rig)
      : await embeddedBackend();
    await use(backend);
    await backend.close();
  },
  api: ({ backend }, use) => use(httpApi(backend)),
  bus: async ({ api }, use) => use(await newBus(api)),
  otherBus: async ({ api }, use) => use(await newBus(api)),
  async connect({ backend: { url, apiKey }, bus }, use) {
    const clients = [];
    await use((options) => {
      clients.push(new Busway({ url, apiKey, bus: bus.name, ...options }));
      return clients.at(-1);
    });
    await Promise.all(clients.map((client) => client.close()));
  },
});

/** Long enough for the next few calls to land inside it, even on a busy rig. */
export const A_WHILE = rig ? 4000 : 10_000;

export const eventually = (check) =>
  vi.waitFor(check, { timeout: 30_000, interval: rig ? 500 : 10 });

/** Resolves with a queue's messages, once their bodies are these. */
export const comesToHold = (queue, expected) =>
  eventually(async () => {
    const { messages } = await queue.browse({ limit: 1000 });
    expect(bodies(messages)).toEqual(expected);
    return messages;
  });

/** Sweeps until the check passes. */
export const afterSweep = (backend, check) =>
  eventually(async () => {
    await backend.sweep();
    return check();
  });

/** The error of a promise that must reject. */
export const refusal = (promise) =>
  promise.then(
    (answer) => Promise.reject(new Error(`Expected a refusal, but got ${JSON.stringify(answer)}`)),
    (error) => error,
  );
