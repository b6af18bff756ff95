import { expect } from 'vitest';
import { refusal } from '../support/behaviour.js';
import { test } from '../support/users.js';

async function trail(busway, query) {
  const records = [];
  for await (const record of busway.audit(query)) records.push(record);
  return records;
}

test('every change is recorded with before and after, and a purge or redrive with its count', async ({
  api,
  bus,
  connect,
  user,
}) => {
  const operator = await user([['admin']]);
  const queue = await operator.queue({ maxFailedDeliveries: 1 });
  await queue.modify({ maxMessages: 10 });
  await queue.send(['a confidential body', 'b', 'c']);
  await queue.nack(await queue.receive());
  await operator.system.post('redrive');
  await queue.post('purge', { dryRun: true });
  await refusal(queue.delete());
  await queue.post('purge', { selector: 'x IS NULL' });
  await operator.engine('main', 'stop');
  await queue.delete();
  const { secret } = await operator.part('transports', 'hook', {
    type: 'http',
    address: 'http://127.0.0.1:9/?token=hush',
  });
  const records = await trail(connect(), { user: operator.user });
  const orders = {
    bus: bus.name,
    resource: { destination: 'orders' },
    keyId: operator.keyPath.split('/').at(-1),
  };
  expect(records).toMatchObject([
    { ...orders, action: 'putDestination', outcome: 'done', after: { maxFailedDeliveries: 1 } },
    { action: 'modifyDestination', before: { maxMessages: 0 }, after: { maxMessages: 10 } },
    { action: 'redrive', count: 1 },
    { action: 'deleteDestination', outcome: 'failed', code: 'DestinationNotEmpty' },
    { action: 'purge', count: 3, criteria: { selector: 'x IS NULL' } },
    { action: 'stopEngine', before: { state: 'started' }, after: { state: 'stopped' } },
    { action: 'deleteDestination', before: { maxMessages: 10 } },
    { action: 'putTransport' },
  ]);
  const everything = JSON.stringify(
    await trail(connect(), { all: true, since: new Date(Date.now() - 120_000).toISOString() }),
  );
  expect(everything).toContain('createKey');
  expect(
    [secret, operator.key, 'hush', 'confidential'].filter((text) => everything.includes(text)),
  ).toEqual([]);
  const window = `since=${records[1].at}&until=${records[3].at}&user=${operator.user}&limit=1`;
  const page = await api.call('GET', `${bus.path}/audit?${window}`);
  expect([page.records[0].id, page.cursor]).toEqual([records[1].id, expect.any(String)]);
});

test('only an audit administrator works the switches, and that is always recorded', async ({
  bus,
  connect,
  user,
}) => {
  const space = await bus.topicSpace();
  const [admin, auditor, publisher] = await Promise.all([
    user([['admin']]),
    user([['auditAdmin']]),
    user([['sender']]),
  ]);
  const switchBus = (who, audit) => who.api.call('PATCH', bus.path, { audit });
  await auditor.at('events').modify({ auditAllowed: false });
  const attempts = [
    () => admin.at('events').modify({ auditAllowed: true }),
    () => admin.topicSpace({}),
    () => switchBus(admin, false),
    () => auditor.at('events').modify({ sendAllowed: false }),
    () => auditor.queue({}, 'new'),
  ];
  for (const attempt of attempts) expect(await refusal(attempt())).toMatchObject({ status: 403 });
  await admin.topicSpace(await space.show());
  await publisher.at('events').send('unaudited');
  await switchBus(auditor, false);
  await bus.queue({}, 'unrecorded');
  await switchBus(auditor, true);
  await auditor.at('events').modify({ auditAllowed: true });
  await publisher.at('events').send('audited');
  const busway = connect({ apiKey: auditor.key });
  expect(await trail(busway, { action: 'modifyBus', outcome: 'done' })).toMatchObject([
    { after: { audit: false } },
    { after: { audit: true } },
  ]);
  expect(await trail(busway, { action: 'checkTopic' })).toMatchObject([
    { user: publisher.user, outcome: 'done' },
  ]);
  expect(await trail(busway, { destination: 'unrecorded' })).toEqual([]);
  expect(await trail(busway, { user: admin.user, outcome: 'refused' })).toHaveLength(3);
});
