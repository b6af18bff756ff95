import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importerFor } from '../../importers/mqsc/importer.ts';
import { migrate } from '../support/migration.js';
import { mqDump } from '../support/mq-dump.js';

function run(text, options) {
  const result = migrate(importerFor, text, options);
  const having = (verdict) => result.findings.filter((finding) => finding.verdict === verdict);
  const bus = result.definitions.buses?.default;
  return { ...result, bus, failed: having('failed'), approximated: having('approximated') };
}

const live = (text, bus, options) =>
  run(text, { isLive: true, definitions: { buses: { default: bus } }, ...options });

test("a local queue gets its attributes, and MQ's defaults for the rest", () => {
  const { bus, findings } = run(`* orders
def ql(orders) descr('Bob''s or+
* a comment inside
     ders') bothresh(3), boqname ('back') noshare trigger`);
  expect(bus.destinations.ORDERS).toEqual({
    description: "Bob's orders",
    maxFailedDeliveries: 3,
    exceptionDestination: 'back',
    receiveExclusive: true,
    maxMessages: 5000,
    propertyControl: 'MQ_COMPAT',
    reliability: 'RELIABLE_NONPERSISTENT',
  });
  expect(bus.destinations.back).toBeDefined();
  expect(findings).toContainEqual(expect.objectContaining({ attribute: 'DEFPSIST', isRisk: true }));
  expect(findings.find(({ attribute }) => attribute === 'TRIGGER')).toMatchObject({
    verdict: 'notApplicable',
    command: 'DEFINE QLOCAL(ORDERS)',
    line: 2,
  });
});

test('LIKE, the default object and REPLACE decide what is not stated', () => {
  const { bus, failed } = run(`ALTER QLOCAL(SYSTEM.DEFAULT.LOCAL.QUEUE) MAXDEPTH(9)
DEFINE QLOCAL(A) DEFPRTY(4); DEFINE QLOCAL(B) LIKE(A)
DEFINE NOREPLACE QLOCAL(A)
DEFINE QLOCAL(A) REPLACE`);
  expect(Object.keys(bus.destinations)).toEqual(['A', 'B']);
  expect(bus.destinations.B).toMatchObject({ maxMessages: 9, defaultPriority: 4 });
  expect(bus.destinations.A.defaultPriority).toBeUndefined();
  expect(failed).toMatchObject([{ line: 3 }]);
});

test('a bad value or statement fails alone', () => {
  const { bus, failed } = run(`DEFINE QLOCAL(A) DEFPRTY(12) MAXDEPTH(7) BOQNAME(A)
DEFINE QLOCAL('B
DEFINE QALIAS(X) TARGET(X)
DEFINE SUB(S) TOPICSTR('a') SELECTOR('a >')
DEFINE QLOCAL('constructor')`);
  expect(bus.destinations.A.maxMessages).toBe(7);
  expect(bus.destinations.A.exceptionDestination).toBeUndefined();
  expect(Object.keys(bus.destinations)).toEqual(['A', 'MQ.Topic.Space', 'constructor']);
  expect(bus.destinations['MQ.Topic.Space'].subscriptions).toBeUndefined();
  expect(new Set(failed.map(({ line }) => line))).toEqual(new Set([1, 2, 3, 4]));
});

test('line ends, tabs, case and blank lines change nothing', () => {
  expect(run('\uFEFF\r\n\tdefine\tqlocal(a) +  \r\n\r\n maxdepth( 5 )  \r\n').definitions).toEqual(
    run('DEFINE QLOCAL(A) MAXDEPTH(5)').definitions,
  );
});

const sender = `DEFINE QREMOTE(OUT) RNAME(IN) RQMNAME(QM2)
DEFINE QLOCAL(QM2) USAGE(XMITQ) MAXDEPTH(10)
DEFINE CHANNEL(C1) CHLTYPE(SDR) XMITQ(QM2) CONNAME('h(1414)') PROPCTL(ALL)`;

test('a transmission queue and its channel become a link', () => {
  const { bus } = run(sender, { variables: { QM2_URL: 'https://qm2.example' } });
  expect(bus.links.QM2).toMatchObject({
    address: 'https://qm2.example',
    apiKey: { secret: 'QM2_API_KEY' },
    maxMessages: 10,
    propertyControl: 'ALL',
  });
  expect(bus.destinations).toMatchObject({ OUT: { target: 'IN', targetBus: 'QM2' } });
  const altered = live('ALTER CHANNEL(C1) CHLTYPE(SDR) PROPCTL(NONE)', bus).bus;
  expect(altered.links.QM2).toEqual({ ...bus.links.QM2, propertyControl: 'NONE' });
});

test('a link with no URL leads to a bus beside this one, and the variable is named', () => {
  const { definitions, approximated } = run(sender);
  expect(definitions.buses.QM2).toEqual({ createOnly: true, destinations: { IN: {} } });
  expect(approximated[0].note).toContain('QM2_URL');
});

