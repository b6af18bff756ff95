import { HOUR_MS } from '../time.js';
import { callerOf, requireRole } from './access.js';
import { settle } from './consuming.js';
import { expire } from './exceptions.js';
import { arrive } from './routing.js';
import { isOlder } from './storing.js';
import { isExpired, isFar, refuse, resolve, settingsOf, Unspecified } from './world.js';

// docs/messages.md: sending.

export function send(world, name, { messages, path, key, as }) {
  const sender = callerOf(world, as);
  const isNear = !isFar(name);
  const { chain, place, remote } = resolve(world, name, isNear);
  const [marker, content] = [`${sender?.uuid} ${name} ${key}`, JSON.stringify([messages, path])];
  const first = key && world.keys[marker];
  if (first && world.now >= first.at + 24 * HOUR_MS) throw new Unspecified('a key after a day');
  // A key outlasts a cut-over, but is new to its queue's successor.
  const hasSuccessor = first && (world.places[first.place]?.uuid ?? first.uuid) !== first.uuid;
  if (first && !(hasSuccessor && (place.name === first.place || world.either()))) {
    requireRole(world, sender, 'sender', chain);
    world.note(messages[0], 'repeat');
    if (first.content !== content) refuse('IdempotencyConflict');
    return;
  }
  const sent = messages.map(({ timeToLiveMs, delayMs, properties = {}, ...fields }) => ({
    ...fields,
    properties,
    path,
    sender,
    authority: sender,
    hops: 0,
    failures: 0,
    expiresAt: timeToLiveMs && world.now + timeToLiveMs,
    dueAt: delayMs && world.now + delayMs,
  }));
  arrive(world, name, sent, { isNear, isFirst: true, isRequest: true });
  const holder = remote ? {} : { place: place.name, uuid: place.uuid };
  if (key) world.keys[marker] = { at: world.now, ...holder, content };
}

/** Sends after an hour in which no sweep has run. Expired messages at the head take no room. */
export function sendUnswept(world, name, fields) {
  for (const place of Object.values(world.places)) {
    const { maxMessages, onExpiry } = settingsOf(world, place);
    const expired = place.messages.filter((one) => isExpired(world, one));
    const isAtHead = (one) =>
      !one.isMoved &&
      !one.groupId &&
      !one.lease &&
      !one.dueAt &&
      one.stored.era === place.era &&
      place.messages.every(
        (other) =>
          expired.includes(other) || (isOlder(one, other) && one.priority >= other.priority),
      );
    const hasLapse = place.messages.some(({ lease }) => lease?.until <= world.now);
    const isBusy = hasLapse || place.unmediated.length > 0 || (expired.length > 0 && onExpiry);
    if (isBusy || (maxMessages && !expired.every(isAtHead)))
      throw new Unspecified('what a send meets before the sweep');
    if (maxMessages) for (const one of expired) expire(world, place, one);
  }
  send(world, name, fields);
}

/** A transaction: it acknowledges one message, and sends. */
export function forward(world, name, { body, to, ...fields }) {
  const both = [() => settle('ack')(world, name, { body }), () => send(world, to, fields)];
  // The room that the acknowledgement makes may come too late for the send.
  const isLate = name.includes('/') && world.either();
  for (const half of isLate ? both.reverse() : both) half();
}
