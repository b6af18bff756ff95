import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { expect } from 'vitest';
import { applyDefinitions } from '../../shared/api/definitions/manage.ts';
import { afterSweep, comesToHold, eventually, refusal } from '../support/behaviour.js';
import { runBusway } from '../support/command.js';
import { scratchFolder } from '../support/embedded.js';
import { test as base } from '../support/users.js';

const test = base.extend({
  /** Applies one bus's definitions, a change at a time. `traffic` runs after each change. */
  apply: ({ bus, connect }, use) =>
    use((definition, { traffic, ...options } = {}) => {
      const { administration } = connect().definitions();
      let turn = Promise.resolve();
      function call(operation) {
        if (!traffic || operation.method === 'GET') return administration(operation);
        const answer = turn.then(() => administration(operation));
        turn = answer.catch(() => {}).then(() => traffic(operation));
        return turn.then(() => answer);
      }
      return applyDefinitions(call, { buses: { [bus.name]: definition } }, options);
    }),
  async command({ backend }, use) {
    const folder = scratchFolder();
    await use((verb, text, ...args) => {
      writeFileSync(join(folder.path, 'a.yaml'), text);
      return runBusway([verb, 'a.yaml', ...args], {
        cwd: folder.path,
        env: { BUSWAY_URL: backend.url, BUSWAY_API_KEY: backend.apiKey },
      });
    });
    folder.remove();
  },
});

const space = (subscriptions, settings) => ({ type: 'topicSpace', subscriptions, ...settings });
const alias = (target) => ({ type: 'alias', target });
const names = (steps) => steps.map(({ item }) => item.settings.role ?? item.name).sort();
const failed = ({ failures }) => names(failures.map(({ step }) => step));

/** Traffic to a destination. `confirmed` has the bodies that it has accepted. */
function sender(destination, fields) {
  const confirmed = [];
  async function traffic() {
    const body = String(confirmed.length);
    await destination.send({ body, ...fields }).then(
      () => confirmed.push(body),
      ({ code }) => expect(['DestinationNotFound', 'SendNotAllowed']).toContain(code),
    );
  }
  return { confirmed, traffic };
}

test('a cut-over waits for all that lies behind its new target', async ({ apply, bus }) => {
  const destinations = { old: {}, hub: space({}), events: alias('old') };
  await apply({ destinations });
  const { confirmed, traffic } = sender(bus.at('events'), {});
  const result = await apply(
    {
      destinations: {
        ...destinations,
        events: alias('entry'),
        entry: {},
        hub: space({ billing: { deliverTo: 'front' } }),
        front: alias('invoices'),
        invoices: {},
      },
      bridges: { feed: { source: 'entry', target: 'hub', targetTopic: 'paid' } },
    },
    { traffic },
  );
  expect(result.failures).toEqual([]);
  const early = await bus.at('old').contents();
  expect(early.length).toBeLessThan(confirmed.length);
  await comesToHold(bus.at('invoices'), confirmed.slice(early.length));
});

test('a new topic space accepts nothing before it has its subscriptions', async ({
  apply,
  bus,
}) => {
  const { confirmed, traffic } = sender(bus.at('events'), { topic: 'paid' });
  const file = (audit) => ({ destinations: { events: space({ billing: {}, audit }) } });
  const first = await apply(file({ deliverTo: 'mistyped' }), { traffic });
  expect([failed(first), names(first.begun), confirmed]).toEqual([['audit'], ['events'], []]);
  await apply(file({}), { traffic });
  expect(confirmed).toEqual(['0']);
  for (const name of ['billing', 'audit'])
    await comesToHold(bus.at('events').subscription(name), confirmed);
  expect((await apply(file({}))).steps).toEqual([]);
});

test.for([
  ['subscription', { destinations: { next: space({ billing: { deliverTo: 'missing' } }) } }],
  ['policy', { policies: { 'next.>': {}, next: { exceptionDestination: 'missing' } } }],
  ['grant', { grants: [{ user: 'missing', role: 'sender', destination: '*' }] }],
  ['bridge', { bridges: { copy: { source: 'next', target: 'missing' } } }],
])(
  'a refused %s stops the cut-over, and nothing unrelated',
  async ([kind, bad], { apply, bus }) => {
    await apply({ destinations: { old: {}, events: alias('old') } });
    const { failures, skipped } = await apply({
      ...bad,
      destinations: { old: {}, events: alias('next'), next: {}, other: {}, ...bad.destinations },
    });
    expect(failures.map(({ step }) => step.item.kind)).toEqual([kind]);
    expect(names(skipped)).toContain('events');
    expect(await bus.at('events').show()).toMatchObject({ target: 'old' });
    expect(await bus.at('other').show()).toMatchObject({ type: 'queue' });
  },
);

