import { isFar, isSystem, LINK } from '../manual/world.js';
import { isSpace, SELECTORS, TOPICS, USERS } from './scenario.js';

/** Returns a function that lists the requests that make sense in a world, each with its weight. */
export function trafficFor(scenario) {
  const { chance, pick, on, maybe, duration, path, spaces, targets } = scenario;
  const user = (odds) => maybe(on.users, odds, pick(USERS));
  const keyed = [];
  let sent = 0;

  const message = (mayPublish) => ({
    body: `m${++sent}`,
    topic: maybe(mayPublish, 0.9, pick(TOPICS)),
    properties: maybe(true, 0.7, pick([{ colour: 'red' }, { colour: 'blue' }, { 'order.id': 7 }])),
    priority: maybe(true, 0.2, pick([2, 8])),
    groupId: maybe(on.strict, 0.5, pick(['g', 'h'])),
    timeToLiveMs: maybe(on.expiry, 0.4, duration()),
    delayMs: maybe(on.delays, 0.3, duration()),
    reliability: maybe(
      on.reliability,
      0.3,
      pick(['BEST_EFFORT_NONPERSISTENT', 'EXPRESS_NONPERSISTENT']),
    ),
    retain: maybe(mayPublish && on.retained, 0.5, true),
  });

  function send(world) {
    const name = pick([...targets, ...spaces]);
    const route = maybe(on.paths, 0.4, path(name));
    const mayPublish = isSpace(route?.at(-1) ?? world.places[name]?.settings.target ?? name);
    const messages = Array.from({ length: pick([1, 1, 2, 3]) }, () => message(mayPublish));
    const key = maybe(on.keys, 0.6, `k${sent}`);
    const fields = { messages, path: route, key, as: user(0.5) };
    if (key) keyed.push(['send', name, fields]);
    return ['send', name, fields];
  }

  const bulk = () => ({ selector: maybe(true, 0.2, pick(SELECTORS)), as: user(0.15) });
  const receive = () => ({
    max: pick([1, 1, 3]),
    leaseMs: duration(),
    autoAck: maybe(true, 0.1, true),
    busy: maybe(true, 0.15, true),
    as: user(0.25),
  });

  function settle(held) {
    const [name, body] = pick(held)[0].split(' ');
    if (!isFar(name) && chance(0.08))
      return ['forward', name, { body, to: pick(targets), messages: [message()] }];
    const verb = pick(['nack', 'nack', 'nack', 'nack', 'ack', 'release']);
    return [verb, name, { body, delayMs: maybe(on.delays && verb === 'nack', 0.2, duration()) }];
  }

  return (world) => {
    const places = Object.values(world.places);
    const holding = places.filter(({ messages }) => messages.length > 0);
    const readable = holding.filter(
      ({ type, name, settings }) => type !== 'topicSpace' && name !== LINK && !settings.push,
    );
    const live = readable.filter((one) => !isSystem(one));
    const dead = holding.filter(({ messages }) => messages.some(({ exception }) => exception));
    const held = Object.entries(world.receipts).filter(([, { place, id }]) =>
      world.places[place]?.messages.some(({ lease }) => lease?.id === id),
    );
    const through = ({ name }) =>
      world.places.a1?.settings.target === name && chance(0.5) ? 'a1' : name;
    const owners = places.filter(({ uuid }) =>
      dead.some(({ messages }) =>
        messages.some(({ exception }) => exception?.owners.includes(uuid)),
      ),
    );
    const ownVerb = () => pick(['redriveOwn', 'redriveOwn', 'browseOwn', 'purgeOwn']);
    const mayMeetExpired = on.limits && on.expiry && live.length && !held.length;
    return [
      [holding.length > 2 ? 6 : 12, () => send(world)],
      [keyed.length && 3, () => pick(keyed)],
      [mayMeetExpired && 1, () => send(world).with(0, 'sendUnswept')],
      [live.length && 7, () => ['receive', through(pick(live)), receive()]],
      [readable.length && 1, () => ['receive', pick(readable).name, receive()]],
      [held.length && 9, () => settle(held)],
      [holding.length && 4, () => ['wait']],
      [dead.length && 4, () => ['redrive', pick(dead).name, bulk()]],
      [owners.length && 2, () => [ownVerb(), pick(owners).name, { as: user(0.5) }]],
      [dead.length && 0.5, () => [ownVerb(), pick(targets), { as: user(0.5) }]],
      [holding.length && 0.5, () => ['purge', through(pick(holding)), bulk()]],
      [on.users && holding.length && 2, () => ['browse', through(pick(holding)), { as: user(1) }]],
      [on.channels && 2, () => ['listen', 'news', { as: user(0.8) }]],
      [on.push && 2, () => ['target', pick(['up', 'down', 'picky'])]],
    ];
  };
}
