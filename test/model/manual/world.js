import { clockTime, START } from '../time.js';

// The state is plain data. A place is a destination, a subscription ("space/name") or a link's
// queue; one on the other bus has "far:" before its name.

export const LINK = '_SYSTEM.Link.far';

export const HOP_LIMIT = 20;

/** A request that the manual says is refused. */
export class Refusal {
  constructor(code) {
    this.code = code;
  }
}

export function refuse(code) {
  throw new Refusal(code);
}

/** The manual does not say what happens next, so the program ends here. */
export class Unspecified {
  constructor(what) {
    this.what = what;
  }
}

export const isFar = (name) => name.startsWith('far:');
export const onBusOf = ({ name }, other) => (isFar(name) && !isFar(other) ? `far:${other}` : other);
export const systemQueue = (engine) => `_SYSTEM.Exception.Destination.${engine}`;
export const isSystem = ({ name }) => name.includes('_SYSTEM.');

export function addPlace(world, name, { type = 'queue', ...settings }) {
  const uuid = ++world.serial;
  const place = { name, type, uuid, settings, messages: [], unmediated: [], discarded: {} };
  world.places[name] = Object.assign(place, { era: 0, usedAt: world.now });
  return place;
}

export function newWorld() {
  const world = {
    now: START,
    serial: 0,
    places: {},
    engines: { main: 'running' },
    bridges: {},
    mediations: {},
    channels: {},
    users: {},
    grants: [],
    keys: {},
    receipts: {},
    target: { mood: 'up', accepted: [] },
  };
  for (const bus of ['', 'far:']) addPlace(world, bus + systemQueue('main'), {});
  return world;
}

const DEFAULTS = { maxFailedDeliveries: 5, sendAllowed: true, receiveAllowed: true };

export const spaceOf = (world, { name }) => world.places[name.split('/')[0]];

export const subscriptionsOf = (world, space) =>
  Object.values(world.places).filter(({ name }) => name.startsWith(`${space.name}/`));

/** A place's own settings beat the policy's. A subscription inherits from its topic space. */
export function settingsOf(world, place) {
  const policy = isFar(place.name) || isSystem(place) ? {} : world.policy;
  if (place.type !== 'subscription') return { ...DEFAULTS, ...policy, ...place.settings };
  const inherited = settingsOf(world, spaceOf(world, place));
  const own = { ...inherited, ...place.settings };
  return { ...own, receiveAllowed: own.receiveAllowed && inherited.receiveAllowed };
}

export const engineOf = ({ settings }) => settings.engines?.[0] ?? 'main';

export const isRunning = (world, place, engine = engineOf(place)) =>
  isFar(place.name) || world.engines[engine] === 'running';

/** The aliases that a name leads through, and last what they stand for. `remote` is its name on the other bus. */
export function resolve(world, name, isOnNearBus) {
  const chain = [];
  for (let next = name; ; ) {
    if (isOnNearBus && isFar(next)) {
      const foreign = world.places[next.slice('far:'.length)];
      if (foreign?.type === 'foreign' && !chain.includes(foreign)) chain.push(foreign);
      const place = world.places[LINK] ?? refuse('LinkNotFound');
      return { chain: [...chain, place], place, remote: next };
    }
    if (!isOnNearBus && !isFar(next)) refuse('LinkNotFound');
    const place = world.places[next];
    if (!place) refuse(chain.length > 0 ? 'AliasTargetMissing' : 'DestinationNotFound');
    chain.push(place);
    const { target = place.name, targetBus } = place.settings;
    if (!['alias', 'foreign'].includes(place.type)) return { chain, place };
    next = targetBus ? `far:${target}` : target;
  }
}

/** The first along a chain wins. */
export const firstSetting = (chain, name) =>
  chain.map(({ settings }) => settings[name]).find((value) => value !== undefined);

export const isClosed = (chain) => chain.some(({ settings }) => settings.sendAllowed === false);

export const isExpired = ({ now }, { expiresAt }) => expiresAt <= now;
export const isDelayed = ({ now }, { dueAt }) => dueAt > now;

/** The selectors that programs use compare one property with one string. */
export function selects(selector, { properties }) {
  const [, name, value] = selector?.match(/^(\w+) = '(\w+)'$/) ?? [];
  return !selector || properties[name] === value;
}

/** The patterns that programs use are a topic, or a topic and all below it. */
export function covers(pattern, topic = '') {
  if (pattern === undefined) return true;
  const stem = pattern.replace('//.', '');
  return topic === stem || (stem !== pattern && topic.startsWith(`${stem}/`));
}

export function remove(place, message) {
  place.unmediated = place.unmediated.filter((one) => one !== message);
  place.messages = place.messages.filter((one) => one !== message);
}

export function discard(world, place, message, reason) {
  remove(place, message);
  place.discarded[reason] = (place.discarded[reason] ?? 0) + 1;
  world.note(message, reason);
}

export function shown({ body, topic, properties, priority, failures, expiresAt, exception }) {
  return {
    body,
    topic,
    properties,
    priority,
    deliveryCount: failures + 1,
    expiresAt: clockTime(expiresAt),
    exception: exception && {
      code: exception.code,
      origin: exception.origin,
      latest: exception.latest,
    },
  };
}

/** What an administrator sees of a place, or the push target has accepted. */
export function view(world, name) {
  if (name === 'target') return { accepted: world.target.accepted.toSorted(), takenForRepeats: [] };
  const place = world.places[name];
  if (!place) return { isMissing: true };
  const messages = place.messages.map((one) => {
    // Under strict order a message waits out a redelivery delay in its place.
    const waitsApart = isDelayed(world, one) && !one.stored.isStrict;
    const dueAt = waitsApart ? clockTime(one.dueAt) : undefined;
    return { ...shown(one), state: one.lease ? 'inFlight' : dueAt ? 'delayed' : 'waiting', dueAt };
  });
  return { messages, unmediated: place.unmediated.length, discarded: place.discarded };
}