test('a queue is never without its protection, wherever that is written', async ({
  apply,
  bus,
  user,
}) => {
  const outsider = await user([['receiver']]);
  const guard = { inheritDefaultRoles: false };
  const outcomes = new Set();
  const traffic = async () => outcomes.add((await refusal(outsider.at('hr.pay').receive())).code);
  const file = (policy, own) => ({
    policies: { 'hr.>': { exceptionDestination: 'hr.failed', ...policy } },
    destinations: { 'hr.pay': own, 'hr.failed': {} },
  });
  for (const next of [file(guard, {}), file({}, guard), file(guard, {})])
    expect((await apply(next, { traffic })).failures).toEqual([]);
  expect(outcomes).toContain('Forbidden');
  expect(await bus.at('hr.pay').show()).toMatchObject({ exceptionDestination: 'hr.failed' });
});

test('a queue that stays keeps all that it needs, and the rest goes', async ({
  apply,
  bus,
  connect,
}) => {
  const needed = {
    policies: { 'hr.>': { inheritDefaultRoles: false } },
    mediations: { stamp: { handlers: [] } },
    destinations: {
      'hr.pay': { type: 'queue', exceptionDestination: 'failed', mediation: 'stamp' },
      failed: { type: 'queue', exceptionDestination: 'hr.pay' },
      copies: { type: 'queue' },
    },
    bridges: { copy: { source: 'hr.pay', target: 'copies', selector: 'false' } },
    grants: [
      { group: 'hr', role: 'connector' },
      { group: 'hr', role: 'receiver', destination: 'hr.>' },
      { group: 'hr', role: 'none', destination: 'hr.board*', profile: true },
      { group: 'audit', role: 'browser', destination: 'h?.**', profile: true },
    ],
  };
  await apply({
    ...needed,
    policies: { ...needed.policies, 'shop.>': { maxMessages: 5 } },
    destinations: { ...needed.destinations, 'shop.orders': {}, front: alias('hr.pay') },
    grants: [...needed.grants, { group: 'hr', role: 'sender' }, { group: 'x', role: 'connector' }],
  });
  await bus.at('hr.pay').send('salary');
  await comesToHold(bus.at('hr.pay'), ['salary']);
  const left = async () => (await connect().definitions().export([bus.name])).buses[bus.name];

  expect(failed(await apply({}, { delete: true }))).toEqual(['hr.pay']);
  const kept = await left();
  expect(kept).toEqual({ ...needed, grants: expect.arrayContaining(needed.grants) });
  expect(kept.grants).toHaveLength(needed.grants.length);

  await bus.at('hr.pay').drain();
  expect((await apply({}, { delete: true })).failures).toEqual([]);
  expect(await left()).toEqual({});
});

test('what is still named is not deleted', async ({ apply, bus }) => {
  const staying = { front: alias('orders'), pay: { exceptionDestination: 'failed' } };
  await apply({ destinations: { ...staying, orders: {}, failed: {}, unused: {} } });
  const result = await apply({ destinations: staying }, { delete: true });
  expect(failed(result)).toEqual(['failed', 'orders']);
  expect(result.failures.map(({ code }) => code)).toEqual(['InUse', 'InUse']);
  await bus.at('front').send('still works');
  expect(await refusal(bus.at('unused').show())).toMatchObject({ status: 404 });
});

