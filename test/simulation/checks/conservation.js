import { isAcknowledged, mayBeAcknowledged, nameOf } from './copies.js';

const everywhere = ({ deliveries, moved }) => [...deliveries, ...moved];

/** A loss or a double breaks the guarantee that is particular to its place, if one is. */
function guaranteeAt(place, otherwise) {
  if (place.space) return 8;
  if (place.changing) return 7;
  return place.settings.exceptionDestination ? 4 : otherwise;
}

function isOwed({ message: { send }, place }) {
  return send.isConfirmed && !(place.late && send.began <= place.confirmedAt);
}

function ruleFor({ message, place }) {
  if (message.timeToLiveMs) return 'expired';
  if (message.isNonpersistent) return 'engineStopped';
  return place.settings.overflowPolicy === 'discardOld' ? 'overflow' : undefined;
}

/** Each copy was acknowledged, or discarded by a rule and counted. */
export function* nothingIsLost({ receives, messages }, { copies }) {
  for (const [place, here] of copies) {
    const { depth, discarded } = place.stats;
    if (depth > 0) yield [2, `${place.name} never delivered its last ${depth}`];
    // An answer that is lost under autoAck takes its messages with it.
    let forfeit = receives
      .filter((one) => one.place === place && place.autoAck && !one.isAnswered)
      .reduce((sum, { max }) => sum + max, 0);
    const filtered = messages.filter(
      (one) => one.send.flow.name === place.name && one.send.flow.filters?.(one),
    ).length;
    const [least, most] = [{ mediation: filtered }, { mediation: filtered }];
    for (const copy of here.values()) {
      const all = everywhere(copy);
      if (!isOwed(copy) || all.some(isAcknowledged)) continue;
      const [rule, isGone] = [ruleFor(copy), !all.some(mayBeAcknowledged)];
      if (rule) {
        most[rule] = (most[rule] ?? 0) + 1;
        least[rule] = (least[rule] ?? 0) + Number(isGone);
      } else if (isGone && forfeit-- <= 0) yield [guaranteeAt(place, 1), `${nameOf(copy)} is lost`];
    }
    for (const reason of Object.keys({ ...most, ...discarded })) {
      const [counted, from, to] = [discarded, least, most].map((tally) => tally[reason] ?? 0);
      if (counted < from || counted > to)
        yield [1, `${place.name} counted ${counted} as ${reason}, not ${from} to ${to}`];
    }
  }
}

export function* nothingIsDoubled(_, { copies }) {
  for (const [place, here] of copies) {
    for (const copy of here.values()) {
      const ids = new Set(copy.deliveries.map(({ id }) => id));
      if (ids.size > 1 || everywhere(copy).filter(isAcknowledged).length > 1)
        yield [guaranteeAt(place, 2), `${nameOf(copy)} is doubled`];
    }
  }
}

export function* nothingIsInvented({ receives }, { strays }) {
  for (const { message, receive, exception } of strays) {
    const { place } = receive;
    const why = exception?.detail ?? 'It was not meant for there.';
    yield [guaranteeAt(place, 1), `${nameOf({ message, place })} is astray. ${why}`];
  }
  for (const { place, deliveries } of receives) {
    for (const { message, isIntact } of deliveries)
      if (!isIntact) yield [1, `${nameOf({ message, place })} is damaged`];
  }
}

/** A send whose outcome is unknown reached all of its places whole, or none. */
export function* batchesAreWhole({ sends }, { copies }) {
  for (const { flow, messages, isConfirmed } of sends) {
    if (isConfirmed) continue;
    const arrived = flow.ends
      .filter(({ late }) => !late)
      .flatMap((place) => messages.flatMap((message) => copies.get(place).get(message) ?? []))
      .map((copy) => everywhere(copy).length > 0);
    if (new Set(arrived).size > 1) yield [2, `the batch from message ${messages[0].n} is torn`];
  }
}
