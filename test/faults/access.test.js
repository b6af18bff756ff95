import { expect, test, vi } from 'vitest';
import { metered } from '../../cli/cost/meter.ts';
import { BrokerError } from '../../shared/errors.ts';
import { warn } from '../../shared/log.ts';
import { nameToPath } from '../../shared/validation/path-names.ts';
import { sweep } from '../../shared/workers/sweep/sweep.ts';
import { numbered } from '../support/api.js';
import { refusal } from '../support/behaviour.js';
import { drainByForwarding } from '../support/drains.js';
import { inProcess, intercepted } from '../support/in-process.js';

async function withUser(onTestFinished, ...grants) {
  const world = await inProcess(onTestFinished);
  const admin = world.handler();
  await admin.api.call('PUT', '/v1/users/ann', { groups: ['shop'] });
  const { id, key } = await admin.api.call('POST', '/v1/users/ann/keys');
  for (const role of ['connector', ...grants])
    await admin.api.call('POST', `${admin.path}/grants`, { group: 'shop', role });
  const trail = async (query) => (await admin.api.call('GET', `/v1/audit?${query}`)).records;
  return { ...world, admin, key, id, trail };
}

test('a warm authorised request makes no more store calls than an administrator, and reads no settings', async ({
  onTestFinished,
}) => {
  const { base, clock, handler, admin, key } = await withUser(onTestFinished, 'sender', 'receiver');
  await admin.queue();
  await admin.topicSpace();
  async function callsAs(apiKey) {
    const [store, catalog] = [metered(base.store), metered(base.catalog)];
    const own = handler({ store, catalog }, { apiKey });
    async function round(topic) {
      await own.at('orders').send({ body: 'x', replyTo: 'orders' });
      await own.at('orders').ack(await own.at('orders').receive());
      await own.at('events').send({ topic, body: 'x' });
    }
    await round('warm');
    for (const meter of [store, catalog]) meter.reading();
    for (const topic of numbered(50)) await round(topic);
    const warm = [store.reading(50).calls, catalog.reading().calls];
    clock.advance(1000);
    await round('later');
    return [...warm, catalog.reading().calls];
  }
  const [own, administrators] = [await callsAs(key), await callsAs(undefined)];
  expect([own, own[1]]).toEqual([administrators, 0]);
});

test('another warm handler follows a revocation within the second', async ({ onTestFinished }) => {
  const { clock, handler, admin, key, id } = await withUser(onTestFinished, 'sender');
  await admin.queue();
  const queue = handler({}, { apiKey: key }).at('orders');
  await queue.send('warm');
  await admin.api.call('PATCH', '/v1/users/ann', { groups: [] });
  clock.advance(1000);
  expect(await refusal(queue.send('x'))).toMatchObject({ status: 403 });
  await admin.api.call('DELETE', `/v1/users/ann/keys/${id}`);
  clock.advance(1000);
  expect(await refusal(queue.send('x'))).toMatchObject({ status: 401 });
});

test('a flood of bad credentials, or of refusals, costs the trail a bounded number of writes', async ({
  onTestFinished,
}) => {
  const { base, clock, handler, key, trail } = await withUser(onTestFinished);
  const store = metered(base.store);
  const own = handler({ store });
  const knock = (name, apiKey) =>
    refusal(
      own.api.call('GET', own.at(name).path, undefined, { authorization: `Bearer ${apiKey}` }),
    );
  for (const n of numbered(1000)) await knock(n, `bw_${n}`);
  expect(store.reading().calls).toBe(1);
  for (const n of numbered(1000)) await knock(n, key);
  expect(store.reading().calls).toBe(30);
  clock.advance(60_000);
  await knock('x', 'bw_again');
  expect((await trail('action=authenticate')).map(({ repeats }) => repeats)).toEqual([
    undefined,
    999,
  ]);
});

test('no change is made without its record, even by a handler that dies', async ({
  onTestFinished,
}) => {
  const { base, handler, admin, trail } = await withUser(onTestFinished);
  const failingAfter = (count) => {
    let left = count;
    return intercepted(base.store, (name, call) =>
      name === 'write' && left-- <= 0
        ? Promise.reject(new BrokerError('Unavailable', 'Dead.'))
        : call(),
    );
  };
  await refusal(handler({ store: failingAfter(0) }).queue({}, 'unrecorded'));
  expect(await refusal(admin.at('unrecorded').show())).toMatchObject({ status: 404 });
  await handler({ store: failingAfter(1) }).queue();
  expect(await trail('destination=orders')).toMatchObject([
    { user: 'admin', action: 'putDestination', outcome: 'unknown' },
  ]);
});

