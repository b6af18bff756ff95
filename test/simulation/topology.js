import { busApi, SYSTEM } from '../support/api.js';

export const FAILURE_LIMIT = 3;
export const LEASE_MS = 2000;

const STRICT = { maintainStrictMessageOrder: true, exclusivePolicy: 'standby' };
const GROUPED = { ...STRICT, orderScope: 'group' };
const FAILING = { maxFailedDeliveries: FAILURE_LIMIT, exceptionDestination: 'dead' };
const ENGINES = ['main', 'b', 'c'];
export const RESTARTED = 'r';
const isRed = ({ colour }) => colour === 'red';

/**
 * A flow is a name that producers send to, and the places where its messages must end up.
 *
 * A place is a queue, or with `space` a subscription. It gets the messages that it `wants`, by default
 * all. `lone` has one consumer; `deep` has none until all is sent; `late` is created in mid-run;
 * `changing` has its settings changed throughout; `forwardsTo` is consumed by transactions;
 * `restarted` has its engine stopped and started; `deleted` is deleted and created again.
 *
 * A flow's `unkeyed` is the share of its sends that have no key.
 */
export const flowsFor = (batch) => ({
  plain: { unkeyed: 0.4, delays: true, places: { plain: {} } },
  failing: { places: { failing: { settings: { ...FAILING, redeliveryDelayMs: 200 } } } },
  lone: { places: { lone: { lone: true } } },
  deep: { places: { deep: { lone: true, deep: true } } },
  automatic: { places: { automatic: { autoAck: true } } },
  limited: { places: { limited: { settings: { maxMessages: 2 * batch } } } },
  overflowing: {
    places: { overflowing: { settings: { maxMessages: batch, overflowPolicy: 'discardOld' } } },
  },
  expiring: { expires: true, places: { expiring: {} } },
  strict: { places: { strict: { settings: STRICT } } },
  grouped: { places: { grouped: { settings: { ...GROUPED, ...FAILING } } } },
  exclusive: {
    places: { exclusive: { settings: { receiveExclusive: true, exclusivePolicy: 'standby' } } },
  },
  spread: { unkeyed: 0.4, places: { spread: { settings: { engines: ENGINES } } } },
  changing: { places: { changing: { changing: true } } },
  alias: {
    places: { aliased: { readAt: 'alias' } },
    create: (bus) => bus.alias('alias', 'aliased'),
  },
  routed: {
    unkeyed: 0.4,
    places: { arrived: {} },
    async create(bus) {
      await bus.queue({}, 'hop');
      await bus.queue({ defaultForwardRoutingPath: ['hop', 'arrived'] }, 'routed');
    },
  },
  mediated: {
    filters: ({ colour }) => colour === 'blue',
    places: {
      rerouted: { wants: isRed },
      mediated: { settings: STRICT, wants: ({ colour }) => colour === 'green' },
    },
    async create(bus) {
      const handlers = [
        { type: 'filter', selector: "colour <> 'blue'" },
        { type: 'setProperties', properties: { seen: true } },
        { type: 'reroute', when: "colour = 'red'", to: ['rerouted'] },
      ];
      await bus.part('mediations', 'sort', { handlers });
      await bus.at('mediated').modify({ mediation: 'sort' });
    },
  },
  linked: {
    places: { linked: { bus: 'far', settings: STRICT } },
    async create(bus) {
      await bus.part('links', 'far', {});
      await bus.queue({ type: 'foreign', targetBus: 'far' }, 'linked');
    },
  },
  bridged: {
    unkeyed: 0.4,
    places: { bridged: {}, copied: { wants: isRed } },
    create: (bus) =>
      bus.part('bridges', 'copy', {
        source: 'bridged',
        target: 'copied',
        selector: "colour = 'red'",
      }),
  },
  events: {
    topics: true,
    unkeyed: 0.4,
    places: {
      all: { space: 'events' },
      red: { space: 'events', settings: { topic: 'colour/red' }, wants: isRed },
      urgent: {
        space: 'events',
        settings: { selector: 'JMSPriority > 6' },
        wants: ({ priority }) => priority > 6,
      },
      late: { space: 'events', late: true },
      tapped: { wants: isRed },
    },
    create: (bus) =>
      bus.part('bridges', 'tap', { source: 'events', topic: 'colour/red', target: 'tapped' }),
  },
  news: { topics: true, places: { ordered: { space: 'news', settings: STRICT } } },
  work: { places: { work: { forwardsTo: 'done' }, done: {} } },
  pushed: {
    places: { pushed: { pushed: true, settings: FAILING } },
    async create(bus) {
      await bus.part('transports', 'hook', { type: 'http', address: 'http://127.0.0.1/hook' });
      await bus.at('pushed').modify({ push: { transport: 'hook', batchSize: 5, concurrency: 2 } });
    },
  },
  broadcast: {
    topics: true,
    channel: 'live',
    places: {},
    async create(bus) {
      await bus.part('channels', 'live', { retentionMs: 86_400_000 });
      await bus.at('broadcast').modify({ channel: 'live' });
    },
  },
  prices: { topics: true, retains: true, places: {} },
  remote: {
    places: { remote: { bus: 'far', settings: STRICT } },
    async create(bus, api) {
      await api.call('PUT', '/v1/users/link', { groups: ['_SYSTEM.Administrators'] });
      const { key: apiKey } = await api.call('POST', '/v1/users/link/keys', {});
      await bus.part('links', 'paris', { address: 'http://127.0.0.1', apiKey, remoteBus: 'far' });
      await bus.queue({ type: 'foreign', targetBus: 'paris' }, 'remote');
    },
  },
  restarted: {
    nonpersistent: true,
    places: {
      restarted: {
        restarted: true,
        refusals: ['EngineStopped'],
        settings: { engines: [RESTARTED], persistRedeliveryCount: true },
      },
    },
  },
  deleted: {
    // A key is new to the queue's successor, so a repeat would rightly be stored again.
    unkeyed: 1,
    refusals: ['DestinationNotFound', 'SendNotAllowed'],
    places: {
      deleted: {
        deleted: true,
        refusals: ['DestinationNotFound', 'InvalidRequest'],
        settings: FAILING,
      },
    },
  },
});

