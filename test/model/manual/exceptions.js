import { admit, excess, store } from './storing.js';
import {
  discard,
  engineOf,
  HOP_LIMIT,
  isClosed,
  isDelayed,
  isExpired,
  isSystem,
  onBusOf,
  Refusal,
  refuse,
  remove,
  resolve,
  settingsOf,
  spaceOf,
  systemQueue,
  Unspecified,
} from './world.js';

// docs/queues.md: failed deliveries and expiry.

const DISCARDED_AS = { Expired: 'expired', DestinationDeleted: 'destinationDeleted' };

const isBestEffort = ({ reliability }) => reliability === 'BEST_EFFORT_NONPERSISTENT';

function storeOnNamed(world, from, name, letter, among) {
  const { chain, place, remote } = resolve(world, name, true);
  if (place.type !== 'queue') refuse('InvalidRequest');
  if (remote && letter.hops >= HOP_LIMIT) refuse('HopLimitReached');
  if (isClosed(chain)) refuse('SendNotAllowed');
  // Messages that move together may all be refused, where only some fit.
  const outbox = from.type === 'queue' ? [] : (spaceOf(world, from)?.messages ?? []);
  if (excess(world, place, place.messages, among + from.unmediated.length + outbox.length))
    place.crowdedAt = world.now;
  if (place.crowdedAt === world.now && world.either()) refuse('DestinationFull');
  store(world, place, admit(world, place, [{ ...letter, remote }]));
}

/** Puts a message through the exception handling of `from`. It was on its way to `to`, or else at rest on `from`. */
export function deadLetter(
  world,
  from,
  message,
  code,
  { to = wayOf(from, message), among = 1 } = {},
) {
  remove(from, message);
  if (isBestEffort(message)) return discard(world, from, message, DISCARDED_AS[code] ?? 'failed');
  const dueAt = message.laterDueAt ?? message.dueAt;
  const first = {
    code,
    origin: to?.name ?? message.remote ?? from.name,
    owners: [from.uuid, to?.refuser],
    topic: to ? to.topic : message.topic,
    path: message.path,
    dueAt: message.failures === 0 && isDelayed(world, { dueAt }) ? dueAt : undefined,
    wasStored: !to && !message.remote,
  };
  const letter = {
    ...message,
    exception: message.exception ? { ...message.exception, latest: code } : first,
    hops: message.hops + 1,
    isMoved: true,
    ...{ path: undefined, dueAt: undefined, laterDueAt: undefined, expiresAt: undefined },
    remote: undefined,
  };
  world.note(message, message.exception ? 'second move' : 'dead letter');
  const { exceptionDestination } = settingsOf(world, from);
  const isCircling = letter.hops >= HOP_LIMIT && code !== 'HopLimitReached';
  try {
    if (!exceptionDestination || isCircling) refuse('HopLimitReached');
    storeOnNamed(world, from, exceptionDestination, letter, among);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const engine =
      (from.type === 'topicSpace' && code === 'Expired' && message.engine) || engineOf(from);
    store(world, world.places[onBusOf(from, systemQueue(engine))], [letter]);
  }
}

/** A message that waits for its mediation is still on its way to the place. */
const wayOf = (place, message) =>
  place.unmediated.includes(message) ? { name: place.name, topic: message.topic } : undefined;

export function expire(world, place, message) {
  if (settingsOf(world, place).onExpiry === 'exception')
    deadLetter(world, place, message, 'Expired', { among: place.messages.length });
  else discard(world, place, message, 'expired');
}

/** Whether a message that has failed for good has anywhere to go. */
export const canLeave = (world, place, message) =>
  isBestEffort(message) ||
  !(isSystem(place) || settingsOf(world, place).exceptionDestination === '');

/** Counts a failure that happened `at` some time. One that is `shared` with a batch ends no attempts. */
export function fail(world, place, message, { at = world.now, isShared, delayMs } = {}) {
  const { maxFailedDeliveries, redeliveryDelayMs } = settingsOf(world, place);
  message.lease = undefined;
  message.failures++;
  const isLast = !isShared && message.failures >= maxFailedDeliveries;
  // A lapse may be noticed only after the message has expired too.
  if (isExpired(world, message) && (message.expiresAt <= at || !isLast || world.either()))
    return expire(world, place, message);
  if (isLast && canLeave(world, place, message))
    return deadLetter(world, place, message, 'FailureLimitReached');
  // The default block is over by the next step.
  if (isLast && delayMs) throw new Unspecified('a nack with a delay, on a queue that it blocks');
  const waitMs = !isLast && (delayMs ?? redeliveryDelayMs);
  if (waitMs) message.dueAt = Math.min(at + waitMs, message.expiresAt ?? at + waitMs);
}
