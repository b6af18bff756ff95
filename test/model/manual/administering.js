import { callerOf, grantsOf } from './access.js';
import { deadLetter, expire } from './exceptions.js';
import { replayRetained } from './topics.js';
import {
  addPlace,
  discard,
  engineOf,
  isClosed,
  isExpired,
  isFar,
  LINK,
  settingsOf,
  subscriptionsOf,
  systemQueue,
  Unspecified,
} from './world.js';

// Changes of configuration. The model does not judge them: it makes those that the broker has accepted.

const isStrict = (world, place) => Boolean(settingsOf(world, place).maintainStrictMessageOrder);

function change(world, name, settings) {
  const place = world.places[name];
  const affected = [place, ...subscriptionsOf(world, place)];
  const before = affected.map((one) => isStrict(world, one));
  const hadMediationPoint = place.settings.mediation || place.keepsMediationPoint;
  for (const [setting, value] of Object.entries(settings)) {
    if (value === null) delete place.settings[setting];
    else place.settings[setting] = value;
  }
  if (settings.mediation === null) place.isMediationStopped = false;
  place.keepsMediationPoint = hadMediationPoint && isStrict(world, place) && !isClosed([place]);
  for (const [index, one] of affected.entries()) {
    if (isStrict(world, one) !== before[index]) one.era++;
    for (const message of one.messages) world.note(message, 'change');
    if (
      'persistRedeliveryCount' in settings &&
      one.messages.some(({ hadFailedAtStop }) => hadFailedAtStop)
    )
      throw new Unspecified('failure counts when persistRedeliveryCount changes after a stop');
  }
}

function deletePlace(world, name, { messages }) {
  const place = world.places[name];
  const held = [...place.messages, ...place.unmediated];
  if (held.length > 0 && !messages) throw new Error(`${name} was deleted with its messages.`);
  delete world.places[name];
  for (const message of world.shuffled(held)) {
    world.note(message, 'deletion');

    if (messages === 'move' && isExpired(world, message)) expire(world, place, message);
    else if (messages === 'move')
      deadLetter(world, place, message, 'DestinationDeleted', { among: held.length });
  }
}

function stopEngine(world, engine) {
  world.engines[engine] = 'stopped';
  const retained = Object.values(world.places)
    .filter(({ name }) => !isFar(name))
    .flatMap((one) => Object.values(one.retained ?? {}));
  for (const one of [...retained, ...Object.values(world.channels).flat()])
    if (one.reliability && engine === 'main') one.isLost = true;
  for (const place of Object.values(world.places).filter(({ name }) => !isFar(name))) {
    const isHere = (one) =>
      (place.type === 'topicSpace' && !place.unmediated.includes(one)
        ? one.engine
        : engineOf(place)) === engine;
    for (const message of [...place.messages, ...place.unmediated].filter(isHere)) {
      world.note(message, 'engine stop');
      message.hadFailedAtStop ||= message.failures > 0;
      if (!settingsOf(world, place).persistRedeliveryCount) message.failures = 0;
      if (message.reliability && (message.lease || message.dueAt))
        throw new Unspecified('when a stop counts a message that is in flight or delayed');

      if (message.reliability) discard(world, place, message, 'engineStopped');
    }
  }
}

function removeEngine(world, engine) {
  if (
    Object.values(world.places).some(({ messages }) =>
      messages.some((one) => one.engine === engine && !one.exception),
    )
  )
    throw new Unspecified('the publications of an engine that is removed');
  const place = world.places[systemQueue(engine)];
  place.settings.engines = undefined;
  deletePlace(world, place.name, { messages: 'move' });
  delete world.engines[engine];
}

const isGrant = (user, grant) => (one) =>
  one.user === user && ['role', 'on', 'topic'].every((field) => one[field] === grant[field]);

export const administration = {
  create(world, name, { as, ...settings }) {
    if (!name.includes('/')) return addPlace(world, name, settings);
    const subscription = addPlace(world, name, { ...settings, type: 'subscription' });
    subscription.owner = callerOf(world, as);
    replayRetained(world, subscription);
  },
  change,
  delete: deletePlace,
  bridge: (world, name, settings) => Object.assign(world.bridges, { [name]: settings }),
  unbridge: (world, name) => delete world.bridges[name],
  mediation: (world, name, settings) => Object.assign(world.mediations, { [name]: settings }),
  mediationPoint: (world, name, { verb }) =>
    Object.assign(world.places[name], { isMediationStopped: verb === 'stop' }),
  channel: (world, name) => Object.assign(world.channels, { [name]: world.channels[name] ?? [] }),
  policy: (world, _, policy) => Object.assign(world, { policy }),
  transport() {},
  link: (world, _, settings) =>
    Object.assign(world.places[LINK] ?? addPlace(world, LINK, {}), { settings }),
  engine(world, name, { verb }) {
    if (verb === 'stop' && world.engines[name] === 'running') stopEngine(world, name);
    if (verb === 'remove') removeEngine(world, name);
    if (verb === 'start') world.engines[name] = 'running';
    if (verb !== 'add' || world.engines[name]) return;
    world.engines[name] = 'running';
    addPlace(world, systemQueue(name), { engines: [name] });
  },
  user: (world, name) =>
    Object.assign(world.users, { [name]: world.users[name] ?? ++world.serial }),
  deleteUser(world, name) {
    for (const { owner } of Object.values(world.places))
      if (owner?.name === name) owner.kept = grantsOf(world, owner);
    delete world.users[name];
    world.grants = world.grants.filter(({ user }) => user !== name);
  },
  grant: (world, user, grant) => world.grants.push({ user, ...grant }),
  revoke(world, user, grant) {
    world.grants = world.grants.filter((one) => !isGrant(user, grant)(one));
  },
  target: (world, mood) => Object.assign(world.target, { mood }),
  wait() {},
};