test('subscriptions and authority records follow topic objects and profiles', () => {
  const { bus, definitions, failed } = run(`DEFINE TOPIC(T) TOPICSTR('a/b')
DEFINE SUB(S) TOPICOBJ(T) TOPICSTR('#') DEST(PAY.IN) PSPROP(RFH2)
DEFINE QMODEL(M)
SET AUTHREC PRINCIPAL('ann') OBJTYPE(QMGR) AUTHADD(CONNECT)
SET AUTHREC PROFILE('PAY.**') GROUP('g') OBJTYPE(QUEUE) AUTHADD(PUT,GET,CHG)
SET AUTHREC PROFILE('PAY.**') GROUP('g') OBJTYPE(QUEUE) AUTHRMV(GET)
SET AUTHREC PROFILE('P*.I?') GROUP('g') OBJTYPE(QUEUE) AUTHADD(BROWSE)
SET AUTHREC PROFILE(M) GROUP('g') OBJTYPE(QUEUE) AUTHADD(GET)
SET AUTHREC PROFILE(T) GROUP('g') OBJTYPE(TOPIC) AUTHADD(SUB)`);
  expect(failed).toEqual([]);
  expect(bus.destinations[bus.mqTopicSpace]).toMatchObject({
    topicSyntax: 'mq',
    subscriptions: { S: { topic: 'a/b/#', deliverTo: 'PAY.IN', publishProperties: 'RFH2' } },
  });
  expect(definitions.users).toEqual({ ann: {} });
  expect(bus.grants).toEqual([
    { user: 'ann', role: 'connector' },
    { group: 'g', role: 'sender', destination: 'PAY.>' },
    { group: 'g', role: 'browser', destination: 'P*.I?', profile: true },
    { group: 'g', role: 'creator' },
    { group: 'g', role: 'receiver', destination: 'MQ.Topic.Space', topic: 'a/b' },
    { group: 'g', role: 'receiver', destination: 'MQ.Topic.Space' },
    { group: 'g', role: 'none', destination: 'PAY.**', profile: true },
  ]);
});

test("mqm's authority is granted once, and a transmission queue's goes to its link", () => {
  const { bus } = run(`${sender}
SET AUTHREC PROFILE(OUT) GROUP('mqm') OBJTYPE(QUEUE) AUTHADD(PUT,CHG)
SET AUTHREC PROFILE(QM2) GROUP('g') OBJTYPE(QUEUE) AUTHADD(PUT)`);
  expect(bus.grants).toEqual([
    { group: 'mqm', role: 'connector' },
    { group: 'mqm', role: 'admin' },
    { group: 'g', role: 'sender', destination: '_SYSTEM.Link.QM2' },
  ]);
});

test('on a live broker, commands change only what they name', () => {
  const { bus, purges, printed, failed } = live(
    `ALTER QLOCAL(Q) PROPCTL(NONE)
ALTER QLOCAL(Q) BOQNAME(GONE)
ALTER QLOCAL(GONE) PUT(DISABLED)
CLEAR QLOCAL(Q)
DISPLAY QLOCAL(Q) PROPCTL
DELETE QLOCAL(OLD)`,
    { destinations: { Q: { trace: 'body' }, OLD: {} } },
  );
  expect(bus).toEqual({ destinations: { Q: { trace: 'body', propertyControl: 'NONE' } } });
  expect(purges).toEqual([{ bus: 'default', destination: 'Q' }]);
  expect(printed).toEqual(['QUEUE(Q)', '   TYPE(QLOCAL)', '   PROPCTL(NONE)']);
  expect(failed.map(({ line }) => line).sort()).toEqual([2, 3]);
});

test('a topic object from an earlier script is asked for by name', () => {
  const text = 'DEFINE SUB(S) DEST(Q) TOPICIBJ(JOBS) PSPROP(NONE)';
  const bus = { destinations: { Q: {} } };
  expect(live(text, bus).failed[0].note).toContain('--var JOBS_TOPICSTR');
  const { destinations } = live(text, bus, { variables: { JOBS_TOPICSTR: 'jobs' } }).bus;
  expect(destinations['MQ.Topic.Space'].subscriptions.S.topic).toBe('jobs');
});

test('a large dump imports without a failure', () => {
  const { bus, failed } = run(mqDump({ objects: 1400, authorityRecords: 4500 }));
  expect(failed).toEqual([]);
  expect(Object.keys(bus.destinations)).toHaveLength(1261);
  expect(bus.grants.length).toBeGreaterThan(4500);
});

test('any text gives valid definitions', () => {
  const value = fc.oneof(
    fc.constantFrom('A', 'B', 'XMITQ', 'SDR', 'TOPIC', 'QUEUE', 'ALL', "'__proto__'", "' '", '*'),
    fc.string(),
  );
  const part = (words) =>
    fc.tuple(fc.constantFrom(...words.split(' ')), value).map(([word, text]) => `${word}(${text})`);
  const command = fc.tuple(
    fc.constantFrom('DEFINE', 'ALTER', 'DELETE', 'SET', 'DISPLAY', 'CLEAR'),
    part('QL QA QR QM TOPIC SUB CHL AUTHREC QMGR'),
    fc
      .array(
        part(
          'LIKE TARGET BOQNAME USAGE RNAME RQMNAME XMITQ CHLTYPE TOPICSTR DEST DEADQ PROFILE GROUP OBJTYPE AUTHADD SELECTOR',
        ),
        { maxLength: 4 },
      )
      .map((parts) => parts.join(' ')),
  );
  const line = fc.oneof(
    command.map((parts) => parts.join(' ')),
    fc.string({ unit: 'binary' }),
  );
  fc.assert(
    fc.property(fc.array(line, { maxLength: 30, size: 'max' }), fc.boolean(), (lines, isLive) => {
      for (const finding of run(lines.join('\n'), { isLive }).findings)
        expect(finding.line).toBeGreaterThan(0);
    }),
    { seed: 1414, numRuns: 300 },
  );
});

test('a remote queue that is not defined is named with its bus', () => {
  const { approximated } = run('DEFINE QREMOTE(R) RNAME(X) RQMNAME(HQ)');
  expect(approximated.map(({ note }) => note)).toContain(
    'The queue "X" on the bus "HQ" is not defined, so it is added with defaults.',
  );
});
