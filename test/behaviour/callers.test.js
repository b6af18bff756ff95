import { expect } from 'vitest';
import { A_WHILE, refusal } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { test } from '../support/users.js';

test('a key is shown once, and ends when it expires, is revoked, or loses its user', async ({
  api,
  backend,
  bus,
  user,
}) => {
  const ann = await user([['admin']], { groups: ['tellers'] });
  const whoami = () => ann.api.call('GET', '/v1/caller');
  expect(await whoami()).toEqual({
    user: ann.user,
    groups: ['tellers', '_SYSTEM.AllAuthenticated'],
  });
  const listed = await api.call('GET', `/v1/users/${ann.user}/keys`);
  expect(listed).toEqual({ keys: [{ id: expect.any(String), createdAt: expect.any(String) }] });
  await api.call('PATCH', ann.keyPath, { expiresAt: new Date(Date.now() + A_WHILE).toISOString() });
  await whoami();
  await backend.pass(A_WHILE);
  expect((await refusal(whoami())).detail).toContain('expired');
  await api.call('PATCH', ann.keyPath, { expiresAt: null });
  await whoami();
  await api.call('DELETE', `/v1/users/${ann.user}`);
  await api.call('PUT', `/v1/users/${ann.user}`, {});
  expect(await refusal(whoami())).toMatchObject({ status: 401 });
  expect(await api.call('GET', `${bus.path}/grants`)).toEqual({ grants: [] });
});

test('a revoked key or grant ends a long poll that is under way', async ({ api, bus, user }) => {
  const queue = await bus.queue();
  const [ann, bob] = await Promise.all([1, 2].map(() => user([['receiver', 'orders']])));
  const polls = [ann, bob].map((one) => refusal(one.at('orders').receive({ waitMs: 25_000 })));
  await Promise.all([
    api.call('DELETE', ann.keyPath),
    api.call('DELETE', `${bus.path}/grants/${bob.granted[0].id}`),
  ]);
  await queue.send('after');
  expect(await Promise.all(polls)).toMatchObject([{ status: 401 }, { status: 403 }]);
  expect((await queue.browse()).messages).toMatchObject([{ state: 'waiting', deliveryCount: 1 }]);
});

test('no header but the key says who is calling', async ({ backend, bus }) => {
  const headers = {
    'x-user': 'admin',
    'x-forwarded-user': 'admin',
    'x-amzn-oidc-identity': 'admin',
  };
  const response = await fetch(`${backend.url}${bus.path}`, { headers });
  expect(await response.json()).toMatchObject({ status: 401 });
});

test("administrators cannot make themselves audit administrators, and the broker's own users are fixed", async ({
  api,
  bus,
  user,
}) => {
  const [operator, auditor] = await Promise.all([
    user([], { groups: ['_SYSTEM.Administrators'] }),
    user([], { groups: ['_SYSTEM.AuditAdministrators'] }),
  ]);
  const { call } = operator.api;
  const attempts = [
    () => call('PATCH', `/v1/users/${operator.user}`, { groups: ['_SYSTEM.AuditAdministrators'] }),
    () => call('POST', `/v1/users/${auditor.user}/keys`),
    () => call('POST', `${bus.path}/grants`, { user: operator.user, role: 'auditAdmin' }),
    () => call('PATCH', '/v1/deployment', { audit: false }),
    () => auditor.api.call('POST', `${bus.path}/grants`, { user: auditor.user, role: 'admin' }),
  ];
  for (const attempt of attempts) expect(await refusal(attempt())).toMatchObject({ status: 403 });
  for (const name of ['admin', '_SYSTEM.push']) {
    expect((await refusal(api.call('PUT', `/v1/users/${name}`, {}))).detail).toContain(
      "broker's own",
    );
  }
});

test('the command line makes a user, grants, traces and audits', async ({ backend, bus }) => {
  const as = (key) => (line) =>
    runBusway([...line.split(' '), '--bus', bus.name], {
      env: { BUSWAY_URL: backend.url, BUSWAY_API_KEY: key },
    });
  const admin = as(backend.apiKey);
  const name = `shop-${bus.name}`;
  await Promise.all([admin(`create user ${name} groups=${name}s`), bus.queue({ trace: 'on' })]);
  const [created, , granted] = await Promise.all([
    admin(`key create ${name}`),
    admin(`grant connector --group ${name}s`),
    admin(`grant sender,browser orders --user ${name}`),
  ]);
  const shop = as(created.stdout.trim());
  await shop('send orders placed --correlation-id 4711');
  expect((await shop('receive orders')).stderr).toContain('needs the role receiver for "orders"');
  expect((await shop('trace 4711')).stdout).toMatch(new RegExp(`sent +orders +${name}`));
  expect((await admin('list grants')).stdout).toMatch(/sender +orders/);
  await admin(`revoke ${granted.stdout.split('\n')[0]}`);
  expect((await admin('audit --outcome refused --json')).json()).toMatchObject([
    { user: name, action: 'receive' },
  ]);
  const [{ keys }] = (await admin(`key list ${name} --json`)).json();
  await admin(`key revoke ${name} ${keys[0].id}`);
  expect((await shop('whoami')).stderr).toContain('not known');
});
