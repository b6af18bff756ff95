import { expect } from 'vitest';
import { bodies, busApi, httpApi } from '../support/api.js';
import { comesToHold, refusal } from '../support/behaviour.js';
import { test } from '../support/users.js';

const statusOf = (promise) =>
  promise.then(
    () => 'ok',
    ({ status }) => status,
  );
const statuses = (...promises) => Promise.all(promises.map(statusOf));
const queues = (bus, ...names) => Promise.all(names.map((name) => bus.queue({}, name)));

test('roles come by name, pattern, group or default, and broad ones never cover the system queues', async ({
  api,
  bus,
  user,
}) => {
  await Promise.all([
    queues(bus, 'pay.in', 'orders'),
    bus.queue({ inheritDefaultRoles: false }, 'apart'),
    bus.queue({ secure: false }, 'open'),
    api.call('POST', `${bus.path}/grants`, {
      group: 'payers',
      role: 'sender',
      destination: 'pay.*',
    }),
  ]);
  const [payer, broad, stranger] = await Promise.all([
    user([], { groups: ['payers'] }),
    user([['sender'], ['browser', '>']]),
    user([], { connects: false }),
  ]);
  const sends = (who) =>
    statuses(
      ...['pay.in', 'orders', 'apart', 'open', bus.system.name].map((name) =>
        who.at(name).send('x'),
      ),
    );
  expect(await sends(payer)).toEqual(['ok', 403, 403, 'ok', 403]);
  expect(await sends(broad)).toEqual(['ok', 'ok', 403, 'ok', 403]);
  expect(await sends(stranger)).toEqual([403, 403, 403, 403, 403]);
  expect(
    await statuses(
      broad.at('apart').browse(),
      broad.system.browse(),
      payer.at('open').post('purge'),
    ),
  ).toEqual(['ok', 403, 403]);
  const page = await payer.api.call('GET', `${bus.path}/destinations?limit=1`);
  const next = await payer.api.call('GET', `${bus.path}/destinations?cursor=${page.cursor}`);
  expect([...page.destinations, ...next.destinations].map(({ name }) => name)).toEqual([
    'open',
    'pay.in',
  ]);
  expect([
    (await payer.api.call('GET', '/v1/buses')).buses.length,
    await stranger.api.call('GET', '/v1/buses'),
  ]).toEqual([1, { buses: [] }]);
});

test('topic roles are inherited unless cut, and a wildcard gets only what its owner may read', async ({
  api,
  bus,
  user,
}) => {
  await bus.part('channels', 'all', {});
  const space = await bus.topicSpace({
    channel: 'all',
    topicRoleCuts: [{ topic: 'sport/golf', role: 'receiver' }],
  });
  const reader = (topic) =>
    user([
      ['receiver', 'events'],
      ['receiver', 'events', { topic }],
    ]);
  const [ann, bob, desk] = await Promise.all([
    reader('sport'),
    reader('sport/golf'),
    user([
      ['sender', 'events'],
      ['sender', 'events', { topic: 'sport' }],
    ]),
  ]);
  await space.send({ topic: 'sport/golf/open', body: 'retained', retain: true });
  // One that is still being fanned out may come twice.
  await comesToHold(space, []);
  const [anns, bobs] = await Promise.all([
    ann.at('events').subscribe('ann'),
    bob.at('events').subscribe('bob', { topic: 'sport//.' }),
  ]);
  expect(
    (await refusal(ann.at('events').subscribe('exact', { topic: 'sport/golf/pga' }))).detail,
  ).toContain('the topic "sport/golf/pga"');
  const listen = (cursor) =>
    ann.api.call('GET', `${bus.path}/channels/all/messages${cursor ? `?cursor=${cursor}` : ''}`);
  const { cursor } = await listen();
  const about = (topic) => ({ topic, body: topic });
  expect(await statuses(desk.at('events').send(['sport', 'sports'].map(about)))).toEqual([403]);
  await space.send(about('news'));
  await desk.at('events').send(['sport/golf/pga', 'sport/tennis'].map(about));
  await comesToHold(space.subscription('ann'), ['sport/tennis']);
  expect([bodies(await anns.drain()), bodies(await bobs.drain())]).toEqual([
    ['sport/tennis'],
    ['retained', 'sport/golf/pga'],
  ]);
  expect(bodies((await listen(cursor)).messages)).toEqual(['sport/tennis']);
  const { records } = await api.call(
    'GET',
    `${bus.path}/audit?action=checkTopic&user=${desk.user}&outcome=refused`,
  );
  expect(records).toMatchObject([
    { resource: { destination: 'events', topic: 'sports', role: 'sender' } },
  ]);
  await space.modify({ topicAccessCheckRequired: false });
  await desk.at('events').send(about('news'));
  await comesToHold(space.subscription('ann'), ['news']);
});

