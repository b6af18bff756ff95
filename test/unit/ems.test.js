import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importerFor } from '../../importers/ems/importer.ts';
import { migrate } from '../support/migration.js';

const SPACE = 'EMS.Topic.Space';

function run(files, options) {
  const result = migrate(importerFor, files, options);
  const failed = result.findings.filter(({ verdict }) => verdict === 'failed');
  return { ...result, bus: result.definitions.buses?.default, failed };
}

const live = (text, bus) => run(text, { isLive: true, definitions: { buses: { default: bus } } });

test.for([
  ['exclusive', { receiveExclusive: true, exclusivePolicy: 'standby' }],
  ['expiration=10min', { expirationMs: 600_000 }],
  ['expiration = 5', { expirationMs: 5000 }],
  ['flowcontrol=10MB', { flowControlBytes: 10 * 1024 ** 2 }],
  ['flowControl', { flowControlBytes: 256 * 1024 }],
  ['maxbyte=1KB, maxmsg=1000', { maxBytes: 1024, maxMessages: 1000 }],
  ['overflowPolicy=Discard Old secure', { overflowPolicy: 'discardOld', secure: true }],
  ['maxRedelivery=3,redeliveryDelay=45sec', { maxFailedDeliveries: 3, redeliveryDelayMs: 45_000 }],
  ['trace', { trace: 'on' }],
  ['trace=body', { trace: 'body' }],
])('a queue keeps %s', ([properties, settings]) => {
  const { bus, failed } = run(`create queue q ${properties}`);
  expect(failed).toEqual([]);
  expect(bus.destinations.q).toMatchObject(settings);
});

test('a queue is open unless it or a wildcard is secure, and that is pointed out', () => {
  const { bus, findings } = run({ 'queues.conf': 'open\npay.in\npay.* secure,maxRedelivery=4' });
  expect(bus.policies['pay.*']).toEqual({ autoCreate: true, secure: true, maxFailedDeliveries: 4 });
  expect(bus.destinations['pay.in']).toEqual({});
  expect(bus.destinations.open.secure).toBe(false);
  expect(findings.filter(({ isRisk }) => isRisk)).toMatchObject([{ file: 'queues.conf', line: 1 }]);
});

test('setprop clears what it does not list, and says so', () => {
  const { bus, findings } = run('create queue q maxmsgs=5,secure\nsetprop queue q secure,trace');
  expect(bus.destinations.q.maxMessages).toBeUndefined();
  expect(findings.at(-3)).toMatchObject({
    attribute: 'maxmsgs',
    note: expect.stringMatching(/Cleared/),
  });
});

test('a bad property or line fails alone', () => {
  const { bus, failed } = run(`create queue q global,exclusive,maxmsgs=many,secrue,maxbytes=1
create queue "r
create topic t exclusive
create queue.foo exclusive`);
  expect(failed.map(({ line, attribute }) => [line, attribute])).toEqual([
    [1, 'exclusive'],
    [1, 'maxmsgs'],
    [1, 'secrue'],
    [2, undefined],
    [3, 'exclusive'],
  ]);
  expect(bus.destinations).toMatchObject({
    q: { maxBytes: 1 },
    'queue.foo': { receiveExclusive: true },
  });
});

test('line ends, tabs, case and blank lines change nothing', () => {
  expect(run('\uFEFF\r\n\tCREATE\tQueue q  MAXBYTES=1kb  \r\n').definitions).toEqual(
    run('create queue q maxbytes=1KB').definitions,
  );
});

const files = {
  acl: 'QUEUE=$sys.undelivered GROUP=ops PERM=browse,purge\nTOPIC=pay.> USER=ana PERM=durable',
  bridges: `[topic:pay.*]\n queue=archive selector="kind like ('A_%')"`,
  durables: 'pay.events audit clientid=ledger,nolocal,selector="amount > 100"',
  topics: 'pay.> secure,maxmsgs=9,channel=fast,export="RV"',
  queues: 'archive exclusive,import="RV"\norders@HQ global',
  channels: '[fast]\naddress = 239.1.2.3:7500\nmaxtime = 60',
  transports: '[RV]\ntype = tibrv\nnetwork =',
};
const named = (nameOf) =>
  Object.fromEntries(Object.entries(files).map(([kind, text], at) => [nameOf(kind, at), text]));
const variables = { RV_URL: 'https://rv.example', HQ_URL: 'https://hq.example' };

