import { SKEW_MS } from '../fleet.js';
import { FAILURE_LIMIT, LEASE_MS } from '../topology.js';
import { isAcknowledged, nameOf } from './copies.js';

/** One handler's clock sets a deadline, and another's reads it. */
const DOUBT_MS = 2 * SKEW_MS;

const isStrict = ({ settings }) => settings.maintainStrictMessageOrder;

/** The earliest that a lease can have ended. Under strict order, a batch-mate's nack ends it too. */
function heldUntil({ receive, settled }) {
  const ends = isStrict(receive.place) ? receive.deliveries.map((mate) => mate.settled) : [settled];
  const lapse = receive.began + LEASE_MS - DOUBT_MS;
  return ends.reduce((first, end) => Math.min(first, end?.began ?? first), lapse);
}

/** Each two successive deliveries of a copy from one queue, by when their answers came. */
function* successions(copies) {
  for (const here of copies.values()) {
    for (const copy of here.values()) {
      for (const list of [copy.deliveries, copy.moved])
        for (let index = 1; index < list.length; index++)
          yield [copy, list[index - 1], list[index]];
    }
  }
}

export function* oneLeaseAtATime(_, { copies }) {
  for (const [copy, first, second] of successions(copies)) {
    // A change of order brings or ends exclusiveness, and a takeover ends leases early.
    if (copy.place.changing || copy.place.autoAck || first.id !== second.id) continue;
    if (second.receive.ended < Math.min(heldUntil(first), heldUntil(second)))
      yield [3, `${nameOf(copy)} was held twice at once`];
  }
}

export function* endedLeasesAreRefused({ receives }, { copies }) {
  for (const { place, ended, deliveries } of receives) {
    for (const { message, settled } of deliveries) {
      if (settled?.outcome === 'accepted' && settled.began > ended + LEASE_MS + DOUBT_MS)
        yield [3, `${nameOf({ message, place })} was settled after its lease`];
    }
  }
  for (const [copy, first, second] of successions(copies)) {
    if (
      isAcknowledged(first) &&
      first.id === second.id &&
      second.receive.began > first.receive.ended
    )
      yield [copy.place.autoAck ? 2 : 3, `${nameOf(copy)} came again, though acknowledged`];
  }
}

export function* failuresAreCounted(_, { copies }) {
  for (const [copy, first, second] of successions(copies)) {
    if (second.receive.began <= first.receive.ended || first.id !== second.id) continue;
    // A push whose answer is lost costs no attempt.
    if (first.receive.place.pushed) continue;
    // Under strict order, those behind a failure go back uncounted.
    const mayBeSpared =
      (isStrict(first.receive.place) || copy.place.changing) &&
      first.receive.deliveries[0] !== first &&
      !(first.settled?.verb === 'nack' && first.settled.outcome === 'accepted');
    if (second.count < first.count + (mayBeSpared ? 0 : 1))
      yield [4, `${nameOf(copy)} was delivery ${first.count}, and then ${second.count}`];
  }
}

const isAlone = ({ receive }) => receive.deliveries.length === 1;
const nackOf = ({ settled }) => (settled?.verb === 'nack' ? settled.outcome : 'refused');

/** A failure is a message's own if it was nacked, or held alone. */
export function* onlyItsOwnFailureMovesIt(_, { copies }) {
  for (const [place, here] of copies) {
    if (!place.settings.exceptionDestination) continue;
    for (const copy of here.values()) {
      const { deliveries, moved } = copy;
      if (deliveries.some((one) => one.count > FAILURE_LIMIT && !isAlone(one)))
        yield [4, `${nameOf(copy)} was past its failure limit, and not isolated`];
      const last = deliveries.find(
        (one) => one.count >= FAILURE_LIMIT && (isAlone(one) || nackOf(one) === 'accepted'),
      );
      if (deliveries.some(({ count }) => count > last?.count))
        yield [4, `${nameOf(copy)} stayed past its failure limit`];
      const { code, failedDeliveries } = moved[0]?.exception ?? {};
      if (code !== 'FailureLimitReached') continue;
      if (failedDeliveries < FAILURE_LIMIT)
        yield [4, `${nameOf(copy)} was moved before its failure limit`];
      const fatal = deliveries.findLast(({ count }) => count === failedDeliveries);
      // Under strict order it may have gone back uncounted, and failed in a receive that nobody saw.
      if (
        fatal &&
        !isStrict(place) &&
        !place.pushed &&
        !isAlone(fatal) &&
        nackOf(fatal) === 'refused'
      )
        yield [4, `${nameOf(copy)} was blamed for its batch`];
    }
  }
}
