import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { refusal } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { scratchFolder } from '../support/embedded.js';
import { test } from '../support/users.js';

const SECRET = `whsec_${'A'.repeat(32)}`;

/** One of everything, with each thing written before what it needs. */
const everything = (near, far) => ({
  users: { [`${near}-ann`]: { groups: ['shop'] } },
  buses: {
    [near]: {
      description: 'The shop',
      grants: [
        { user: `${near}-ann`, role: 'connector' },
        { group: 'shop', role: 'SENDER', destination: 'orders' },
      ],
      bridges: { copy: { source: 'orders', target: 'events', targetTopic: 'orders' } },
      policies: { 'audit.>': { exceptionDestination: 'failed' } },
      destinations: {
        front: { type: 'alias', target: 'east', useAllQueuePoints: true },
        east: { type: 'alias', target: 'orders', queuePoints: ['orders@east'] },
        abroad: { type: 'alias', target: 'stock', targetBus: 'depot' },
        orders: {
          engines: ['main', 'east'],
          closedQueuePoints: ['main'],
          exceptionDestination: { bus: near, destination: 'failed' },
        },
        failed: {
          exceptionDestination: 'orders',
          mediation: 'stamp',
          reliability: 'reliable_persistent',
        },
        'odd / 100%': null,
        events: {
          type: 'topicSpace',
          topicSyntax: 'sib',
          channel: 'all',
          subscriptions: { copies: { deliverTo: 'failed' }, own: {} },
        },
      },
      links: { depot: { remoteBus: far, exceptionDestination: 'failed' } },
      mediations: { stamp: { handlers: [{ type: 'setProperties', properties: { seen: true } }] } },
      channels: { all: {} },
      transports: { hook: { type: 'http', secret: { secret: 'HOOK' } } },
      engines: { east: { blockedRetryTimeoutMs: 100 } },
    },
    [far]: { destinations: { stock: {} } },
  },
});

const summary = ({ steps }) => steps.map(({ action, item }) => `${action} ${item.name}`).sort();

test('apply orders its own dependencies, changes nothing the second time, and export round-trips', async ({
  connect,
  bus,
}) => {
  const [near, far] = [`${bus.name}-a`, `${bus.name}-b`];
  const busway = connect({ bus: near });
  const definitions = busway.definitions();
  const file = everything(near, far);
  expect((await refusal(definitions.plan(file, { secrets: {} }))).message).toContain(
    'needs the secret "HOOK"',
  );
  const secrets = { HOOK: SECRET };
  const first = await definitions.apply(file, { secrets });
  expect(JSON.stringify(first)).not.toContain(SECRET);
  expect(await busway.queue('failed').show()).toMatchObject({ exceptionDestination: 'orders' });
  await busway.queue('front').send('hello');
  expect((await busway.queue('orders').stats()).points).toContainEqual({
    name: 'orders@east',
    depth: 1,
  });
  expect((await definitions.apply(file, { secrets })).steps).toEqual([]);

  const exported = await definitions.export([near, far]);
  expect(JSON.stringify(exported)).not.toContain(SECRET);
  expect(exported.buses[near].destinations.orders).toEqual({
    type: 'queue',
    engines: ['main', 'east'],
    closedQueuePoints: ['main'],
    exceptionDestination: 'failed',
  });
  expect(await definitions.plan(exported, { delete: true })).toEqual({ steps: [], extra: [] });

  const other = { HOOK: SECRET.replaceAll('A', 'B') };
  expect(summary(await definitions.apply(file, { secrets: other }))).toEqual(['modify hook']);
  expect((await definitions.plan(file, { secrets: other })).steps).toEqual([]);
});

test('apply deletes only when told to, and never messages or what an application has made', async ({
  connect,
  bus,
  user,
}) => {
  const definitions = connect().definitions();
  const file = (destinations, grants) => ({ buses: { [bus.name]: { destinations, grants } } });
  const events = { type: 'topicSpace', topicAccessCheckRequired: false };
  await definitions.apply(file({ full: {}, empty: {}, turned: { maxMessages: 5 }, events }));
  await bus.at('full').send('kept');
  await (await user([['receiver', 'events']])).at('events').subscribe('mine');
  const { grants } = (await definitions.export([bus.name])).buses[bus.name];
  const next = file({ events, turned: { type: 'alias', target: 'events' } }, grants);

  const { result: careful } = await refusal(definitions.apply(next));
  expect(careful.failures).toMatchObject([{ detail: expect.stringContaining('type') }]);
  expect(careful.extra.map(({ name }) => name)).toEqual(['empty', 'full']);

  const { result } = await refusal(definitions.apply(next, { delete: true }));
  expect(summary(result)).toEqual(['delete empty', 'delete full', 'replace turned']);
  expect(result.failures).toMatchObject([
    { code: 'DestinationNotEmpty', step: { item: { name: 'full' } } },
  ]);
  expect(await bus.at('full').contents()).toEqual(['kept']);
  expect(await refusal(bus.at('empty').show())).toMatchObject({ status: 404 });
  expect(await bus.at('turned').show()).toMatchObject({ type: 'alias' });
  expect(await bus.at('events').subscription('mine').show()).toMatchObject({ name: 'mine' });
});

