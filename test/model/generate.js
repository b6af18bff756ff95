import { quickDice } from './dice.js';
import { engineOf, isFar, isSystem, LINK } from './manual/world.js';
import { HOUR_MS, MOST_STEPS } from './time.js';

// Each program uses a few of the features, and those often, so that they meet. It picks each step
// by what the model holds, so that few steps act on nothing.

const FEATURES = (
  'limits expiry delays strict topics retained deliverTo aliases bridges paths mediations links ' +
  'exceptions temporary engines push channels users keys deletions closing reliability'
).split(' ');

const QUEUES = ['q1', 'q2', 'q3'];
const SPACES = ['t1', 't2'];
const TOPICS = ['a', 'a/x', 'b'];
const USERS = ['ann', 'bob'];
const SELECTORS = ["colour = 'red'", "colour = 'blue'"];

const isSpace = (name) => /t\d?$/.test(name);

export function generator(seed) {
  const { chance, pick, below, random } = quickDice(seed);
  const density = pick([0.2, 0.3, 0.45]);
  const on = Object.fromEntries(FEATURES.map((name) => [name, chance(density)]));
  on.topics ||= on.retained || on.deliverTo || on.channels;
  const maybe = (isOn, odds, value) => (isOn && chance(odds) ? value : undefined);
  const duration = () => pick([0.5, 0.5, 1.5, 2.5]) * HOUR_MS;
  const queues = QUEUES.slice(0, 2 + below(2));
  const spaces = on.topics ? SPACES.slice(0, 1 + below(2)) : [];
  const remotes = on.links ? ['fq', ...(on.topics ? ['ft'] : [])] : [];
  const aliases = on.aliases ? ['a1'] : [];
  const locals = [...queues, ...spaces];
  const targets = [...locals, ...aliases, ...remotes];
  const subscriptions = [...spaces, ...remotes.slice(1).map((name) => `far:${name}`)].flatMap(
    (space) => ['s1', 's2'].map((name) => `${space}/${name}`),
  );
  const user = (odds) => maybe(on.users, odds, pick(USERS));
  const others = (names, name) => names.filter((one) => one !== name);
  const path = (name) =>
    [pick(others(targets, name)), maybe(true, 0.3, pick(targets))].filter(Boolean);
  const engines = () => maybe(on.engines, 0.4, ['east']);
  const sends = [];
  let sent = 0;

  /** The settings that may change at any time. */
  function settings(name) {
    const [isQueue, isSubscription] = [queues.includes(name), name.includes('/')];
    const isLimited = !isSpace(name) && maybe(on.limits, 0.6, true);
    const isNear = !isFar(name);
    return {
      maxFailedDeliveries: pick([1, 1, 2]),
      maxMessages: maybe(isLimited, 1, 1 + below(3)),
      overflowPolicy: maybe(isLimited, 0.7, pick(['discardOld', 'rejectIncoming'])),
      expirationMs: maybe(on.expiry, 0.25, duration()),
      onExpiry: maybe(on.expiry, 0.4, 'exception'),
      redeliveryDelayMs: maybe(on.delays, 0.3, duration()),
      maintainStrictMessageOrder: maybe(on.strict, 0.4, true),
      persistRedeliveryCount: maybe(on.engines, 0.3, true),
      exceptionDestination: maybe(
        on.exceptions && isNear,
        0.6,
        pick([...others(queues, name), ...others(queues, name), ...aliases, '']),
      ),
      defaultForwardRoutingPath: maybe(on.paths && isQueue, 0.25, path(name)),
      mediation: maybe(on.mediations && isNear && !isSubscription, 0.35, 'sort'),
      defaultPriority: maybe(!isSubscription, 0.1, 4),
      inheritDefaultRoles: maybe(on.users && !isSubscription, 0.2, false),
      topic: maybe(isSubscription, 0.5, pick(['a', 'a//.', 'b'])),
      selector: maybe(isSubscription, 0.15, pick(SELECTORS)),
      channel: maybe(on.channels && spaces.includes(name), 0.7, 'news'),
    };
  }

  const aliasTarget = () =>
    on.links && chance(0.3) ? { target: 'fq', targetBus: 'far' } : { target: pick(locals) };

  function creation(name) {
    if (remotes.includes(name)) return { type: 'foreign', targetBus: 'far' };
    if (aliases.includes(name)) {
      const delegateAuthorizationCheckToTarget = maybe(on.users, 0.4, false);
      const defaultPriority = maybe(true, 0.3, 7);
      return {
        type: 'alias',
        ...aliasTarget(),
        delegateAuthorizationCheckToTarget,
        defaultPriority,
      };
    }
    if (isSpace(name)) return { type: 'topicSpace', ...settings(name) };
    if (isFar(name)) return settings(name);
    const isSubscription = name.includes('/');
    const own = { ...settings(name), engines: engines() };
    if (isSubscription && on.users && chance(0.5)) return { topic: own.topic, as: pick(USERS) };
    if (isSubscription && on.deliverTo && chance(0.5))
      return { topic: own.topic, deliverTo: pick([...queues, ...aliases]) };
    // Under strict order a target gets again what was behind a failure, which the model does not count.
    if (on.push && chance(0.4))
      return { ...own, push: { transport: 'hook', batchSize: on.strict ? 1 : pick([1, 3]) } };
    if (on.temporary && chance(0.4)) {
      const lifetime = isSubscription ? { durable: false } : { temporary: true };
      return { ...own, ...lifetime, consumerTimeoutMs: 1.5 * HOUR_MS };
    }
    return { ...own, orderScope: maybe(on.strict, 0.3, 'group') };
  }
  const create = (name) => ['create', name, creation(name)];

  function change(place) {
    if (place.type === 'alias')
      return ['change', place.name, { targetBus: null, ...aliasTarget() }];
    const [setting, value] = pick(
      Object.entries({ ...settings(place.name), ...place.settings }).filter(
        ([name, one]) => one !== undefined && name in settings(place.name),
      ),
    );
    return ['change', place.name, { [setting]: setting in place.settings ? null : value }];
  }

  function bridge() {
    const source = pick(locals);
    const target = pick(others([...locals, ...aliases], source));
    const targetTopic = maybe(spaces.includes(target), 0.7, pick(TOPICS));
    const selector = maybe(true, 0.2, pick(SELECTORS));
    return ['bridge', pick(['b1', 'b2']), { source, target, targetTopic, selector }];
  }

  function mediation() {
    const handlers = [
      maybe(true, 0.3, { type: 'filter', selector: pick(SELECTORS) }),
      { type: 'setProperties', properties: pick([{ seen: 'yes' }, { colour: 'red' }]) },
      maybe(true, 0.4, { type: 'reroute', to: path(), when: pick(SELECTORS) }),
    ];
    return ['mediation', 'sort', { handlers: handlers.filter(Boolean) }];
  }

  const isRemote = maybe(true, 0.3, true);
  const link = () => [
    'link',
    'far',
    {
      isRemote,
      paused: maybe(true, 0.45, true),
      maxMessages: maybe(on.limits, 0.3, 2),
      onExpiry: maybe(on.expiry, 0.5, 'exception'),
    },
  ];

  function grant() {
    const role = pick(['sender', 'sender', 'receiver', 'receiver', 'browser']);
    const on = pick([undefined, pick(targets), pick(targets), maybe(remotes.length, 1, 'far:')]);
    const topic = maybe(spaces.includes(on) && role !== 'browser', 0.5, pick(['', 'a']));
    if (locals.includes(on) && chance(0.2)) return ['grant', pick(USERS), { role: 'admin', on }];
    return ['grant', pick(USERS), { role, on, topic }];
  }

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
    if (key) sends.push(['send', name, fields]);
    return ['send', name, fields];
  }

  const opening = [
    on.engines && ['engine', 'east', { verb: 'add' }],
    on.push && ['transport', 'hook'],
    on.channels && ['channel', 'news'],
    on.links && link(),
    on.mediations && mediation(),
    ...(on.users ? USERS : []).map((name) => ['user', name]),
    ...(on.users ? ['sender', 'receiver'] : []).map((role) => ['grant', 'ann', { role }]),
    on.users && grant(),
  ].filter(Boolean);
  const names = [
    ...queues.toReversed(),
    ...spaces,
    ...remotes.flatMap((name) => [`far:${name}`, name]),
    ...aliases,
    ...subscriptions,
  ];
  const unbuilt = names.filter((name) => chance(name.includes('/') ? 0.6 : 0.92));
  let bridges = on.bridges ? 1 + below(2) : 0;

  /** The steps that make sense now, each with its weight. */
  function choices(world) {
    const places = Object.values(world.places);
    const own = places.filter((one) => !isSystem(one) && one.type !== 'foreign');
    const holding = places.filter(({ messages }) => messages.length > 0);
    const readable = holding.filter(
      ({ type, name, settings }) => type !== 'topicSpace' && name !== LINK && !settings.push,
    );
    const live = readable.filter((one) => !isSystem(one));
    const dead = holding.filter(({ messages }) => messages.some(({ exception }) => exception));
    const held = Object.entries(world.receipts).filter(([, { place, id }]) =>
      world.places[place]?.messages.some(({ lease }) => lease?.id === id),
    );
    const missing = names.filter((name) => !world.places[name]);
    const mediated = own.filter(({ settings }) => settings.mediation);
    const busy = () => pick([pick(own), ...own.filter((one) => holding.includes(one))]);
    const through = ({ name }) =>
      world.places.a1?.settings.target === name && chance(0.5) ? 'a1' : name;
    const closed = own.flatMap(({ name, settings }) =>
      ['sendAllowed', 'receiveAllowed']
        .filter((gate) => settings[gate] === false)
        .map((gate) => ['change', name, { [gate]: null }]),
    );
    const stopped = Object.keys(world.engines).filter((one) => world.engines[one] === 'stopped');
    const bulk = () => ({ selector: maybe(true, 0.2, pick(SELECTORS)), as: user(0.15) });
    const receive = () => ({
      max: pick([1, 1, 3]),
      leaseMs: duration(),
      autoAck: maybe(true, 0.1, true),
      as: user(0.25),
    });
    function settle() {
      const [name, body] = pick(held)[0].split(' ');
      if (!isFar(name) && chance(0.08))
        return ['forward', name, { body, to: pick(targets), messages: [message()] }];
      const verb = pick(['nack', 'nack', 'nack', 'nack', 'ack', 'release']);
      return [verb, name, { body, delayMs: maybe(on.delays && verb === 'nack', 0.2, duration()) }];
    }
    return [
      [holding.length > 2 ? 6 : 12, () => send(world)],
      [sends.length && 3, () => pick(sends)],
      [live.length && 7, () => ['receive', through(pick(live)), receive()]],
      [readable.length && 1, () => ['receive', pick(readable).name, receive()]],
      [held.length && 9, settle],
      [
        on.limits && on.expiry && live.length && !held.length && 2,
        () => send(world).with(0, 'sendUnswept'),
      ],
      [holding.length && 4, () => ['wait']],
      [dead.length && 4, () => ['redrive', pick(dead).name, bulk()]],
      [
        own.length && dead.length && 2,
        () => [pick(['redriveOwn', 'redriveOwn', 'browseOwn', 'purgeOwn']), pick(own).name, bulk()],
      ],
      [holding.length && 0.5, () => ['purge', through(pick(holding)), bulk()]],
      [own.length && 3, () => change(busy())],
      [
        on.closing && own.length && 3,
        () => [
          'change',
          pick(own).name,
          { [pick(['sendAllowed', 'sendAllowed', 'receiveAllowed'])]: false },
        ],
      ],
      [closed.length && 3, () => pick(closed)],
      [missing.length && (on.retained || on.deletions ? 4 : 2), () => create(pick(missing))],
      [
        on.deletions && own.length && 3,
        () => ['delete', busy().name, { messages: pick(['move', 'move', 'discard', undefined]) }],
      ],
      [on.bridges && 1, () => (chance(0.7) ? bridge() : ['unbridge', 'b1'])],
      [on.links && (world.places[LINK]?.messages.length ? 4 : 1), link],
      [on.mediations && 0.5, mediation],
      [
        mediated.length && 2,
        () => {
          const place = pick(mediated);
          return [
            'mediationPoint',
            place.name,
            { verb: place.isMediationStopped ? 'start' : 'stop', engine: engineOf(place) },
          ];
        },
      ],
      [on.engines && 2.5, () => ['engine', pick(['main', 'east']), { verb: 'stop' }]],
      [stopped.length && 3, () => ['engine', pick(stopped), { verb: 'start' }]],
      [
        on.engines && on.deletions && 1,
        () => ['engine', 'east', { verb: world.engines.east ? 'remove' : 'add' }],
      ],
      [on.push && 2, () => ['target', pick(['up', 'down', 'picky'])]],
      [on.channels && 2, () => ['listen', 'news', { as: user(0.8) }]],
      [on.users && 2, grant],
      [
        world.grants.length && 1.5,
        () => {
          const { user: name, ...fields } = pick(world.grants);
          return ['revoke', name, fields];
        },
      ],
      [
        on.users && holding.length && 2,
        () => ['browse', through(pick(holding)), { as: pick(USERS) }],
      ],
      [on.users && 0.7, () => ['deleteUser', pick(USERS)]],
      [
        on.users && Object.keys(world.users).length < 2 && 4,
        () => ['user', world.users.ann ? 'bob' : 'ann'],
      ],
    ].filter(([weight]) => weight);
  }

  let left = Math.min(MOST_STEPS, opening.length + unbuilt.length + 12 + below(18));
  function next(world) {
    if (opening.length > 0) return opening.shift();
    if (unbuilt.length > 0) return create(unbuilt.shift());
    if (bridges-- > 0) return bridge();
    const all = choices(world);
    let draw = random() * all.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, make] of all) {
      draw -= weight;
      if (draw < 0) return make();
    }
  }
  return (world) => left-- > 0 && JSON.parse(JSON.stringify(next(world)));
}
