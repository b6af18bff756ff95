import { expect } from 'vitest';
import { bodies, busApi, httpApi } from '../support/api.js';
import { comesToHold, eventually, refusal } from '../support/behaviour.js';
import { queues, statuses, statusOf } from '../support/roles.js';
import { test as base } from '../support/users.js';

// What is left when a user or a destination is deleted, and that the name's next holder gets none of it.

const test = base.extend({
  /** Deletes a user, and makes another of its name. */
  replace: ({ api, backend, bus }, use) =>
    use(async ({ user, grant }, grants) => {
      await api.call('DELETE', `/v1/users/${user}`);
      await api.call('PUT', `/v1/users/${user}`, {});
      const [{ key }] = await Promise.all([
        api.call('POST', `/v1/users/${user}/keys`),
        ...[['connector'], ...grants].map((one) => grant(...one)),
      ]);
      return busApi(httpApi({ url: backend.url, apiKey: key }), bus.name);
    }),
});

const codesOf = async (api, { path }) =>
  (await api.call('GET', `${path}/diagnosis`)).findings.map(({ code }) => code);

test("a deleted destination's traces and channel messages are for the bus's administrator alone", async ({
  api,
  bus,
  user,
}) => {
  await bus.part('channels', 'ticker', { retentionMs: 600_000 });
  const create = () =>
    Promise.all([bus.queue({ trace: 'body' }), bus.topicSpace({ channel: 'ticker' })]);
  const [[queue, space], reader] = await Promise.all([
    create(),
    user([['browser'], ['browser', 'orders'], ['receiver']]),
  ]);
  const ticker = `${bus.path}/channels/ticker/messages`;
  const { cursor } = await api.call('GET', ticker);
  const seenBy = async ({ call }) => [
    ...bodies((await call('GET', `${bus.path}/trace?correlationId=c`)).records),
    ...bodies((await call('GET', `${ticker}?cursor=${cursor}`)).messages),
  ];
  const send = (body) => Promise.all([queue.send({ body, correlationId: 'c' }), space.send(body)]);
  await send('old');
  await eventually(async () => expect(await seenBy(reader.api)).toEqual(['old', 'old']));
  await Promise.all([queue.delete('?messages=discard'), space.delete()]);
  expect(await seenBy(reader.api)).toEqual([]);
  await create();
  await send('new');
  await eventually(async () => expect(await seenBy(reader.api)).toEqual(['new', 'new']));
  expect((await seenBy(api)).filter(Boolean)).toEqual(['old', 'new', 'old', 'new']);
});

test("a user's successor has a reply queue of its own, and nothing that the other owned", async ({
  bus,
  user,
  replace,
}) => {
  const [prices] = await Promise.all([
    bus.queue({}, 'prices'),
    bus.queue({ receiveExclusive: true, consumerTimeoutMs: 600_000 }),
    bus.topicSpace(),
  ]);
  const grants = [['sender'], ['receiver'], ['creator']];
  const ann = await user(grants);
  const ask = (who) =>
    refusal(who.at('prices').post('request', { message: { body: '?' }, waitMs: 0 }));
  await ann.queue({ temporary: true }, '_Q.anns');
  await ann.at('events').subscribe('anns');
  await ann.at('orders').receive({ consumer: 'c' });
  await ask(ann);
  const next = await replace(ann, grants);
  expect((await ask(next)).code).toBe('ReplyTimedOut');
  const [earlier, later] = await prices.drain();
  expect(
    await statuses(
      next.at(later.replyTo).receive(),
      next.at(earlier.replyTo).receive(),
      next.at('_Q.anns').receive(),
      next.at('events').subscription('anns').receive(),
      next.at('orders').receive({ consumer: 'c' }),
    ),
  ).toEqual(['ok', 403, 403, 403, 409]);
});

