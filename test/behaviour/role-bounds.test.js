import { expect } from 'vitest';
import { busApi, httpApi } from '../support/api.js';
import { comesToHold, refusal } from '../support/behaviour.js';
import { queues, statuses, statusOf } from '../support/roles.js';
import { test } from '../support/users.js';

// That nothing leads around a role, or beyond it.

test('no path, reply address, transaction, redrive or setting is a way around a role', async ({
  bus,
  otherBus,
  user,
}) => {
  const [vault] = await queues(bus, 'vault', 'failed', 'mine');
  const [far] = await queues(otherBus, 'vault');
  await Promise.all([
    bus.part('mediations', 'to-vault', { handlers: [{ type: 'reroute', to: ['vault'] }] }),
    bus.part('links', otherBus.name, {}),
    bus.part('transports', 'in', { type: 'http' }),
    bus.topicSpace(),
  ]);
  await Promise.all([
    bus.queue({ defaultForwardRoutingPath: ['vault'] }, 'mine.onward'),
    bus.queue({ mediation: 'to-vault', exceptionDestination: 'failed' }, 'mine.mediated'),
    vault.modify({ import: ['in'] }),
  ]);
  const eve = await user([
    ['admin', 'mine'],
    ['sender', 'mine.*'],
    ['admin', 'failed'],
    ['receiver', 'events'],
    ['sender', `_SYSTEM.Link.${otherBus.name}`],
  ]);
  const mine = eve.at('mine');
  await vault.send('secret');
  const [{ receipt }] = await vault.receive({ leaseMs: 600_000 });
  const attempts = await statuses(
    mine.send({ body: 'x', forwardRoutingPath: ['vault'] }),
    mine.send({ body: 'x', replyTo: 'vault' }),
    mine.send({ body: 'x', reverseRoutingPath: ['vault', 'mine'] }),
    mine.post('request', { message: { body: 'x', replyTo: 'vault' }, waitMs: 0 }),
    eve.at('mine.onward').send('x'),
    eve.transact({ send: [{ destination: 'vault', messages: [{ body: 'x' }] }] }),
    eve.transact({ ack: [{ destination: 'vault', receipts: [receipt] }] }),
    eve.api.call('POST', `${bus.path}/transports/in/events`, {
      specversion: '1.0',
      id: '1',
      source: 's',
      type: 't',
    }),
    eve.at('events').subscribe('s', { deliverTo: 'vault' }),
    eve.at('events').subscribe('s', { exceptionDestination: 'vault' }),
    eve.at('events').subscribe('s', { overflowPolicy: 'rejectIncoming' }),
    ...[
      { exceptionDestination: 'vault' },
      { replyDestination: 'vault' },
      { defaultForwardRoutingPath: ['vault'] },
      { import: ['in'] },
      { secure: false },
    ].map(mine.modify),
  );
  expect(new Set(attempts)).toEqual(new Set([403]));

  await eve.at('mine.mediated').send('mediated');
  await eve.transact({
    send: [
      { destination: { bus: otherBus.name, destination: 'vault' }, messages: [{ body: 'linked' }] },
    ],
  });
  expect(await comesToHold(bus.at('failed'), ['mediated'])).toMatchObject([
    { exception: { reason: 18 } },
  ]);
  expect(await comesToHold(otherBus.system, ['linked'])).toMatchObject([
    { exception: { reason: 18 } },
  ]);
  expect(await eve.at('failed').post('redrive')).toMatchObject({
    count: 0,
    skipped: [{ count: 1 }],
  });
  expect([await vault.contents(), await far.contents(), await mine.contents()]).toEqual([
    ['secret'],
    [],
    [],
  ]);
});

test('an error tells no name that the caller may not see, nor what exists', async ({
  bus,
  otherBus,
  user,
}) => {
  await queues(bus, 'payroll', 'shop.orders');
  const space = await bus.topicSpace({ topicAccessCheckRequired: false });
  await space.subscribe('regulator', { maxBytes: 1, overflowPolicy: 'rejectIncoming' });
  const ann = await user([
    ['sender', 'shop.*'],
    ['sender', 'payrol'],
    ['sender', 'events'],
  ]);
  const detail = async (name, busName = bus.name) => {
    const error = await refusal(
      ann.api.call('POST', `/v1/buses/${busName}/destinations/${name}/messages`, {
        messages: [{ body: 'xx' }],
      }),
    );
    return `${error.code}: ${error.detail.replace(name, 'NAME')}`;
  };
  expect(await detail('payroll')).toBe(await detail('nothing'));
  expect(await detail('payroll', otherBus.name)).toBe(await detail('payroll', 'no-such-bus'));
  expect(await detail('payrol')).toMatch(/^DestinationNotFound: .*"NAME"\.$/);
  expect(await detail('shop.ordres')).toContain('Did you mean "shop.orders"?');
  expect(await detail('events')).toMatch(/^DestinationFull: \(a name that you may not see\)/);
  expect((await refusal(ann.at('shop.orders').send({ body: 'x', priorty: 1 }))).detail).toContain(
    'Did you mean "priority"?',
  );
});