test('a topic space goes with all its subscriptions, or stays with all', async ({
  apply,
  backend,
  bus,
  connect,
}) => {
  const transports = { out: { type: 'http', address: `${backend.url}/nowhere` } };
  const tuning = { '_SYSTEM.export.out': { selector: 'false' } };
  const file = {
    transports,
    destinations: { events: space({ a: {}, b: {}, ...tuning }, { export: ['out'] }) },
  };
  await apply(file);
  const events = bus.at('events');
  const late = sender(events, { topic: 'paid' });
  await apply({ transports }, { delete: true, traffic: late.traffic });
  expect(late.confirmed).toEqual([]);
  expect(await refusal(events.show())).toMatchObject({ status: 404 });

  await apply(file);
  const impossible = { transports, destinations: { events: alias('missing') } };
  expect(failed(await apply(impossible, { delete: true }))).toEqual(['events']);
  await events.send({ body: 'kept', topic: 'paid' });
  for (const name of ['a', 'b']) await comesToHold(events.subscription(name), ['kept']);
  await events.subscription('a').drain();
  expect(failed(await apply({}, { delete: true }))).toEqual(['events']);
  const definitions = { buses: { [bus.name]: file } };
  expect((await connect().definitions().plan(definitions, { delete: true })).steps).toEqual([]);
});

test("an export's tuning is exported, and is in force before the export is", async ({
  apply,
  backend,
  bus,
  connect,
  otherBus,
}) => {
  const name = '_SYSTEM.export.out';
  const tuning = { selector: 'personal = false', maxFailedDeliveries: null };
  await bus.part('transports', 'out', { type: 'http', address: `${backend.url}/nowhere` });
  const events = await bus.topicSpace({ export: ['out'] });
  const definitions = connect().definitions();
  const exported = async () => (await definitions.export([bus.name])).buses[bus.name];
  const untuned = await exported();
  expect(untuned.destinations.events).toEqual({ type: 'topicSpace', export: ['out'] });
  await events.subscription(name).modify(tuning);
  const file = await exported();
  expect(file.destinations.events.subscriptions).toEqual({ [name]: tuning });
  expect((await apply(file, { delete: true })).steps).toEqual([]);
  expect(await apply(untuned)).toMatchObject({ steps: [], extra: [{ name }] });

  const copy = await otherBus.topicSpace();
  const { administration } = definitions;
  const { traffic } = sender(copy, { topic: 'hr', properties: { personal: true } });
  await applyDefinitions((operation) => administration(operation).finally(traffic), {
    buses: {
      [otherBus.name]: {
        ...file,
        transports: { out: { ...file.transports.out, secret: undefined } },
      },
    },
  });
  await eventually(async () => expect(await copy.stats()).toMatchObject({ depth: 0 }));
  expect(await copy.subscription(name).contents()).toEqual([]);
  expect(await copy.subscription(name).show()).toMatchObject({ maxFailedDeliveries: 5 });
});

test('the plan shows all that will go, and what is in the way', async ({
  apply,
  bus,
  command,
  user,
}) => {
  const { user: name, keyPath } = await user();
  const users = (await command('plan', 'users: {}', '--delete')).stdout;
  expect(users).toContain(
    [
      `- user ${name}`,
      `    deletes its API key ${keyPath.split('/').at(-1)}`,
      `    deletes the grant user=${name} role=connector on bus ${bus.name}\n`,
    ].join('\n'),
  );

  await apply({ destinations: { orders: {}, prices: space({}), front: alias('orders') } });
  await bus.at('orders').send(['a', 'b', 'c']);
  await bus.at('prices').send(['x', 'y'].map((topic) => ({ body: '1', topic, retain: true })));
  await eventually(async () => expect(await bus.at('prices').stats()).toMatchObject({ depth: 0 }));
  const file = { buses: { [bus.name]: { destinations: { front: alias('orders'), prices: {} } } } };
  expect((await command('plan', JSON.stringify(file), '--delete')).stdout).toContain(
    [
      `± destination prices on bus ${bus.name}`,
      '    type: "topicSpace" -> "queue"',
      '    deletes 2 retained publications',
      `- destination orders on bus ${bus.name}`,
      '    stays while it holds 3 messages',
      `    stays while the destination front on bus ${bus.name} names it`,
    ].join('\n'),
  );
});

test('the plan shows what stays with a queue, and that a new type takes --delete', async ({
  apply,
  bus,
  command,
}) => {
  await apply({
    policies: { orders: { maxMessages: 9 } },
    destinations: { orders: { exceptionDestination: 'failed' }, failed: {}, unused: {} },
    grants: [{ group: 'shop', role: 'sender', destination: 'orders' }],
  });
  await bus.at('orders').send('a');
  const planOf = async (definition, ...args) =>
    (await command('plan', JSON.stringify({ buses: { [bus.name]: definition } }), ...args)).stdout;
  expect(await planOf({ destinations: { unused: alias('orders') } })).toContain(
    '    is refused without --delete, since its type changes',
  );
  expect(await planOf({}, '--delete')).toContain(
    `- destination failed on bus ${bus.name}\n    stays while the destination orders on bus ${bus.name} stays as it is`,
  );
  const { steps, skipped } = await apply({}, { delete: true });
  expect(names(skipped)).toEqual(['failed', 'orders', 'sender']);
  expect(steps.filter(({ waitsFor }) => waitsFor)).toEqual(skipped);
});

