import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { importerFor } from '../../importers/wsadmin/importer.ts';
import { migrate } from '../support/migration.js';

/** Each line is a command's name and its parameters. */
function run(lines, options) {
  const script = lines.replace(/^ *(\w+) ?(.*)$/gm, "AdminTask.$1('[$2]')");
  const result = migrate(importerFor, script, options);
  const failed = result.findings.filter(({ verdict }) => verdict === 'failed');
  const about = (attribute) => result.findings.find((one) => one.attribute === attribute);
  return { ...result, bus: result.definitions.buses?.B, failed, about };
}

const live = (destinations) => ({
  isLive: true,
  uuidOf: () => 'U1',
  definitions: { buses: { B: { destinations } } },
});

test('members become engines, and destinations keep their settings', () => {
  const { bus, failed, about } = run(`createSIBus -bus B -busSecurity true -highMessageThreshold 10
    addSIBusMember -bus B -cluster C -fileStore -logSize 100
    createSIBDestination -bus B -name q -type Queue -cluster C -exceptionDestination dead -receiveExclusive TRUE -blockedRetryTimeout 9
    createSIBEngine -bus B -cluster C
    createSIBDestination -bus B -name dead -type Queue -exceptionDestination "" -defaultForwardRoutingPath [[B q] [X y]]
    createSIBDestination -bus B -name a -type Alias -targetName q -reliability INHERIT -defaultPriority -1 -queuePoints [[q@C.001-B]]
    createSIBDestinations -bus B -nameList [[s] [t]] -type TopicSpace -node n -server s`);
  expect(failed).toEqual([]);
  expect(bus).toEqual({
    policies: { '>': { maxMessages: 10, overflowPolicy: 'rejectIncoming' } },
    engines: { 'C.000-B': {}, 'C.001-B': {} },
    destinations: {
      q: {
        engines: ['C.000-B', 'C.001-B'],
        exceptionDestination: 'dead',
        receiveExclusive: true,
        exclusivePolicy: 'reject',
        blockedRetryTimeoutMs: 9,
      },
      dead: {
        exceptionDestination: '',
        defaultForwardRoutingPath: ['q', { bus: 'X', destination: 'y' }],
      },
      a: { type: 'alias', target: 'q', queuePoints: ['q@C.001-B'] },
      s: { type: 'topicSpace' },
      t: { type: 'topicSpace' },
    },
  });
  expect(about('logSize').verdict).toBe('notApplicable');
  expect(about('node').verdict).toBe('notApplicable');
});

test('the command and each of its parameters get a finding', () => {
  const { findings } = run(
    'createSIBDestination -bus default -name q -type Queue -auditAllowed true -sendAlowed true',
  );
  expect(findings.map(({ attribute, verdict }) => `${attribute} ${verdict}`).sort()).toEqual([
    'auditAllowed notApplicable',
    'bus kept',
    'name kept',
    'sendAlowed failed',
    'type kept',
    'undefined kept',
  ]);
});

test.for([
  ['defaultPriority', '10'],
  ['maxFailedDeliveries', 'many'],
  ['sendAllowed', 'perhaps'],
  ['reliability', 'HIGH'],
  ['maxReliability', 'EXPRESS_NONPERSISTENT'],
  ['exceptionDestination', 'q'],
  ['exceptionDestination', 'Default.Topic.Space'],
  ['replyDestinationBus', 'X'],
  ['defaultForwardRoutingPath', '[[B]]'],
])('a bad %s of %s fails alone', ([attribute, value]) => {
  const { bus, failed } = run(
    `createSIBDestination -bus B -name q -type Queue -${attribute} ${value} -description d`,
  );
  expect(failed).toMatchObject([{ attribute, line: 1 }]);
  expect(bus.destinations.q).toEqual({ description: 'd' });
});

test('what would lose messages or open access is pointed out', () => {
  const { findings, bus } = run(`createSIBus -bus B -busSecurity false
    createSIBDestination -bus B -name q -type Queue -reliability express_nonpersistent
    addGroupToBusConnectorRole -bus B -group Everyone`);
  expect(findings.filter(({ isRisk }) => isRisk).map(({ attribute }) => attribute)).toEqual([
    'busSecurity',
    'reliability',
    'group',
  ]);
  expect(bus.policies['>']).toEqual({ secure: false });
});

test('an import adds what is referred to and never created', () => {
  const { definitions, findings, failed } =
    run(`modifySIBDestination -bus B -name __proto__ -exceptionDestination dead
    createSIBDestination -bus B -name far -type FOREIGN -foreignBus X
    mediateSIBDestination -bus B -destinationName dead -mediationName m -node n -server s`);
  expect(failed).toEqual([]);
  const { B, X } = definitions.buses;
  expect(Object.keys(B.destinations)).toEqual(['__proto__', 'far', 'dead']);
  expect(B).toMatchObject({ links: { X: {} }, mediations: { m: {} }, engines: { 'n.s-B': {} } });
  expect(X.destinations).toEqual({ far: {} });
  expect(findings.filter(({ verdict }) => verdict === 'approximated')).toHaveLength(8);
});