test("records expire, and the deployment's switch stops the trail", async ({ onTestFinished }) => {
  const { base, clock, admin, trail } = await withUser(onTestFinished);
  const deployment = (settings) => admin.api.call('PATCH', '/v1/deployment', settings);
  await deployment({ audit: false, traceRetentionMs: 60_000 });
  const { messages } = await (await admin.queue()).send({
    body: 'x',
    properties: { JMS_TIBCO_MSG_TRACE: 'body' },
  });
  const trace = async () =>
    (await admin.api.call('GET', `${admin.path}/trace?id=${messages[0].id}`)).records;
  expect([await trace(), await trail('destination=orders')]).toMatchObject([[{ body: 'x' }], []]);
  expect(await trail('action=modifyDeployment')).toMatchObject([
    { before: { audit: true }, after: { audit: false } },
  ]);
  clock.advance(62_000);
  expect(await trace()).toEqual([]);
  clock.advance(400 * 86_400_000);
  await base.store.deleteExpired(clock.now());
  expect(await base.store.scan({ pk: 'audit', limit: 1 })).toEqual([]);
});

test('keys and bodies never reach the log, whatever fails', async ({ onTestFinished }) => {
  const { base, handler, admin, key } = await withUser(onTestFinished, 'sender', 'receiver');
  const log = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  const body = 'card 4111 1111';
  await admin.part('transports', 'hook', { type: 'http', address: 'http://127.0.0.1:9/' });
  await admin.part('mediations', 'm', { handlers: [{ type: 'transport', transport: 'hook' }] });
  const { uuid } = await (await admin.queue({ mediation: 'm', exceptionDestination: '' })).show();
  await admin.at('orders').send(body);
  const outbound = {
    ...base.outbound,
    call: (_, __, json) => Promise.reject(new Error(`Cannot read ${json}`)),
  };
  await drainByForwarding(
    handler({ warn, outbound }).broker,
    { bus: 'default', destination: 'orders', uuid },
    () => true,
  );
  const broken = intercepted(base.store, () => Promise.reject(new Error('The disk is on fire.')));
  for (const ports of [{ warn }, { warn, store: broken }]) {
    const own = handler(ports, { apiKey: key });
    await Promise.allSettled([
      own.at('orders').send(body),
      own.at('orders').post('messages', `{"messages": [${body}`),
      own.api.call('GET', own.path, undefined, { authorization: `Bearer ${key}x` }),
      sweep(own.broker, 1000),
    ]);
  }
  const logged = log.mock.calls.join();
  expect(logged).toMatch(/Messages wait.*on fire/);
  expect([key, '4111 1111'].filter((secret) => logged.includes(secret))).toEqual([]);
});

const token = (claims) =>
  `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.signature`;

test("a token's groups count, also in the background, and none can pass for another", async ({
  onTestFinished,
}) => {
  const { handler } = await inProcess(onTestFinished);
  const authentication = { method: 'jwt', administrators: ['root'], groupsClaim: 'groups' };
  const as = (sub, groups = []) =>
    handler(
      { authentication },
      {
        apiKey: token({ sub, groups }),
        authorizer: { jwt: { claims: { sub, groups: `[${groups.join(' ')}]` } } },
      },
    );
  const root = as('root');
  await root.part('mediations', 'm', { handlers: [{ type: 'reroute', to: ['end'] }] });
  const [, end] = [await root.queue({ mediation: 'm' }), await root.queue({}, 'end')];
  for (const role of ['connector', 'sender'])
    await root.api.call('POST', `${root.path}/grants`, { group: 'tellers', role });
  await as('ann', ['day shift', 'tellers']).at('orders').send('x');
  await drainByForwarding(
    root.broker,
    { bus: 'default', destination: 'orders', ...(await root.at('orders').show()) },
    () => true,
  );
  expect(await end.receive({ selector: "JMSXUserID = 'ann'" })).toHaveLength(1);
  const impostors = [
    as('eve', ['former tellers']),
    as('eve', ['_SYSTEM.Administrators']),
    as('admin'),
    handler({ authentication }),
  ];
  const refusals = await Promise.all(impostors.map((one) => refusal(one.at('orders').send('x'))));
  expect(refusals.map(({ status }) => status)).toEqual([403, 403, 401, 401]);
});

