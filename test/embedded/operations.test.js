import { test as base, expect } from 'vitest';
import { alsoOnSubscriptions, route } from '../../functions/http/route.ts';
import { allRoutes } from '../../functions/routes/all.ts';
import { DESTINATION } from '../../shared/api/values/paths.ts';
import { identify } from '../../shared/operations/identify.ts';
import { invoke } from '../../shared/operations/invoke.ts';
import { inProcess, intercepted } from '../support/in-process.js';

/** Every operation that is declared, however it is grouped. */
const declaredIn = (value) => {
  if (typeof value !== 'object' || value === null || '_zod' in value) return [];
  return 'run' in value ? [value] : Object.values(value).flatMap(declaredIn);
};
const operations = [
  ...new Set([
    ...declaredIn(import.meta.glob('../../shared/operations/*/*.ts', { eager: true })),
    ...allRoutes.map(({ operation }) => operation),
  ]),
];
const named = (name) => operations.find((operation) => operation.name === name);

/** These tell a caller only of itself, and of what it may use. */
const NEED_NO_GRANT = ['health', 'listBuses', 'metrics', 'openApi', 'showCaller'];
const ADMIN = { user: 'admin' };

/** Each set of names that an operation takes. */
function paramsFor({ params: { shape } }) {
  const all = Object.fromEntries(Object.keys(shape).map((name) => [name, 'it']));
  if (all.bus) all.bus = 'default';
  const { subscription, ...withoutSubscription } = all;
  const onSubscription = { ...all, destination: 'space' };
  if (!subscription) return [all];
  return shape.subscription.safeParse(undefined).success
    ? [withoutSubscription, onSubscription]
    : [onSubscription];
}

const test = base.extend({
  async bus({ onTestFinished }, use) {
    const { base, handler, clock } = await inProcess(onTestFinished);
    const root = handler();
    const queue = await root.queue({}, 'it');
    await (await root.topicSpace({}, 'space')).subscribe('it');
    await queue.send('kept');
    const writes = [];
    const watched = (port) =>
      intercepted(port, (name, call, [write]) => {
        const isAudit = write?.put?.pk === 'audit' || write?.delete?.pk === 'audit';
        if (['write', 'commit'].includes(name) && !isAudit) writes.push(write);
        return call();
      });
    const broker = { ...base, store: watched(base.store), catalog: watched(base.catalog) };
    async function user(name, ...grants) {
      await root.api.call('PUT', `/v1/users/${name}`, {});
      for (const grant of grants)
        await root.api.call('POST', `${root.path}/grants`, { user: name, ...grant });
      const { id, key } = await root.api.call('POST', `/v1/users/${name}/keys`, {});
      clock.advance(1000);
      return {
        ...(await identify(broker, { key })),
        revoke: () => root.api.call('DELETE', `/v1/users/${name}/keys/${id}`),
      };
    }
    const outcome = (operation, invocation) =>
      invoke(broker, operation, invocation).then(
        () => 'done',
        (error) => error.code ?? error,
      );
    /** The names of the operations, by how each ends. */
    async function outcomes(invocationFor) {
      const names = {};
      for (const operation of operations) {
        for (const params of paramsFor(operation)) {
          const code = await outcome(operation, { params, ...invocationFor(params) });
          names[code] = [...(names[code] ?? []), operation.name].sort();
        }
      }
      return names;
    }
    await use({ root, queue, clock, broker, writes, user, outcome, outcomes });
  },
});

test('each has a name of its own', () => {
  const names = operations.map(({ name }) => name);
  expect(new Set(names).size).toBe(names.length);
  expect(names).toEqual(
    expect.arrayContaining(['purge', 'importRecord', 'deleteLink', ...NEED_NO_GRANT]),
  );
});

test('each is audited, unless it only reads or is traffic', () => {
  const reads =
    /^(show|list|read|count|browse|(peek|stats|diagnose|dump|trace|health|metrics|openApi)$)/;
  const traffic =
    'ack detach extend importEvents importRecord nack publishOne receive receiveOnce release request send sendOne sendRaw transact transmit';
  const unaudited = operations.filter(({ name, audit }) => !audit && !reads.test(name));
  expect(unaudited.map(({ name }) => name).sort()).toEqual(traffic.split(' '));
});

