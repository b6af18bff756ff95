import { isFar } from '../manual/world.js';
import { HOUR_MS } from '../time.js';
import { isSpace, others, SELECTORS, TOPICS, USERS } from './scenario.js';

/** Makers of the steps that define something. */
export function definitionsFor(scenario) {
  const { chance, pick, below, on, maybe, duration, path } = scenario;
  const { queues, spaces, remotes, aliases, locals, targets } = scenario;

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
        pick([
          ...others(queues, name),
          ...others(queues, name),
          ...aliases,
          ...remotes.slice(0, 1),
          '',
        ]),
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
    const own = { ...settings(name), engines: maybe(on.engines, 0.4, ['east']) };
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

  function policy() {
    const { maxFailedDeliveries, maxMessages, overflowPolicy, expirationMs, onExpiry } =
      settings('q1');
    return [
      'policy',
      '>',
      { maxFailedDeliveries, maxMessages, overflowPolicy, expirationMs, onExpiry },
    ];
  }

  return { create, change, bridge, mediation, link, grant, policy };
}