test('an engine that the file empties goes at the next apply', async ({ apply, backend }) => {
  await apply({ engines: { east: {} }, destinations: { orders: { engines: ['east'] } } });
  const moved = () => apply({ destinations: { orders: {} } }, { delete: true });
  expect((await moved()).failures).toMatchObject([
    { code: 'InUse', detail: expect.stringContaining('only has to drain') },
  ]);
  await backend.pass(3000);
  await afterSweep(backend, async () => expect((await moved()).failures).toEqual([]));
  expect((await moved()).steps).toEqual([]);
});

test("two destinations become each other's exception destination as their types change", async ({
  apply,
}) => {
  await apply({ destinations: { a: space({ one: {} }), b: alias('a') } });
  const destinations = { a: { exceptionDestination: 'b' }, b: { exceptionDestination: 'a' } };
  expect((await apply({ destinations }, { delete: true })).failures).toEqual([]);
  expect((await apply({ destinations }, { delete: true })).steps).toEqual([]);
});

test("an application's subscription stays after a takeover", async ({ apply, api, bus, user }) => {
  const file = { destinations: { events: space({}, { topicAccessCheckRequired: false }) } };
  await apply(file);
  await (await user([['receiver', 'events']])).at('events').subscribe('billing');
  const { user: owner } = await api.call('GET', '/v1/caller');
  await bus.at('events').subscription('billing').modify({ owner });
  await apply(file, { delete: true });
  expect(await bus.at('events').subscription('billing').show()).toMatchObject({ owner });
});

test('a queue that the file exempts from a policy is never under it', async ({ apply, bus }) => {
  const plain = { destinations: { 'shop.orders': {} } };
  await apply(plain);
  const { confirmed, traffic } = sender(bus.at('shop.orders'), {});
  await traffic();
  const exempt = { maxMessages: 100, exceptionDestination: 'shop.failed' };
  const guarded = {
    policies: { 'shop.>': { maxMessages: 1, overflowPolicy: 'discardOld' } },
    destinations: { 'shop.orders': exempt, 'shop.failed': {} },
  };
  for (const file of [guarded, plain])
    expect((await apply(file, { traffic, delete: true })).failures).toEqual([]);
  await comesToHold(bus.at('shop.orders'), confirmed);
});

test('no result holds a secret', async ({ apply, backend }) => {
  const apiKey = 'key-0123456789abcdef';
  const result = await apply({
    transports: { hook: { type: 'http' } },
    links: {
      paris: {
        address: backend.url,
        apiKey,
        remoteBus: 'x',
        knownAs: 'x',
        exceptionDestination: 'failed',
      },
    },
    destinations: {
      failed: { exceptionDestination: 'retry' },
      retry: { exceptionDestination: 'failed' },
    },
  });
  expect(failed(result)).toEqual(['paris']);
  expect(result.secrets[0].secret).toMatch(/^whsec_/);
  const deletion = await apply({}, { delete: true });
  for (const text of [JSON.stringify([result, deletion]), inspect(result, { depth: null })])
    expect(text).not.toMatch(/key-0123|whsec_|secretDigest/);
});

test.for([
  ['links: { a: { apiKey:s3cr3t-0123456789 } }', 'Unknown field'],
  ['links: { a: { apiKey: *s3cr3t-0123456789 } }', 'needs quotes'],
  ['links: { a: { address: "http://ann:s3cr3t@127.0.0.1" } }', 'cannot hold a user'],
  ['links: { a: { apiKey: { secret: bw_s3cr3t } } }', 'which is not set'],
  ['transports: { a: { type: http } }', 'made a secret for transport a'],
])('the command line shows no secret of %s', async ([part, expected], { bus, command }) => {
  const { stdout, stderr } = await command('apply', `buses: { ${bus.name}: { ${part} } }`);
  expect(stdout + stderr).toContain(expected);
  expect(stdout + stderr).not.toMatch(/s3cr3t|whsec_/);
});
