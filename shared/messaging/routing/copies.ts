import { escapesIn } from '../../api/mq/publish-properties.ts';
import { publishProperties } from '../../api/values/mq-options.ts';
import type { Broker } from '../../broker.ts';
import { type Destination, sendingPartition } from '../../catalog/destination.ts';
import { findNamed } from '../../catalog/open.ts';
import { onTopic } from '../../catalog/topic-rules.ts';
import { derivedId } from '../../records/ids.ts';
import { arrivalOf, copyBy, type StoredMessage } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { append } from '../enqueue/enqueue.ts';
import { authorityOf, mayDeliver, readableBy } from '../permissions/subscription-owners.ts';
import { routeHop } from './route.ts';
import { withinLimits } from './subscription-limits.ts';

/** Where a subscription's copies go first; undefined if `deliverTo` names nothing. */
export async function receiverOf(
  broker: Broker,
  subscription: Destination,
): Promise<Destination | undefined> {
  const { deliverTo } = subscription.record.settings;
  return deliverTo ? findNamed(broker, subscription.bus, deliverTo) : subscription;
}

/** Stages one subscription's share of a chunk of publications. */
export async function stageCopies(
  unit: UnitOfWork,
  subscription: Destination,
  share: StoredMessage[],
  publicationId: string,
): Promise<void> {
  const readable = await readableBy(unit.broker, subscription, share);
  if (readable.length < share.length) {
    const allowed = new Set(readable);
    unit.drop(
      subscription.point,
      share.filter((one) => !allowed.has(one)),
      'forbidden',
    );
  }
  if (readable.length === 0) return;
  const published = publishProperties.indexOf(
    subscription.record.settings.publishProperties ?? 'MSGPROP',
  );
  const copies = readable.map((copy) => {
    const { expirationMs } = onTopic(subscription, copy.content.topic).settings;
    const from = copy.content.retained ? unit.broker.clock.now() : arrivalOf(copy);
    const size = published ? copy.size + escapesIn(copy.content.topic) : copy.size;
    const expiresAt = expirationMs ? from + expirationMs : copy.expiresAt;
    // V8 is several times slower to add a field after a spread.
    return Object.assign({}, copy, { published, size, expiresAt });
  });
  // The copies sort as their publications did, whatever the clock of this handler says.
  const firstId = derivedId(publicationId, subscription.uuid);
  const { deliverTo, bridge } = subscription.record.settings;
  if (deliverTo) {
    if (!(await mayDeliver(unit.broker, subscription)))
      return unit.drop(subscription.point, copies, 'forbidden');
    const origin = bridge ? (subscription.space as Destination) : subscription;
    const hop = { origin, to: deliverTo, bridge, isDelivery: !bridge };
    const authority = authorityOf(subscription.record);
    return routeHop(
      unit,
      copies.map((one) => ({ ...one, authority, copy: copyBy(subscription.uuid, one) })),
      hop,
      { firstId, producer: subscription.uuid },
    );
  }
  const { kept, dropped } =
    subscription.limitedSince === undefined
      ? { kept: copies, dropped: 0 }
      : await withinLimits(unit, subscription, copies);
  if (kept.length === 0) return;
  unit.tracer.note(subscription, kept, { event: 'arrived' });
  await append(unit, sendingPartition(subscription.point, unit.broker.clock.now()), kept, {
    firstId,
    dropped,
  });
}
