import { candidates } from './consuming.js';
import { canLeave, deadLetter, expire, fail } from './exceptions.js';
import { hop, passOn, refusalOf } from './routing.js';
import { fanOut } from './topics.js';
import {
  discard,
  isDelayed,
  isExpired,
  isRunning,
  LINK,
  remove,
  selects,
  settingsOf,
  systemQueue,
  Unspecified,
} from './world.js';

// What the broker does unasked. Each function lists the work that one place has now.

function* lapses(world, place) {
  const lapsed = place.messages.filter(({ lease }) => lease?.until <= world.now);
  for (const id of new Set(lapsed.map(({ lease }) => lease.id)))
    yield () => {
      const batch = lapsed.filter(({ lease }) => lease?.id === id);
      for (const [index, message] of batch.entries()) {
        const { until: at, isShared, isOrdered } = message.lease;
        world.note(message, isShared ? 'lapse in a batch' : 'lapse');
        if (isOrdered && isExpired(world, message)) world.awaitsSweep = true;
        if (isOrdered && index > 0) message.lease = undefined;
        else fail(world, place, message, { at, isShared });
      }
    };
}

function* expiries(world, place) {
  for (const message of [...place.messages, ...place.unmediated])
    if (!message.lease && isExpired(world, message)) yield () => expire(world, place, message);
}

function* publications(world, place) {
  if (place.type !== 'topicSpace') return;
  const ready = place.messages.filter(
    (one) => !isDelayed(world, one) && isRunning(world, place, one.engine),
  );
  for (const one of ready) if (!isExpired(world, one)) yield () => fanOut(world, place, one);
}

function* crossings(world, link) {
  const [message] = link.messages;
  if (link.name !== LINK || !message || link.settings.paused || !isRunning(world, link)) return;
  if (isExpired(world, message)) return;
  yield () => {
    remove(link, message);
    world.note(message, 'link');
    const { remote, laterDueAt, ...rest } = message;
    // Between brokers the roles are those of the link's key, which is an administrator's.
    const authority = link.settings.isRemote ? undefined : (message.authority ?? message.sender);
    const inbound = {
      name: 'far:',
      settings: {},
      messages: [],
      unmediated: [],
      discarded: world.places[`far:${systemQueue('main')}`].discarded,
    };
    hop(world, inbound, remote, [{ ...rest, dueAt: laterDueAt, authority }]);
  };
}

function mediated(world, place, message) {
  let { properties, path } = message;
  for (const handler of world.mediations[place.settings.mediation]?.handlers ?? []) {
    if (!selects(handler.when, { properties })) continue;
    if (handler.type === 'filter' && !selects(handler.selector, { properties })) return undefined;
    properties = { ...properties, ...handler.properties };
    path = handler.to ?? path;
  }
  const isBridged = place.type === 'topicSpace' && message.isBridged;
  return { ...message, properties, path, isBridged, expiresAt: message.stored.ownExpiry };
}

function* mediations(world, place) {
  const byPriority = (one, other) =>
    one.stored.isStrict || place.type === 'topicSpace' ? 0 : other.priority - one.priority;
  const [message] = place.unmediated.toSorted(byPriority);
  if (!message || isExpired(world, message) || place.isWaiting) return;
  if (place.isMediationStopped || !isRunning(world, place)) return;
  yield () => {
    const result = mediated(world, place, message);

    world.note(message, 'mediation');
    if (!result) return discard(world, place, message, 'mediation');
    const waiting = place.unmediated;
    remove(place, message);
    const isMalformed = place.type === 'topicSpace' && result.path?.length;
    const code = isMalformed
      ? 'MediationMalformed'
      : refusalOf(() => passOn(world, place, [result], {}));
    if (!code) return;
    place.unmediated = waiting;
    if (code === 'DestinationFull') place.isWaiting = true;
    else if (!canLeave(world, place, message)) place.isMediationStopped = true;
    else deadLetter(world, place, message, code);
  };
}

function* pushes(world, place) {
  const { mood, accepted } = world.target;
  if (!place.settings.push || mood === 'down') return;
  if (!settingsOf(world, place).receiveAllowed || !isRunning(world, place)) return;
  for (const message of candidates(world, place, [])) {
    if (isExpired(world, message)) continue;
    yield () => {
      world.note(message, 'push');
      if (mood === 'picky' && message.properties.colour === 'red') {
        if (!canLeave(world, place, message)) throw new Unspecified('how often a push is retried');
        return fail(world, place, message);
      }
      remove(place, message);
      accepted.push(message.body);
    };
  }
}

function* disuse(world, place) {
  const { temporary, durable, consumerTimeoutMs, receiveAllowed } = settingsOf(world, place);
  if (!temporary && durable !== false) return;
  if (!receiveAllowed || !isRunning(world, place)) place.isUseUnsure = true;
  else if (place.usedAt + consumerTimeoutMs <= world.now) {
    if (place.isUseUnsure)
      throw new Unspecified('how long a temporary queue outlives a pause or a refusal');
    if (place.messages.some((one) => one.dueAt && !isDelayed(world, one)))
      throw new Unspecified('a message that comes due as its queue goes');
    world.noteRivalry();
    yield () => {
      world.disusedAt = world.now;
      delete world.places[place.name];
    };
  }
}

const KINDS = [lapses, expiries, disuse, publications, crossings, mediations, pushes];

/** Does all the work that is due. Any order will do; the likeliest is to finish what was begun on a place. */
export function rest(world) {
  let begun = {};
  for (let left = 120; left > 0; left--) {
    const places = Object.values(world.places);
    const all = KINDS.flatMap((kind) =>
      places.flatMap((place) => [...kind(world, place)].map((run) => ({ kind, place, run }))),
    );
    if (all.length === 0) {
      for (const place of places) place.isWaiting = undefined;
      return;
    }
    const isBegun = ({ kind, place }) => kind === begun.kind && place === begun.place;
    begun = world.first(all.sort((one, other) => isBegun(other) - isBegun(one)));
    begun.run();
  }
  throw new Unspecified('a loop that multiplies its messages');
}
