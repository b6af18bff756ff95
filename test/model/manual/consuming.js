import { callerOf, requireRole } from './access.js';
import { fail } from './exceptions.js';
import { isOlder } from './storing.js';
import {
  isDelayed,
  isExpired,
  isRunning,
  refuse,
  remove,
  resolve,
  selects,
  settingsOf,
  shown,
} from './world.js';

// docs/messages.md: receiving and settling. docs/queues.md: strict order.

export function open(world, name, role, user) {
  const caller = callerOf(world, user);
  const { chain, place, remote } = resolve(world, name, !name.startsWith('far:'));
  if (remote) refuse('InvalidRequest');
  requireRole(world, caller, role, chain);
  return { chain, place, caller };
}

/** Whether `one` must be delivered before `other`. */
function goesFirst(world, settings, one, other) {
  const isStrict = settings.maintainStrictMessageOrder;
  if (one.stored.era !== other.stored.era)
    return (
      one.stored.era < other.stored.era &&
      ((isStrict && (one.failures > 0 || !isDelayed(world, one))) ||
        one.stored.isStrict ||
        (!one.lease && !isDelayed(world, one)))
    );
  if (one.stored.isStrict)
    return (
      (settings.orderScope !== 'group' || one.groupId === other.groupId) && isOlder(one, other)
    );
  if (one.lease || isDelayed(world, one)) return false;
  if (one.priority !== other.priority) return one.priority > other.priority;
  // Order is promised among the messages that come the same way, and with no delay.
  return (
    [one, other].every(({ hops, dueAt, isMoved }) => !hops && !dueAt && !isMoved) &&
    isOlder(one, other)
  );
}

/** The messages that may come next in a batch. */
export function candidates(world, place, batch, selector) {
  const settings = settingsOf(world, place);
  const left = place.messages.filter((one) => !batch.includes(one) && selects(selector, one));
  const isSameGroup = (one, other) =>
    settings.orderScope !== 'group' || one.groupId === other.groupId;
  const isHolding = (one) => one.stored.isStrict && (one.lease || isDelayed(world, one));
  const isFree = (one) =>
    !one.stored.isStrict ||
    (batch.every((other) => isSameGroup(one, other)) &&
      !place.messages.some((other) => isHolding(other) && isSameGroup(one, other)));
  return left.filter(
    (one) =>
      !one.lease &&
      !isDelayed(world, one) &&
      isFree(one) &&
      !left.some((other) => goesFirst(world, settings, other, one)),
  );
}

/** Where the manual allows several batches, it follows the one that the broker has `answered`. */
export function receive(world, name, { max = 1, leaseMs, selector, autoAck, busy, as }, answered) {
  const { chain, place } = open(world, name, 'receiver', as);
  const { maxFailedDeliveries } = settingsOf(world, place);
  if (place.type === 'topicSpace') refuse('InvalidRequest');
  if (chain.some((one) => !settingsOf(world, one).receiveAllowed)) refuse('ReceiveNotAllowed');
  if (!isRunning(world, place)) refuse('EngineStopped');
  Object.assign(place, { usedAt: world.now, isUseUnsure: false });
  const isSuspect = ({ failures }) => failures >= maxFailedDeliveries;
  const isLastAttempt = (one) => one.failures + 1 >= maxFailedDeliveries;
  const batch = [];
  while (batch.length < max && !batch.some(isSuspect)) {
    const next = candidates(world, place, batch, selector);
    const given = JSON.stringify(answered.messages?.[batch.length]);
    const mayStop = (one) => isSuspect(one) || one.stored.era !== batch[0].stored.era;
    if (!given && batch.length > 0 && next.some(mayStop)) break;
    // After a change of order, a consumer may have to wait for all that is from before it.
    const isBehind = (one) => place.messages.some(({ stored }) => stored.era < one.stored.era);
    if (!given && next.every(isBehind) && place.messages.some(({ lease }) => lease)) break;
    const allowed = next.filter((one) => batch.length === 0 || !isSuspect(one));
    if (allowed.length === 0) break;
    const same = allowed.filter((one) => JSON.stringify(shown(one)) === given);
    const alike = allowed.find(({ body }) => given?.includes(`"${body}"`));
    batch.push(same.length > 0 ? world.pick(same) : (alike ?? allowed[0]));
  }
  const isolated =
    (batch.length === 1 && (busy ? isSuspect : isLastAttempt)(batch[0])) || undefined;
  const lease = { id: ++world.serial, until: world.now + leaseMs, isShared: busy || !isolated };
  for (const [index, message] of batch.entries()) {
    world.note(message, isSuspect(message) ? 'isolated' : 'received');
    if (autoAck) remove(place, message);
    message.lease = { ...lease, index, isOrdered: message.stored.isStrict };
    world.receipts[`${name} ${message.body}`] = {
      place: place.name,
      issuer: chain[0].uuid,
      id: lease.id,
      index,
    };
  }
  // From here on the order of an ordered batch is known.
  if (!autoAck)
    place.messages = [...place.messages.filter((one) => !batch.includes(one)), ...batch];
  return { messages: batch.map(shown), isolated };
}

export const settle =
  (verb) =>
  (world, name, { body, delayMs }) => {
    const { chain } = open(world, name, 'receiver');
    const { place: held, issuer, id, index } = world.receipts[`${name} ${body}`] ?? {};
    const place = (issuer === chain[0].uuid && world.places[held]) || refuse('InvalidRequest');
    const batch = place.messages.filter(({ lease }) => lease && lease.id === id);
    const message = batch.find(({ lease }) => lease.index === index) ?? refuse('LeaseLost');
    const { isOrdered } = message.lease;
    if (verb === 'ack' && isOrdered && message !== batch[0]) refuse('InvalidRequest');

    place.usedAt = world.now;
    world.note(message, verb);
    if (verb === 'ack') return remove(place, message);
    for (const one of isOrdered ? batch.slice(batch.indexOf(message)) : [message])
      one.lease = undefined;
    if (verb === 'nack') fail(world, place, message, { delayMs });
    world.awaitsSweep ||= place.messages.some((one) => !one.lease && isExpired(world, one));
  };
