import { SELECTOR } from '../consumers.js';
import { mayBeAcknowledged, nameOf } from './copies.js';

/** A message comes behind its predecessor in one batch, or after that has gone for good. */
export function* strictOrderHolds(_, { copies }) {
  for (const [{ settings }, here] of copies) {
    if (!settings.maintainStrictMessageOrder) continue;
    const last = new Map();
    for (const copy of here.values()) {
      const { send, group } = copy.message;
      const line = send.producer + (settings.orderScope === 'group' ? group : '');
      const before = last.get(line);
      last.set(line, copy);
      if (before && !copy.deliveries.every((delivery) => follows(delivery, before)))
        yield [5, `${nameOf(copy)} overtook message ${before.message.n}`];
    }
  }
}

function follows(delivery, { deliveries, moved }) {
  const { receive } = delivery;
  const mate = deliveries.find((one) => one.receive === receive);
  if (mate) return receive.deliveries.indexOf(mate) < receive.deliveries.indexOf(delivery);
  if (deliveries.some((one) => one.receive.began > receive.ended)) return false;
  return (
    moved.length > 0 ||
    deliveries.some((one) => mayBeAcknowledged(one) && one.settled.began <= receive.ended)
  );
}

/** Only first deliveries count: any other may have been under a lease when it was passed over. */
export function* loneConsumersSeeOrder({ places, receives }) {
  for (const place of places.filter(({ lone }) => lone)) {
    const firsts = receives
      .filter((receive) => receive.place === place && !receive.isSelective)
      .flatMap(({ deliveries }) => deliveries.filter(({ count }) => count === 1));
    // Of those delivered later: the earliest confirmation of each priority, and each line's next.
    const [waitingSince, next] = [[], new Map()];
    for (const { message, receive } of firsts.reverse()) {
      const { n, priority, send } = message;
      const line = send.producer + priority;
      if (waitingSince.slice(priority + 1).some((since) => since < receive.began))
        yield [place.deep ? 6 : 5, `${nameOf({ message, place })} overtook a higher priority`];
      if (next.get(line) < n)
        yield [5, `${nameOf({ message, place })} overtook message ${next.get(line)}`];
      waitingSince[priority] = Math.min(waitingSince[priority] ?? send.ended, send.ended);
      next.set(line, n);
    }
  }
}

export function* searchesFindAll({ browses }, { copies }) {
  for (const { place, seen } of browses) {
    const browsed = new Set(seen);
    if (browsed.size < seen.length) yield [6, `a browse of ${place.name} repeated itself`];
    for (const copy of copies.get(place).values()) {
      if (!browsed.has(copy.message.n)) yield [6, `a browse missed ${nameOf(copy)}`];
      const [first] = copy.deliveries;
      if (first?.count === 1 && first.receive.isSelective !== SELECTOR.matches(copy.message))
        yield [6, `a selector was wrong about ${nameOf(copy)}`];
    }
  }
}
