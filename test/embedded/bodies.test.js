import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { afterEach, beforeEach, expect, vi } from 'vitest';
import { bodies, numbered } from '../support/api.js';
import { test as base } from '../support/behaviour.js';
import { startEndpoint } from '../support/endpoint.js';

const MIB = 1024 * 1024;
const LARGE = 'x'.repeat(4 * MIB);

// The server checks its transfers at intervals, so these tests decide when.
beforeEach(() => vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] }));
afterEach(() => vi.useRealTimers());

async function checkUntil(work) {
  let isDone = false;
  const result = work.finally(() => {
    isDone = true;
  });
  while (!isDone) {
    await Promise.race([setTimeout(300), result]);
    vi.advanceTimersByTime(5000);
  }
  return result;
}

const isPending = (promise) => Promise.race([promise.then(() => false), setTimeout(300, true)]);

const stallUploads = (begin, { path }, count) =>
  Promise.all(
    numbered(count).map(async () => {
      const request = begin(`${path}/messages/raw`, 4 * MIB, { expect: '100-continue' });
      await once(request, 'continue');
      await new Promise((resolve) => request.write('x'.repeat(70_000), resolve));
      return request;
    }),
  );

const test = base.extend({
  /** Sends the head of a request. Its body, and reading its answer, are left to the test. */
  async begin({ backend: { url, apiKey } }, use) {
    const requests = [];
    await use((path, length, { key = apiKey, method = 'POST', ...more } = {}) => {
      const headers = { authorization: `Bearer ${key}`, connection: 'keep-alive', ...more };
      if (length !== undefined) headers['content-length'] = length;
      const request = httpRequest(url + path, { method, headers, agent: false });
      request.on('error', () => {}).flushHeaders();
      request.answer = new Promise((resolve) => request.once('response', resolve));
      requests.push(request);
      return request;
    });
    for (const request of requests) request.destroy();
  },
});

test('a request is refused for its key, its role or its length before its body is sent', async ({
  api,
  bus,
  begin,
}) => {
  const path = `${(await bus.queue()).path}/messages/raw`;
  await api.call('PUT', '/v1/users/ann', {});
  const { key } = await api.call('POST', '/v1/users/ann/keys', {});
  const asked = vi.fn();
  const requests = [
    begin(path, MIB, { key: 'bw_wrong', expect: '100-continue' }).on('continue', asked),
    begin(path, MIB, { key }),
    begin(path, 6 * MIB),
    begin('/health', MIB, { method: 'GET' }),
  ];
  const answers = await Promise.all(requests.map(({ answer }) => answer));
  expect(answers.map(({ statusCode }) => statusCode)).toEqual([401, 403, 413, 413]);
  expect(asked).not.toHaveBeenCalled();
});

test('a key that is revoked while its body is on the way changes nothing', async ({
  api,
  backend,
  bus,
  begin,
}) => {
  await api.call('PUT', '/v1/users/ann', { groups: ['_SYSTEM.Administrators'] });
  const { key } = await api.call('POST', '/v1/users/ann/keys', {});
  const request = begin(`${bus.path}/policies/late`, 2, {
    key,
    method: 'PUT',
    expect: '100-continue',
  });
  await once(request, 'continue');
  await api.call('DELETE', '/v1/users/ann');
  await backend.pass(1);
  expect((await request.end('{}').answer).statusCode).toBe(401);
});

test('a body of unknown length is stored, or refused once it passes the limit', async ({
  bus,
  begin,
}) => {
  const queue = await bus.queue();
  const statuses = [];
  for (const body of [LARGE, LARGE + LARGE])
    statuses.push((await begin(`${queue.path}/messages/raw`).end(body).answer).statusCode);
  expect(statuses).toEqual([201, 413]);
  expect(await queue.stats()).toMatchObject({ depth: 1 });
});

test('stalled uploads hold up no smaller send, and lose their place to one that waits', async ({
  bus,
  begin,
}) => {
  const queue = await bus.queue();
  const stalled = await stallUploads(begin, queue, 20);
  await queue.send('small');
  await queue.send('x'.repeat(MIB / 2));
  const large = queue.send(LARGE);
  expect(await isPending(large)).toBe(true);
  await checkUntil(large);
  const answers = await checkUntil(Promise.all(stalled.map(({ answer }) => answer.then(json))));
  expect(new Set(answers.map(({ detail }) => detail))).toEqual(
    new Set(['The body came too slowly. Try again.']),
  );
  expect(await queue.stats()).toMatchObject({ depth: 3 });
});

test('uploads that are abandoned give their memory back', async ({ bus, begin }) => {
  const queue = await bus.queue();
  const requests = await stallUploads(begin, queue, 40);
  for (const request of requests) request.destroy();
  await Promise.all(numbered(20).map(() => queue.send(LARGE)));
  expect(await queue.stats()).toMatchObject({ depth: 20 });
});

test('requests that wait for their replies do not keep the replies out', async ({ bus }) => {
  const queue = await bus.queue();
  const answers = numbered(5).map(() => queue.post('request', { message: { body: LARGE } }));
  const requests = [];
  while (requests.length < 5) requests.push(...(await queue.receive({ waitMs: 5000 })));
  for (const { replyTo, correlationId } of requests)
    await bus.at(replyTo).send({ body: LARGE, correlationId });
  expect(bodies(await Promise.all(answers)).map(({ length }) => length / MIB)).toEqual([
    4, 4, 4, 4, 4,
  ]);
});

test('while answers go unread, a large receive waits without a lease, and a small one does not wait', async ({
  bus,
  begin,
}) => {
  const [unread, queue] = [await bus.queue({}, 'unread'), await bus.queue()];
  // Its answer is far more than a socket buffers.
  await unread.send({ bodyBase64: Buffer.from(LARGE).toString('base64') });
  for (const _ of numbered(12)) begin(`${unread.path}/messages`, 0, { method: 'GET' }).end();
  await queue.send('small');
  await setTimeout(500);
  expect(bodies(await queue.receive({ autoAck: true }))).toEqual(['small']);
  await queue.send(LARGE);
  const large = queue.receive();
  expect(await isPending(large)).toBe(true);
  expect(await queue.stats()).toMatchObject({ inFlight: 0 });
  expect(await checkUntil(large)).toMatchObject([{ deliveryCount: 1 }]);
});

test('large pushes share a budget, and all arrive', async ({ bus, onTestFinished }) => {
  let [calls, most] = [0, 0];
  const { url, requests } = await startEndpoint(onTestFinished, async () => {
    most = Math.max(most, ++calls);
    await setTimeout(2000);
    calls--;
  });
  await bus.part('transports', 'hook', { type: 'http', address: url });
  const space = await bus.topicSpace();
  for (const name of numbered(20)) await space.subscribe(name, { push: { transport: 'hook' } });
  await space.send(LARGE);
  while (requests.length < 20) await setTimeout(100);
  expect(most).toBeLessThanOrEqual(16);
});