test('a subscription is read by its owner, or by a grant on it', async ({ bus, user }) => {
  const space = await bus.topicSpace();
  await space.subscribe('made-for-bob');
  const [ann, bob] = await Promise.all([
    user([['receiver']]),
    user([['receiver', 'events', { subscription: 'made-for-bob' }]]),
  ]);
  await ann.at('events').subscribe('anns');
  const reads = (who) =>
    statuses(
      ...['anns', 'made-for-bob'].map((name) => who.at('events').subscription(name).receive()),
    );
  expect([await reads(ann), await reads(bob)]).toEqual([
    ['ok', 403],
    [403, 'ok'],
  ]);
  expect((await ann.api.call('GET', `${space.path}/subscriptions`)).subscriptions).toMatchObject([
    { name: 'anns', owner: ann.user },
  ]);
  expect(
    await statuses(
      ann.at('events').subscribe('made-for-bob'),
      bob.at('events').subscription('made-for-bob').delete(),
    ),
  ).toEqual([403, 403]);
});

test('an alias checks its target, or else itself', async ({ bus, user }) => {
  const queue = await bus.queue({ maxMessages: 2 });
  await Promise.all([
    bus.alias('delegating', 'orders'),
    bus.alias('own', 'orders', { delegateAuthorizationCheckToTarget: false }),
  ]);
  const [onTarget, onAliases] = await Promise.all([
    user([['sender', 'orders']]),
    user([
      ['sender', 'delegating'],
      ['admin', 'own'],
    ]),
  ]);
  const sends = (who) => statuses(...['delegating', 'own'].map((name) => who.at(name).send(name)));
  expect([await sends(onTarget), await sends(onAliases)]).toEqual([
    ['ok', 403],
    [403, 'ok'],
  ]);
  const full = await refusal(onAliases.at('own').send('x'));
  expect([full.code, full.detail.includes('orders')]).toEqual(['DestinationFull', false]);
  expect(
    await statuses(
      onAliases.at('own').post('purge'),
      onAliases.at('own').modify({ target: bus.system.name }),
    ),
  ).toEqual([403, 403]);
  expect(await queue.contents()).toEqual(['delegating', 'own']);
});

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

test("deliverTo keeps to its owner's rights as they change", async ({ api, bus, user }) => {
  const [inbox] = await queues(bus, 'inbox');
  const space = await bus.topicSpace();
  const ann = await user([['sender', 'inbox'], ['receiver']]);
  await ann.at('events').subscribe('s', { deliverTo: 'inbox' });
  await space.send('allowed');
  await comesToHold(inbox, ['allowed']);
  await api.call('DELETE', `${bus.path}/grants/${ann.granted[0].id}`);
  await space.send('no longer');
  expect(await comesToHold(bus.system, ['no longer'])).toMatchObject([
    { exception: { code: 'Forbidden' } },
  ]);
});

test("a temporary queue, and a user's replies, are its owner's alone", async ({
  bus,
  user,
  connect,
}) => {
  await bus.queue();
  const [ann, server] = await Promise.all([
    user([['creator'], ['sender', 'orders']]),
    user([['receiver'], ['sender', '_Q.>']]),
  ]);
  const temporary = await ann.queue({ temporary: true }, '_Q.anns');
  const creations = await statuses(
    ann.queue({}, '_Q.lasting'),
    ann.queue({ temporary: true }, 'invoices'),
    server.queue({ temporary: true }, '_Q.x'),
  );
  expect(creations).toEqual([403, 403, 403]);
  await server.at('_Q.anns').send('hello');
  expect([await statusOf(server.at('_Q.anns').receive()), bodies(await temporary.drain())]).toEqual(
    [403, ['hello']],
  );
  const reply = connect({ apiKey: ann.key }).queue('orders').request('price?');
  const [request] = await connect({ apiKey: server.key })
    .queue('orders')
    .receive({ waitMs: 25_000 });
  await request.reply('12.50');
  expect([(await reply).body, await statusOf(server.at(request.replyTo).receive())]).toEqual([
    '12.50',
    403,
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

test('a grant that could mean nothing is refused, and the list of grants comes in pages', async ({
  api,
  bus,
}) => {
  await bus.queue();
  const grant = (fields) =>
    api.call('POST', `${bus.path}/grants`, { group: 'g', role: 'sender', ...fields });
  const mistakes = [
    [{ user: 'ann' }, 'either'],
    [{ group: undefined, user: 'nobody-at-all' }, 'No user'],
    [{ role: 'connector', destination: 'orders' }, 'whole bus'],
    [{ topic: 'a' }, 'Name the topic space'],
    [{ destination: 'orders', topic: 'a' }, 'not a topic space'],
    [{ role: 'browser', destination: 'events', topic: 'a' }, 'sender and receiver'],
  ];
  for (const [fields, cause] of mistakes)
    expect((await refusal(grant(fields))).detail).toContain(cause);
  const made = await Promise.all([
    grant(),
    grant(),
    grant({ role: 'receiver' }),
    grant({ group: 'h' }),
  ]);
  const first = await api.call('GET', `${bus.path}/grants?limit=1`);
  const rest = await api.call('GET', `${bus.path}/grants?cursor=${first.cursor}`);
  expect([...first.grants, ...rest.grants].map(({ id }) => id)).toEqual(
    [...new Set(made.map(({ id }) => id))].sort(),
  );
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
