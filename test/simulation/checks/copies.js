/** A copy is one message at one place that wants it. These say what the history knows of one. */

const ackOf = ({ settled }) => (settled?.verb === 'ack' ? settled.outcome : undefined);

export const isAcknowledged = (delivery) =>
  delivery.receive.place.autoAck || ackOf(delivery) === 'accepted';

export const mayBeAcknowledged = (delivery) =>
  isAcknowledged(delivery) || ackOf(delivery) === 'unknown';

export const nameOf = ({ message, place }) => `message ${message.n} at ${place.name}`;

/**
 * For each place, its copies by message, in the order sent. A copy has its `deliveries` there, and
 * those since it was `moved` to its exception destination. `strays` belong to no copy.
 */
export function copiesIn({ places, messages, receives }) {
  const copies = new Map(places.map((place) => [place, new Map()]));
  for (const message of messages) {
    for (const place of message.send.flow.ends) {
      if (place.wants(message))
        copies.get(place).set(message, { message, place, deliveries: [], moved: [] });
    }
  }
  const strays = [];
  for (const { place, deliveries } of receives) {
    for (const delivery of deliveries) {
      const { message, exception } = delivery;
      const origin = message.send.flow.ends.find(
        ({ name, settings }) =>
          name === exception?.destination && settings.exceptionDestination === place.name,
      );
      const copy = copies.get(origin ?? place).get(message);
      (copy?.[origin ? 'moved' : 'deliveries'] ?? strays).push(delivery);
    }
  }
  return { copies, strays };
}