test('a queue in strict order has one point for an alias to name', () => {
  const { failed, about } = run(`addSIBusMember -bus B -cluster C
    createSIBEngine -bus B -cluster C
    createSIBDestination -bus B -name q -type Queue -cluster C -maintainStrictMessageOrder true
    createSIBDestination -bus B -name a -type Alias -targetName q -queuePoints [[q@C.001-B]]`);
  expect(about('maintainStrictMessageOrder').verdict).toBe('approximated');
  expect(failed).toMatchObject([{ line: 4, attribute: 'queuePoints' }]);
});

test('aliases cannot form a loop', () => {
  const { failed } = run('createSIBDestination -bus B -name a -type Alias -targetName a');
  expect(failed).toMatchObject([{ attribute: 'targetName' }]);
});

test('a mediation keeps its selector, and cannot be deleted while it is used', () => {
  const { bus, failed, about } =
    run(`createSIBMediation -bus B -mediationName m -handlerListName h -selector "a > 1"
    modifySIBMediation -bus B -mediationName m -selector "a >"
    mediateSIBDestination -bus B -destinationName q -mediationName m
    deleteSIBMediation -bus B -mediationName m
    unmediateSIBDestination -bus B -destinationName q`);
  expect(bus).toEqual({ mediations: { m: { selector: 'a > 1' } }, destinations: { q: {} } });
  expect(failed.map(({ line }) => line)).toEqual([2, 4]);
  expect(about('handlerListName').verdict).toBe('approximated');
});

test('roles become grants', () => {
  const { bus, definitions, failed } = run(`addUserToBusConnectorRole -bus B -user ann
    addUserToBusConnectorRole -bus B -user ann
    addGroupToDefaultRole -bus B -group g -role Sender
    removeGroupFromDefaultRole -bus B -group g -role SENDER
    addGroupToDestinationRole -bus B -group g -role Browser -type Queue -destination q
    addGroupToForeignBusRole -bus B -group g -role Sender -foreignBus X
    addUserToTopicSpaceRootRole -bus B -user ann -role Sender -topicSpace T
    addUserToTopicRole -bus B -user ann -role Receiver -topicSpace T -topic a/b
    setInheritReceiverForTopic -bus B -topicSpace T -topic a/b -inherit false
    setInheritDefaultsForDestination -bus B -type TopicSpace -destination T -inherit false
    addUserToTopicRole -bus B -user ann -role Browser -topicSpace T -topic a
    addUserToBusConnectorRole -bus B -user admin`);
  expect(failed.map(({ line }) => line)).toEqual([11, 12]);
  expect(definitions.users).toEqual({ ann: {} });
  expect(bus.grants).toEqual([
    { user: 'ann', role: 'connector' },
    { group: 'g', role: 'browser', destination: 'q' },
    { group: 'g', role: 'sender', destination: '_SYSTEM.Link.X' },
    { user: 'ann', role: 'sender', destination: 'T', topic: '' },
    { user: 'ann', role: 'receiver', destination: 'T', topic: 'a/b' },
  ]);
  expect(bus.destinations.T).toEqual({
    type: 'topicSpace',
    inheritDefaultRoles: false,
    topicRoleCuts: [{ topic: 'a/b', role: 'receiver' }],
  });
});

test('a role on a foreign destination does not open a local one of that name', () => {
  const { bus, failed } = run(`createSIBDestination -bus B -name q -type Queue
    addGroupToDestinationRole -bus B -group g -role Sender -type ForeignDestination -foreignBus X -destination q`);
  expect(failed).toMatchObject([{ line: 2 }]);
  expect(bus.grants).toBeUndefined();
});

test('JMS resources become aliases and subscriptions, in any order', () => {
  const { definitions, findings } = migrate(
    importerFor,
    `scope = AdminConfig.getid('/Node:n/')
AdminTask.createSIBJMSActivationSpec(scope, '[-name s -jndiName eis/s -destinationJndiName jms/t -destinationType javax.jms.Topic -subscriptionDurability Durable -clientId c -subscriptionName s -messageSelector "a = 1" -maxConcurrency 4]')
AdminTask.createSIBJMSActivationSpec(scope, '[-name r -destinationJndiName jms/q -destinationType Queue]')
AdminTask.createSIBJMSTopic(scope, '[-name t -jndiName jms/t -busName B -topicName a//.]')
AdminTask.createSIBJMSQueue(scope, '[-name q -jndiName jms/q -queueName q -priority 7 -deliveryMode Persistent]')
AdminTask.createSIBDestination('[-bus B -name q -type Queue]')`,
  );
  expect(findings.filter(({ verdict }) => verdict === 'failed')).toEqual([]);
  expect(definitions.buses.B.destinations).toEqual({
    q: {},
    'jms/q': {
      type: 'alias',
      target: 'q',
      defaultPriority: 7,
      reliability: 'RELIABLE_PERSISTENT',
      overrideOfQOSByProducerAllowed: false,
    },
    'jms/t': { type: 'alias', target: 'Default.Topic.Space' },
    'Default.Topic.Space': {
      type: 'topicSpace',
      subscriptions: { 'c##s': { topic: 'a//.', selector: 'a = 1', shared: true } },
    },
  });
});

