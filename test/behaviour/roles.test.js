import { expect } from 'vitest';
import { bodies } from '../support/api.js';
import { comesToHold, refusal } from '../support/behaviour.js';
import { queues, statuses, statusOf } from '../support/roles.js';
import { test } from '../support/users.js';

// What each role and grant allows.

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
    [{ role: 'none', destination: 'orders' }, 'Only a profile'],
    [{ profile: true }, 'takes a destination'],
    [{ profile: true, destination: 'a.>' }, 'in place of'],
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