test('a receipt or a cursor from one destination is useless on another', async ({ bus }) => {
  const [one, other] = await queues(bus, 'one', 'other');
  for (const queue of [one, other]) await queue.send(['a', 'b']);
  const [{ cursor }, held] = [await one.browse({ limit: 1 }), await one.receive()];
  await other.receive();
  expect(
    await statuses(
      other.ack(held),
      other.browse({ cursor }),
      other.receive({ cursor }),
      other.post('purge', { cursor }),
    ),
  ).toEqual([400, 400, 400, 400]);
  expect(await other.contents()).toEqual(['a', 'b']);
});

test("an administrator's reach ends with its bus, and only a named link may transmit", async ({
  api,
  bus,
  otherBus,
  user,
}) => {
  const [far] = await queues(otherBus, 'payments');
  await Promise.all([bus.part('links', otherBus.name, {}), queues(bus, 'mine')]);
  const [admin, sender] = await Promise.all([user([['admin']]), user([['sender']])]);
  await admin.queue({ type: 'foreign', targetBus: otherBus.name }, 'payments');
  await admin.part('bridges', 'across', { source: 'mine', target: 'payments' });
  await admin.at('mine').send('refused');
  await comesToHold(otherBus.system, ['refused']);
  await Promise.all(
    ['connector', 'sender'].map((role) =>
      api.call('POST', `${otherBus.path}/grants`, { group: `_SYSTEM.Bus.${bus.name}`, role }),
    ),
  );
  await admin.at('mine').send('allowed');
  await comesToHold(far, ['allowed']);
  const transmit = () =>
    statusOf(
      sender.api.call('POST', `${bus.path}/links/paris/messages`, { stream: 's', messages: [] }),
    );
  expect(await transmit()).toBe(403);
  await sender.grant('sender', '_SYSTEM.Inbound.paris');
  expect(await transmit()).toBe(400);
});

test('no lesser role reads a topic, or holds one up, that its own grants do not cover', async ({
  api,
  bus,
  user,
}) => {
  const space = await bus.topicSpace({
    trace: 'body',
    maxMessages: 1,
    overflowPolicy: 'rejectIncoming',
  });
  await space.subscribe('theirs', { topic: 'sport', maxMessages: 0 });
  const [inbox] = await queues(bus, 'inbox');
  const [ann, former] = await Promise.all([
    user([
      ['browser', 'events'],
      ['receiver', 'events'],
      ['receiver', 'events', { topic: 'sport' }],
      ['admin', 'events', { subscription: 'theirs' }],
    ]),
    user([
      ['admin', 'events'],
      ['sender', 'inbox'],
    ]),
  ]);
  await former.at('events').subscribe('feed', { deliverTo: 'inbox' });
  await api.call('DELETE', `${bus.path}/grants/${former.granted[0].id}`);
  const anns = await ann.at('events').subscribe('anns', { trace: 'body' });
  expect((await anns.show()).sources.trace).toBe('topicSpace');
  expect(await statusOf(ann.at('events').subscription('theirs').modify({ topic: '//.' }))).toBe(
    403,
  );
  await space.send({ topic: 'sport', body: 'fills it' });
  await comesToHold(anns, ['fills it']);
  const { messages } = await space.send({ topic: 'hr', body: 'salaries', delayMs: 3_600_000 });
  const { records } = await ann.api.call('GET', `${bus.path}/trace?id=${messages[0].id}`);
  expect([await ann.at('events').contents(), records, await inbox.contents()]).toEqual([
    [],
    [],
    [],
  ]);
});

test("a name's next holder inherits nothing, and a destination's administrator cannot shed its mediation", async ({
  api,
  backend,
  bus,
  user,
}) => {
  await Promise.all([bus.topicSpace(), bus.part('mediations', 'checks', {})]);
  await bus.queue({ mediation: 'checks' });
  const ann = await user([['receiver'], ['admin', 'orders']]);
  await ann.at('events').subscribe('anns');
  expect(
    await statuses(
      ann.at('orders').delete(),
      ann.at('events').subscribe('s', { exceptionDestination: 'orders' }),
    ),
  ).toEqual([403, 403]);
  const unknown = (name) => refusal(ann.api.call('GET', `${bus.path}/destinations?${name}=1`));
  expect((await unknown(bus.system.name)).detail).toContain(bus.system.name);
  await api.call('DELETE', `/v1/users/${ann.user}`);
  await backend.pass(10);
  await api.call('PUT', `/v1/users/${ann.user}`, {});
  const [{ key }] = await Promise.all([
    api.call('POST', `/v1/users/${ann.user}/keys`),
    ann.grant('connector'),
    ann.grant('receiver'),
  ]);
  const successor = busApi(httpApi({ url: backend.url, apiKey: key }), bus.name);
  expect(await statusOf(successor.at('events').subscription('anns').receive())).toBe(403);
});