export const CHANGES = [
  { maintainStrictMessageOrder: true, exclusivePolicy: 'standby' },
  { maintainStrictMessageOrder: false },
  { engines: ['b', 'c'] },
  { engines: ['main'] },
  { maxMessages: 5 },
  { maxMessages: 0 },
  { receiveAllowed: false },
  { receiveAllowed: true },
];

export const AFTER_CHANGES = { maxMessages: 0, receiveAllowed: true };

/** Only a place that asks for a failure limit may ever reach one. */
export const settingsOf = ({ settings, space }) => ({
  maxFailedDeliveries: 1_000_000,
  consumerTimeoutMs: 5 * LEASE_MS,
  ...(space && { shared: true }),
  ...settings,
});

/** Creates what the flows need, and returns all the places, the exception destinations included. */
export async function build(api, flows) {
  const bus = busApi(api, 'near');
  for (const { path } of [bus, busApi(api, 'far')]) await api.call('PUT', path, {});
  await bus.engines(...ENGINES.slice(1), RESTARTED);
  const places = [];
  async function add(name, terms) {
    const home = busApi(api, terms.bus ?? bus.name);
    const { space, late, readAt = name } = terms;
    const queue = space ? home.at(space).subscription(name) : home.at(readAt);
    const place = { name, settings: {}, wants: () => true, ...terms, queue };
    if (space && !late) await api.call('PUT', queue.path, settingsOf(place));
    if (!space && name !== SYSTEM) await home.queue(settingsOf(place), name);
    places.push(place);
    return place;
  }
  await add('dead', {});
  await add(SYSTEM, {});
  for (const [name, flow] of Object.entries(flows)) {
    if (flow.topics) await bus.topicSpace({}, name);
    Object.assign(flow, { name, queue: bus.at(name), ends: [] });
    for (const entry of Object.entries(flow.places)) flow.ends.push(await add(...entry));
    await flow.create?.(bus, api);
  }
  return { bus, places };
}