test('a step that is refused stops no other, but holds back the deletions', async ({
  connect,
  bus,
}) => {
  await bus.queue({}, 'old');
  const destinations = {
    good: {},
    bad: { exceptionDestination: 'missing' },
    a: { type: 'alias', target: 'b' },
    b: { type: 'alias', target: 'a' },
  };
  const grants = [
    { group: 'g', role: 'sender' },
    { group: 'g', role: 'connector', destination: 'good' },
  ];
  const definitions = connect().definitions();
  const { result } = await refusal(
    definitions.apply({ buses: { [bus.name]: { destinations, grants } } }, { delete: true }),
  );
  expect(
    result.failures.map(({ step }) => step.item.settings.role ?? step.item.name).sort(),
  ).toEqual(['a', 'b', 'bad', 'connector']);
  expect((await definitions.export([bus.name])).buses[bus.name]).toEqual({
    destinations: { good: { type: 'queue' }, old: { type: 'queue' } },
    grants: [grants[0]],
  });
});

test('many grants change at once, and the audit trail has each', async ({ api, bus, connect }) => {
  const grants = ['a', 'b', 'c'].map((destination) => ({
    group: 'g',
    role: 'sender',
    destination,
  }));
  const change = (body) => api.call('PATCH', `${bus.path}/grants`, body);
  expect(await change({ add: grants.slice(0, 2) })).toEqual({ count: 2 });
  const last = { add: grants.slice(1), remove: [grants[0]] };
  expect(await change(last)).toEqual({ count: 2 });
  expect(await refusal(change({ add: [grants[0], { ...grants[0], group: 'h' }] }))).toMatchObject({
    status: 400,
  });
  const { grants: held } = await api.call('GET', `${bus.path}/grants`);
  expect(held.map(({ destination }) => destination).sort()).toEqual(['b', 'c']);
  const criteria = [];
  for await (const record of connect().audit()) criteria.push(record.criteria);
  expect(criteria).toContainEqual(last);
});

test('the command line plans, applies and exports a file as people save it', async ({
  backend,
  bus,
  onTestFinished,
}) => {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const busway = (...args) =>
    runBusway(args, {
      cwd: folder.path,
      env: { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey },
    });
  const save = (...lines) =>
    writeFileSync(
      join(folder.path, 'a.yaml'),
      `\uFEFF${['buses:', `  ${bus.name}:`, '    destinations:  ', '', ...lines.map((line) => `      ${line}`)].join('\r\n')}`,
    );
  await bus.queue({ maxMessages: 5, trace: 'on' });
  await bus.queue({}, 'stray');

  save('007:', 'orders: { maxMessages: 9 }');
  expect(await busway('plan', 'a.yaml', '--check')).toMatchObject({
    status: 2,
    stdout: [
      `+ destination 007 on bus ${bus.name}`,
      '    type: "queue"',
      `~ destination orders on bus ${bus.name}`,
      '    maxMessages: 5 -> 9',
      '    trace: "on" -> (default)',
      `? destination stray on bus ${bus.name}`,
      'To do: create 1, modify 1. Not in the file: 1, which --delete would delete.\n',
    ].join('\n'),
  });
  expect((await busway('apply', 'a.yaml')).stdout).toContain('Done: create 1, modify 1.');
  expect((await busway('plan', 'a.yaml', '--check')).status).toBe(0);
  expect((await busway('plan', 'a.yaml', '--check', '--delete')).status).toBe(2);
  for (const name of ['b.yaml', 'b.json']) {
    await busway('export', bus.name, '--out', name);
    expect((await busway('plan', name, '--delete')).stdout).toBe('No changes.\n');
  }
  expect(
    JSON.parse(readFileSync(join(folder.path, 'b.json'))).buses[bus.name].destinations.orders,
  ).toEqual({ type: 'queue', maxMessages: 9 });

  save('orders: { maxMesages: 9 }');
  expect((await busway('apply', 'a.yaml')).stderr).toMatch(/a\.yaml: .*orders.*"maxMessages"/);
  save('orders:', 'orders:');
  expect((await busway('apply', 'a.yaml')).stderr).toContain('"orders" is there twice, at line 6');
});

test('a type changes past its subscriptions, or else what was there comes back', async ({
  connect,
  bus,
}) => {
  const definitions = connect().definitions();
  const apply = (destinations) =>
    definitions.apply({ buses: { [bus.name]: { destinations } } }, { delete: true });
  await definitions.apply({
    buses: {
      [bus.name]: {
        engines: { main: { blockedRetryTimeoutMs: 1 } },
        destinations: { it: { type: 'topicSpace', subscriptions: { one: {} } } },
      },
    },
  });
  expect(summary(await apply({ it: { maxMessages: 3 } }))).toEqual([
    'delete one',
    'modify main',
    'replace it',
  ]);
  expect((await refusal(apply({ it: { type: 'alias', target: 'missing' } }))).message).toContain(
    '"missing"',
  );
  expect(await bus.at('it').show()).toMatchObject({
    type: 'queue',
    maxMessages: 3,
    blockedRetryTimeoutMs: 5000,
  });
});