test("a deleted user's waiting messages do not go on with its successor's rights", async ({
  api,
  bus,
  user,
  replace,
}) => {
  const [vault] = await queues(bus, 'vault');
  await bus.part('mediations', 'onward', { handlers: [{ type: 'reroute', to: ['vault'] }] });
  const queue = await bus.queue({ mediation: 'onward' });
  await api.call('POST', `${queue.path}/mediation-points/main/stop`);
  const ann = await user([['sender', 'orders']]);
  await ann.at('orders').send('earlier');
  await (await replace(ann, [['sender']])).at('orders').send('later');
  await api.call('POST', `${queue.path}/mediation-points/main/start`);
  await comesToHold(vault, ['later']);
  expect(await comesToHold(bus.system, ['earlier'])).toMatchObject([{ exception: { reason: 18 } }]);
});

test('a subscription goes on getting what its deleted owner could read, and no more', async ({
  api,
  bus,
  user,
  replace,
}) => {
  const [space, inbox] = await Promise.all([bus.topicSpace(), bus.queue({}, 'inbox')]);
  const grant = { group: bus.name, role: 'receiver', destination: 'events', topic: 'news' };
  const { id } = await api.call('POST', `${bus.path}/grants`, grant);
  const ann = await user(
    [
      ['receiver', 'events'],
      ['receiver', 'events', { topic: 'sport' }],
      ['sender', 'inbox'],
    ],
    { groups: [bus.name] },
  );
  await ann.at('events').subscribe('feed', { deliverTo: 'inbox' });
  await ann.at('events').subscribe('kept');
  const kept = space.subscription('kept');
  const next = await replace(ann, [['admin', 'events']]);
  await next.at('events').subscription('kept').modify({ description: 'not a takeover' });
  const publish = () =>
    space.send(['hr', 'news', 'sport'].map((topic) => ({ topic, body: topic })));
  await publish();
  for (const queue of [kept, inbox]) await comesToHold(queue, ['news', 'sport']);
  await api.call('DELETE', `${bus.path}/grants/${id}`);
  await publish();
  for (const queue of [kept, inbox]) await comesToHold(queue, ['news', 'sport', 'sport']);
});

test('a subscription whose owner lost its role says so, and an administrator can take it over', async ({
  api,
  bus,
  user,
}) => {
  const space = await bus.topicSpace();
  const [ann, keeper, lead] = await Promise.all([
    user([['receiver']]),
    user([['admin', 'events', { subscription: 'billing' }]]),
    user([['admin', 'events']]),
  ]);
  await ann.at('events').subscribe('billing', { topic: 'orders' });
  const [billing, all] = [space.subscription('billing'), await space.subscribe('all')];
  expect(await codesOf(api, billing)).toEqual([]);
  await api.call('DELETE', `${bus.path}/grants/${ann.granted[0].id}`);
  await api.call('DELETE', `/v1/users/${ann.user}`);
  await space.send({ topic: 'orders', body: 'withheld' });
  await comesToHold(all, ['withheld']);
  expect(await codesOf(api, billing)).toContain('copiesWithheld');
  const takeOver = (who, name) => who.at('events').subscription(name).modify({ owner: who.user });
  expect(await statuses(takeOver(keeper, 'billing'), takeOver(lead, 'all'))).toEqual([403, 403]);
  expect(await takeOver(lead, 'billing')).toMatchObject({ owner: lead.user });
  await space.send({ topic: 'orders', body: 'copied' });
  await comesToHold(billing, ['copied']);
  expect(await statusOf(keeper.at('events').subscription('billing').receive())).toBe('ok');
});

test("a channel's successor has none of its messages", async ({ api, bus }) => {
  const path = `${bus.path}/channels/ticker`;
  await api.call('PUT', path, { retentionMs: 600_000 });
  const space = await bus.topicSpace({ channel: 'ticker' });
  const { cursor } = await api.call('GET', `${path}/messages`);
  const listen = () => api.call('GET', `${path}/messages?cursor=${cursor}&waitMs=25000`);
  await space.send('old');
  expect(bodies((await listen()).messages)).toEqual(['old']);
  await space.delete();
  await api.call('DELETE', path);
  await api.call('PUT', path, {});
  expect((await refusal(listen())).detail).toContain('not a channel cursor');
});