test('one with no route, whose roles the test of routes cannot try, is listed here with its access', () => {
  const routed = allRoutes.map(({ operation }) => operation);
  const others = operations.filter((operation) => !routed.includes(operation));
  expect(Object.fromEntries(others.map(({ name, access }) => [name, access]))).toEqual({
    importRecord: 'deploymentAdmin',
    metrics: 'authenticated',
  });
});

test('a route cannot have a name that its operation would ignore', () => {
  expect(() =>
    alsoOnSubscriptions([route('POST', `${DESTINATION}/messages`, named('send'))]),
  ).toThrow('does not take the subscription');
});

test('each refuses a caller without grants, before its input is read', async ({ bus }) => {
  const caller = await bus.user('stranger');
  let reads = 0;
  const readInput = async () => {
    reads++;
    return { value: {} };
  };
  const { done, ...refused } = await bus.outcomes(() => ({ caller, readInput }));
  expect([done, Object.keys(refused), reads]).toEqual([
    NEED_NO_GRANT,
    ['Forbidden'],
    NEED_NO_GRANT.length,
  ]);
  expect(bus.writes).toEqual([]);
});

test('each but health refuses a caller without credentials, and one whose key has been revoked', async ({
  bus,
}) => {
  const revoked = await bus.user('former', { role: 'admin' });
  await revoked.revoke();
  bus.clock.advance(1000);
  for (const caller of [{ user: '_SYSTEM.anonymous' }, revoked]) {
    const { done, ...refused } = await bus.outcomes(() => ({ caller }));
    expect([done, Object.keys(refused)]).toEqual([['health'], ['Unauthenticated']]);
  }
  expect(bus.writes).toEqual([]);
});

test('each refuses by name a field that it does not know', async ({ bus }) => {
  for (const operation of operations) {
    const invocation = { caller: ADMIN, params: paramsFor(operation)[0], input: { unheardOf: 1 } };
    await expect(invoke(bus.broker, operation, invocation), operation.name).rejects.toMatchObject({
      code: 'InvalidRequest',
      message: expect.stringContaining('Unknown field "unheardOf"'),
    });
  }
  expect(bus.writes).toEqual([]);
});

test.for([
  ['an input that is no object', () => ({ input: 'text' })],
  ['JSON that is cut short', () => ({ readInput: async () => ({ json: '{"messages": [' }) })],
  ['a name that it does not take', (params) => ({ params: { ...params, queue: 'it' } })],
])('each refuses %s, even from an administrator', async ([, invocationFor], { bus }) => {
  const outcomes = await bus.outcomes((params) => ({ caller: ADMIN, ...invocationFor(params) }));
  expect(Object.keys(outcomes)).toEqual(['InvalidRequest']);
  expect(bus.writes).toEqual([]);
});

test('a value out of range, a bad name and a bad idempotency key are refused', async ({ bus }) => {
  const valid = {
    caller: ADMIN,
    params: { bus: 'default', destination: 'it' },
    input: { messages: [{ body: 'a' }] },
  };
  for (const fault of [
    { input: { messages: [{ body: 'a', priority: 42 }] } },
    { params: { bus: 'default', destination: 'it\n' } },
    { params: { bus: 'default' } },
    { idempotencyKey: '' },
  ])
    expect(await bus.outcome(named('send'), { ...valid, ...fault })).toBe('InvalidRequest');
  expect(bus.writes).toEqual([]);
  expect(await bus.outcome(named('send'), valid)).toBe('done');
  expect(bus.writes).toHaveLength(1);
});

test('a role on one destination does not pass for one on its bus', async ({ bus }) => {
  const caller = await bus.user(
    'team',
    { role: 'connector' },
    { role: 'admin', destination: 'it' },
  );
  const list = (params) => bus.outcome(named('listTransports'), { caller, params });
  expect(await list({ bus: 'default' })).toBe('Forbidden');
  expect(await list({ bus: 'default', destination: 'it' })).toBe('InvalidRequest');
});