test('configuration files fit together in any order', () => {
  const { bus, failed } = run(
    named((kind) => `${kind}.conf`),
    { variables },
  );
  expect(failed).toEqual([]);
  expect(bus).toMatchObject({
    transports: { RV: { type: 'http', address: 'https://rv.example' } },
    channels: { fast: { retentionMs: 60_000 } },
    links: { HQ: { apiKey: { secret: 'HQ_API_KEY' } } },
    destinations: {
      archive: { import: ['RV'] },
      orders: { type: 'foreign', targetBus: 'HQ' },
      [SPACE]: {
        secure: true,
        topicPolicies: [{ topic: 'pay.>', maxMessages: 9, channel: 'fast', export: ['RV'] }],
        subscriptions: {
          'ledger:audit': { topic: 'pay.events', noLocal: true, consumer: 'ledger' },
        },
      },
    },
  });
  expect(Object.values(bus.bridges)).toEqual([
    { source: SPACE, topic: 'pay.*', target: 'archive', selector: "kind like 'A_%'" },
  ]);
  expect(bus.grants).toEqual([
    { group: 'ops', role: 'connector' },
    { group: 'ops', role: 'browser', destination: '_SYSTEM.Exception.Destination.main' },
    { user: 'ana', role: 'connector' },
    { user: 'ana', role: 'receiver', destination: SPACE, topic: 'pay' },
    { user: 'ana', role: 'receiver', destination: SPACE },
    { user: 'ana', role: 'receiver', destination: SPACE, subscription: 'ledger:audit' },
  ]);
});

test('a file with another name is known by its content, or else reported', () => {
  expect(
    run(
      named((_, at) => `${at}.txt`),
      { variables },
    ).definitions,
  ).toEqual(
    run(
      named((kind) => `${kind}.conf`),
      { variables },
    ).definitions,
  );
  expect(run({ 'a.txt': 'foo secure' }).failed[0].note).toContain('queues.conf');
});

test('an export with no address names the variable', () => {
  expect(run('create topic t export="RV"').failed[0].note).toContain('--var RV_URL');
});

test('no password reaches the report', () => {
  const { definitions, findings } = run(
    'create user ann "Ann" password=hunter2\nset password ann hunter2\nset pasword ann hunter2\nadd member ops ann',
  );
  expect(definitions.users.ann).toEqual({ description: 'Ann', groups: ['ops'] });
  expect(JSON.stringify(findings)).not.toContain('hunter2');
});

test('on a live broker, commands change only what they name', () => {
  const { bus, purges, printed, failed } = live(
    `addprop queue foo trace=body
removeprop queue foo maxbytes
addprop queue gone trace
purge queue $sys.undelivered
show queue foo
delete queue old`,
    { destinations: { foo: { maxMessages: 3, maxBytes: 9 }, old: {} } },
  );
  expect(bus).toEqual({ destinations: { foo: { maxMessages: 3, trace: 'body' } } });
  expect(purges).toEqual([{ bus: 'default', destination: '_SYSTEM.Exception.Destination.main' }]);
  expect(printed[1]).toBe(' Properties: *secure,maxmsgs=3,*maxRedelivery=5,trace=body');
  expect(failed).toMatchObject([{ line: 3 }]);
});

test('a topic needs no creating on a live broker, and a line of topics.conf works alone', () => {
  const traced = live('addprop topic news trace\naddprop topic news secure', {
    channels: { c: {} },
  });
  expect(live('news channel=c', traced.bus).bus.destinations[SPACE]).toMatchObject({
    trace: 'on',
    secure: true,
    topicPolicies: [{ topic: 'news', channel: 'c' }],
  });
});

test('any text gives valid definitions', () => {
  const among = (words) => fc.constantFrom(...words.split(' '));
  const word = fc.oneof(
    among(
      'a a.* > a@b __proto__ secure global exclusive trace import=T channel=c maxmsgs=1 user=u',
    ),
    among(
      'group=g send durable nolocal source=queue:a target=topic:b target=queue:b [queue:a] [x]',
    ),
    fc.string(),
  );
  const command = fc.tuple(
    among('create addprop setprop removeprop delete grant revoke show purge'),
    among('queue topic durable bridge user admin'),
  );
  const line = fc
    .tuple(fc.option(command, { nil: [] }), fc.array(word, { maxLength: 4 }))
    .map((parts) => parts.flat().join(' '));
  const file = among('script queues.conf topics.conf bridges.conf acl.conf channels.conf');
  const text = fc.array(line, { maxLength: 30, size: 'max' }).map((lines) => lines.join('\n'));
  fc.assert(
    fc.property(text, file, text, fc.boolean(), (script, name, other, isLive) => {
      for (const finding of run({ first: script, [name]: other }, { isLive }).findings)
        expect(finding.line).toBeGreaterThan(0);
    }),
    { seed: 7222, numRuns: 300 },
  );
});
