import pLimit from 'p-limit';
import { expect } from 'vitest';
import { allRoutes } from '../../functions/routes/all.ts';
import { refusal } from '../support/behaviour.js';
import { test } from '../support/users.js';

const BUS_ADMIN = ['busAdmin'];
const ADMINS = ['destinationAdmin', ...BUS_ADMIN];
const OVERSEERS = ['auditAdmin', ...BUS_ADMIN];
const USERS = ['sender', 'receiver', 'browser', 'auditAdmin', ...ADMINS];
const CONNECTED = ['connector', 'creator', ...USERS];
const settings = (noun) => ['show', 'put', 'modify', 'delete'].map((verb) => verb + noun).join(' ');
const onSubscription = (verbs) => verbs.replace(/\w+/g, '$&OnSubscription');

/** Who gets through to each operation. One that is not listed here fails the test. */
const admitted = [
  [['stranger', ...CONNECTED], 'health openApi showCaller listBuses'],
  [CONNECTED, 'showBus listEngines showEngine listDestinations trace transact'],
  [USERS, 'showDestination listPoints listSubscriptions'],
  [['sender', ...ADMINS], 'send sendRaw request importEvents mqPost mqPublish'],
  [['receiver', ...ADMINS], 'receive ack nack release extend detach listen mqGet'],
  [
    ['browser', ...ADMINS],
    'browse dump diagnose stats browseExceptions countExceptions mqBrowse mqList',
  ],
  [['auditAdmin', ...ADMINS], 'putDestination modifyDestination showSubscription'],
  [
    ADMINS,
    'purge redrive load clearRetained deleteDestination putSubscription modifySubscription deleteSubscription',
  ],
  [ADMINS, 'purgeExceptions redriveExceptions'],
  [ADMINS, onSubscription('browseExceptions countExceptions purgeExceptions redriveExceptions')],
  [ADMINS, 'modifyQueuePoint modifyMediationPoint startMediationPoint stopMediationPoint'],
  [
    ADMINS,
    onSubscription(
      'receive ack nack release extend detach browse dump diagnose load stats purge redrive',
    ),
  ],
  [OVERSEERS, 'putBus modifyBus listGrants grant changeGrants revokeGrant readBusAuditTrail'],
  [
    BUS_ADMIN,
    'putEngine modifyEngine deleteEngine startEngine stopEngine transmit listDefinitions countRetained',
  ],
  [BUS_ADMIN, 'listPolicies listTransports listChannels listBridges listMediations listLinks'],
  [
    BUS_ADMIN,
    ['Policy', 'Transport', 'Channel', 'Bridge', 'Mediation', 'Link'].map(settings).join(' '),
  ],
  [[], `${settings('User')} listUsers listKeys createKey modifyKey revokeKey deleteBus`],
  [[], 'showDeployment putDeployment modifyDeployment readAuditTrail'],
];

test('every route refuses no key, a revoked key and each insufficient role', async ({
  api,
  backend,
  bus,
  user,
}) => {
  await (await bus.topicSpace({}, 'it')).subscribe('it');
  const making = {
    revoked: user([['admin']]),
    stranger: user([['sender'], ['receiver'], ['browser'], ['admin', 'it']], { connects: false }),
    connector: user(),
    ...Object.fromEntries(
      ['sender', 'receiver', 'browser', 'creator'].map((role) => [role, user([[role, 'it']])]),
    ),
    destinationAdmin: user([['admin', 'it']]),
    auditAdmin: user([['auditAdmin']]),
    busAdmin: user([['admin']]),
  };
  const callers = Object.fromEntries(
    await Promise.all(Object.entries(making).map(async ([name, one]) => [name, await one])),
  );
  await api.call('DELETE', callers.revoked.keyPath);

  const limit = pLimit(4);
  async function attempt({ method, path, operationId }, name, key) {
    // Whoever gets through is then refused for the query, so nothing is changed.
    const url = `${backend.url}${path.replace('{bus}', bus.name).replace(/\{\w+\}/g, 'it')}?unknown=1`;
    const response = await fetch(url, {
      method,
      headers: key && { authorization: `Bearer ${key}` },
    });
    await response.arrayBuffer();
    const [allowed] =
      admitted.find(([, operations]) => operations.split(' ').includes(operationId)) ?? [];
    const isKnown = name !== 'nobody' && name !== 'revoked';
    const expected =
      operationId === 'health' || allowed?.includes(name) ? 400 : isKnown ? 403 : 401;
    return allowed && response.status === expected
      ? []
      : `${operationId} as ${name}: ${response.status}`;
  }
  const attempts = allRoutes.flatMap((route) =>
    Object.entries({ nobody: {}, ...callers }).map(([name, { key }]) =>
      limit(attempt, route, name, key),
    ),
  );
  expect((await Promise.all(attempts)).flat()).toEqual([]);
});

test('a wrong path or method gets a problem document that says what is there', async ({
  api,
  bus,
}) => {
  const missing = await refusal(api.call('GET', '/v1/queues'));
  expect(missing).toMatchObject({ status: 404, code: 'RouteNotFound', title: 'Not Found' });
  expect(missing.headers.get('content-type')).toBe('application/problem+json');
  const wrongMethod = await refusal(api.call('GET', `${bus.system.path}/receive`));
  expect(wrongMethod.detail).toContain('takes POST');
});

test('the broker serves its OpenAPI document', async ({ api }) => {
  const document = await api.call('GET', '/v1/openapi.json');
  expect(document.openapi).toBe('3.1.0');
  expect(document.paths['/v1/buses/{bus}/destinations/{destination}/receive'].post).toBeDefined();
});