test('an IAM role is one user, whatever its path and session, and only where the deployment asks for that', async ({
  onTestFinished,
}) => {
  const { handler } = await inProcess(onTestFinished);
  const authentication = {
    method: 'iam',
    administrators: ['arn:aws:iam::111111111111:role/ops/Deployer'],
  };
  const authorizer = { iam: { userArn: 'arn:aws:sts::111111111111:assumed-role/Deployer/night' } };
  expect(await handler({ authentication }, { authorizer }).api.call('GET', '/v1/caller')).toEqual({
    user: 'arn:aws:iam::111111111111:role/Deployer',
    groups: expect.arrayContaining(['_SYSTEM.Administrators']),
  });
  expect(
    await refusal(handler({}, { authorizer, apiKey: 'none' }).api.call('GET', '/v1/caller')),
  ).toMatchObject({ status: 401 });
});

test('callers without credentials use only what is not secure, and only where that is allowed', async ({
  onTestFinished,
}) => {
  const { handler } = await inProcess(onTestFinished);
  await handler().queue({ secure: false }, 'open');
  await handler().queue();
  const send = (allowAnonymous, name, headers) =>
    handler({ authentication: { method: 'apiKey', allowAnonymous } })
      .at(name)
      .send('x', {}, { authorization: undefined, ...headers })
      .then(
        () => 201,
        ({ status }) => status,
      );
  const outcomes = [
    send(true, 'open'),
    send(true, 'orders'),
    send(false, 'open'),
    send(true, 'open', { origin: 'https://page.example' }),
  ];
  expect(await Promise.all(outcomes)).toEqual([201, 401, 401, 401]);
});

test('the deletion of a user that is cut short can be repeated, and leaves no grant', async ({
  onTestFinished,
}) => {
  const { base, handler, admin } = await withUser(onTestFinished);
  await admin.api.call('POST', `${admin.path}/grants`, { user: 'ann', role: 'admin' });
  const catalog = intercepted(base.catalog, (name, call, args) =>
    name === 'commit' && JSON.stringify(args).includes('grants#')
      ? Promise.reject(new BrokerError('Unavailable', 'Cut short.'))
      : call(),
  );
  expect(await refusal(handler({ catalog }).api.call('DELETE', '/v1/users/ann'))).toMatchObject({
    status: 503,
  });
  await admin.api.call('DELETE', '/v1/users/ann');
  expect((await admin.api.call('GET', `${admin.path}/grants`)).grants).toMatchObject([
    { group: 'shop' },
  ]);
});

test('an audit record is found from its own time, however the clock moves', async ({
  onTestFinished,
}) => {
  const { clock, handler, trail } = await withUser(onTestFinished);
  const now = () => {
    clock.advance(1);
    return clock.now();
  };
  await handler({ clock: { ...clock, now } }).queue();
  const [record] = await trail('action=putDestination');
  expect(await trail(`since=${record.at}`)).toEqual([record]);
});

test('with IAM, a user owns its things through the making of its record, but not past its deletion', async ({
  onTestFinished,
}) => {
  const { handler } = await inProcess(onTestFinished);
  const arn = (name) => `arn:aws:iam::111111111111:role/${name}`;
  const authentication = { method: 'iam', administrators: [arn('Ops')] };
  const [ops, shop] = ['Ops', 'Shop'].map((name) =>
    handler({ authentication, distributed: true }, { authorizer: { iam: { userArn: arn(name) } } }),
  );
  await ops.topicSpace();
  for (const role of ['connector', 'receiver'])
    await ops.api.call('POST', `${ops.path}/grants`, { group: '_SYSTEM.AllAuthenticated', role });
  const own = await shop.at('events').subscribe('s');
  const path = `/v1/users/${nameToPath(arn('Shop'))}`;
  await ops.api.call('PUT', path, {});
  expect(await own.receive()).toEqual([]);
  await ops.api.call('DELETE', path);
  expect(await refusal(own.receive())).toMatchObject({ status: 403 });
});