test('a purge is audited, whether it is refused or done', async ({ bus }) => {
  const params = { bus: 'default', destination: 'it' };
  await bus.outcome(named('purge'), { caller: await bus.user('stranger'), params });
  expect(await invoke(bus.broker, named('purge'), { caller: ADMIN, params })).toMatchObject({
    count: 1,
  });
  const { records } = await bus.root.api.call('GET', '/v1/audit?action=purge');
  expect(records).toMatchObject([
    { user: 'stranger', outcome: 'refused', resource: { destination: 'it' } },
    { user: 'admin', outcome: 'done', count: 1 },
  ]);
});

test('a call that fails before it has started anything is audited as failed', async ({ bus }) => {
  const params = { bus: 'default', destination: 'it' };
  const input = { messages: [{ body: 'a' }] };
  await bus.outcome(named('load'), { caller: ADMIN, params, input, idempotencyKey: '' });
  const { records } = await bus.root.api.call('GET', '/v1/audit?action=load');
  expect(records).toMatchObject([{ outcome: 'failed', code: 'InvalidRequest' }]);
});

test('the input of a caller who is revoked during its upload is not read', async ({ bus }) => {
  const caller = await bus.user('former', { role: 'admin' });
  const outcome = await bus.outcome(named('send'), {
    caller,
    params: { bus: 'default', destination: 'it' },
    awaitUpload: () => caller.revoke().then(() => bus.clock.advance(1000)),
    readInput: async () => ({ json: '{' }),
  });
  expect(outcome).toBe('Unauthenticated');
});

test('an SQS attribute that validation would drop refuses its record', async ({ bus }) => {
  await bus.root.part('transports', 'it', { type: 'sqs' });
  await bus.queue.modify({ import: ['it'] });
  bus.clock.advance(1000);
  const importWith = (name) =>
    bus.outcome(named('importRecord'), {
      caller: ADMIN,
      params: { bus: 'default', transport: 'it' },
      input: { messageId: name, body: 'a', messageAttributes: { [name]: { stringValue: 'x' } } },
    });
  expect([await importWith('region'), await importWith('__proto__')]).toEqual([
    'done',
    'InvalidRequest',
  ]);
});

test('a field that is undefined is not there, so it clears no setting', async ({ bus }) => {
  await bus.queue.modify({ maxMessages: 5, sendAllowed: false });
  const { view } = await invoke(bus.broker, named('modifyDestination'), {
    caller: ADMIN,
    params: { bus: 'default', destination: 'it', subscription: undefined },
    input: { description: 'New', maxMessages: undefined, sendAllowed: null },
  });
  expect(view).toMatchObject({ description: 'New', maxMessages: 5, sendAllowed: true });
});

test('an anonymous caller uses a queue that is not secure only if the deployment allows that', async ({
  bus,
}) => {
  await bus.queue.modify({ secure: false });
  const send = (allowAnonymous) =>
    invoke({ ...bus.broker, authentication: { method: 'apiKey', allowAnonymous } }, named('send'), {
      caller: { user: '_SYSTEM.anonymous' },
      params: { bus: 'default', destination: 'it' },
      input: { messages: [{ body: String(allowAnonymous) }] },
      sourceIp: '127.0.0.1',
    });
  await expect(send(false)).rejects.toMatchObject({ code: 'Unauthenticated' });
  await send(true);
  expect((await bus.queue.contents()).sort()).toEqual(['kept', 'true']);
  const { records } = await bus.root.api.call('GET', '/v1/audit?action=authenticate');
  expect(records).toMatchObject([{ outcome: 'refused', sourceIp: '127.0.0.1' }]);
});

test("a protocol's own names for a call do not move its audit record", async ({ bus }) => {
  await invoke(bus.broker, named('purge'), {
    caller: ADMIN,
    params: { bus: 'default', destination: 'it' },
    calledAs: { action: 'clear', params: { bus: 'other', address: '/queues/it' } },
  });
  const { records } = await bus.root.api.call('GET', `${bus.root.path}/audit?action=clear`);
  expect(records).toMatchObject([{ resource: { address: '/queues/it', destination: 'it' } }]);
});