test('saved output is read, with its bus where it has one', () => {
  const { definitions, findings } = migrate(importerFor, {
    'dump.txt': `WASX7209I: Connected to process "dmgr"
{bus=B, type=Alias, targetIdentifier=q, reliability=INHERIT, identifier=a}
{bus=B, description=one, two, uuid=1, maxFailedDeliveries=2,
exceptionDestination=_SYSTEM.Exception.Destination.n.s-B, identifier=q}
{bus=B, identifier=_SYSTEM.Exception.Destination.n.s-B}
{topicAccessCheckRequired=false, identifier=t}`,
  });
  expect(findings.filter(({ verdict }) => verdict === 'failed')).toEqual([]);
  expect(definitions.buses).toEqual({
    B: {
      destinations: {
        a: { type: 'alias', target: 'q' },
        q: { description: 'one, two', maxFailedDeliveries: 2 },
      },
    },
    default: { destinations: { t: { type: 'topicSpace', topicAccessCheckRequired: false } } },
  });
});

describe('on a live broker', () => {
  test('a destination is shown in the usual form', () => {
    const { printed } = run(
      'showSIBDestination -bus B -name q',
      live({ q: { defaultForwardRoutingPath: ['a', 'b'] } }),
    );
    expect(printed).toEqual([
      '{receiveExclusive=false, defaultForwardRoutingPath=[[B, a] [B, b]], defaultPriority=0, exceptionDestination=_SYSTEM.Exception.Destination.main, uuid=U1, overrideOfQOSByProducerAllowed=true, sendAllowed=true, maxFailedDeliveries=5, maxReliability=ASSURED_PERSISTENT, reliability=ASSURED_PERSISTENT, receiveAllowed=true, identifier=q}',
    ]);
  });

  test('lists, help and save answer, and a script shows only what it prints', () => {
    const script = `AdminTask.listSIBuses()
print AdminTask.listSIBuses()
print AdminTask.listSIBDestinations('-bus B -type TopicSpace')
print AdminTask.help('deleteSIBus')
AdminConfig.save()`;
    const { printed, findings } = migrate(
      importerFor,
      { 'a.py': script },
      live({ q: {}, t: { type: 'topicSpace' } }),
    );
    expect(printed).toEqual([
      expect.stringMatching(/^B\(cells\/busway\/buses\/B\|sib-bus.xml#SIBus_\d+\)$/),
      expect.stringMatching(/^t\(.*#SIBTopicSpace_\d+\)$/),
      expect.stringMatching(/^deleteSIBus: /),
      '  -bus',
    ]);
    expect(findings.filter(({ verdict }) => verdict !== 'kept')).toEqual([]);
  });

  test('nothing missing is made up, and what is deleted goes', () => {
    const { definitions, failed } = run(
      `modifySIBDestination -bus B -name none -sendAllowed false
      modifySIBDestination -bus X -name q
      modifySIBDestination -bus B -name q -exceptionDestination none
      createSIBDestination -bus B -name q -type Queue
      createSIBDestination -bus B -name a -type Alias -targetName none
      deleteSIBDestination -bus B -name old`,
      live({ q: { exceptionDestination: '' }, old: {} }),
    );
    expect(failed.map(({ line }) => line).sort()).toEqual([1, 2, 3, 4, 5]);
    expect(definitions).toEqual({
      buses: { B: { destinations: { q: { exceptionDestination: '' } } } },
    });
  });
});

test("the guide's lines dump what can be imported again", () => {
  const guide = readFileSync(
    new URL('../../docs/migrating-from-websphere.md', import.meta.url),
    'utf8',
  );
  const [, script] = guide.match(/```python\n(.*?)```/s);
  const destinations = {
    q: { defaultPriority: 3, defaultForwardRoutingPath: ['t'] },
    t: { type: 'topicSpace', auditAllowed: false },
    a: { type: 'alias', target: 'q', sendAllowed: false },
  };
  const { printed } = migrate(importerFor, { 'dump.py': script }, live(destinations));
  const { definitions, findings } = migrate(importerFor, printed.join('\n'));
  expect(findings.filter(({ verdict }) => verdict === 'failed')).toEqual([]);
  expect(definitions.buses.B.destinations).toMatchObject(destinations);
});

test.for([
  ['useAllQueuePoints', 'FALSE', 'approximated'],
  ['useAllMediationPoints', 'false', 'approximated'],
  ['useAllQueuePoints', 'TRUE', 'kept'],
  ['useAllQueuePoints', 'FALSE -queuePoints [[q@C.000-B]]', 'kept'],
])('-%s %s is %s', ([flag, value, verdict]) => {
  const { failed, about } = run(`createSIBus -bus B
    addSIBusMember -bus B -cluster C
    createSIBDestination -bus B -name q -type Queue -cluster C
    createSIBDestination -bus B -name a -type Alias -targetName q
    modifySIBDestination -bus B -name a -${flag} ${value}`);
  expect(failed).toEqual([]);
  expect(about(flag).verdict).toBe(verdict);
});
