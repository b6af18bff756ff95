import { OUTAGE } from '../outside.js';
import { topicOf } from '../producers.js';
import { nameOf } from './copies.js';

const sentTo = ({ messages }, flow) => messages.filter(({ send }) => send.flow === flow);

export function* outagesCostNoAttempt(_, { copies }) {
  for (const here of copies.values()) {
    for (const copy of here.values())
      if (copy.moved.some(({ exception }) => exception.detail.includes(OUTAGE)))
        yield [4, `${nameOf(copy)} was blamed for an outage`];
  }
}

export function* listenersHearAllOnce(history) {
  for (const { flow, heard } of history.channels) {
    const distinct = new Set(heard);
    if (distinct.size < heard.length) yield [8, `the channel ${flow.channel} repeated itself`];
    for (const { n } of sentTo(history, flow))
      if (!distinct.has(n)) yield [8, `the channel ${flow.channel} missed message ${n}`];
  }
}

/** Each topic has one producer, so its last publication is known. */
export function* theLastIsRetained(history) {
  for (const { flow, seen } of history.retained) {
    const last = new Map(sentTo(history, flow).map((one) => [topicOf(one), one.n]));
    for (const [topic, n] of last) {
      const kept = seen.filter((one) => topicOf(history.messages[one]) === topic);
      if (kept.join() !== String(n))
        yield [8, `${topic} retained ${kept.join() || 'nothing'}, not message ${n}`];
    }
  }
}

export function* restartsEndNonpersistent({ stops }, { copies }) {
  for (const here of copies.values()) {
    for (const copy of here.values()) {
      const { isNonpersistent, send } = copy.message;
      const stop = isNonpersistent && stops.find(({ began }) => began > send.ended);
      if (stop && copy.deliveries.some(({ receive }) => receive.began > stop.ended))
        yield [1, `${nameOf(copy)} is nonpersistent, and outlived a restart`];
    }
  }
}
