import { THE_BROKER } from '../access/callers.ts';
import { mayDeliver, readableBy } from '../access/demands.ts';
import type { Broker } from '../broker.ts';
import { countedLedger } from '../capacity/count-backlog.ts';
import { reserveRoom, roomIn } from '../capacity/reserve-room.ts';
import { findNamed } from '../destinations/open.ts';
import { type Queue, sendingPartition } from '../destinations/queue.ts';
import { hasCode } from '../errors.ts';
import { place } from '../messages/enqueue.ts';
import type { StoredMessage } from '../messages/message.ts';
import { escapesIn, publishProperties } from '../mq/publish-properties.ts';
import { forward } from '../routing/route.ts';
import type { Change } from '../storage/change.ts';
import { derivedId } from '../storage/ids.ts';
import { isAllUnder, onTopic } from './topic-rules.ts';

const COUNTING_MS = 250;

/** Where a subscription's copies go first; undefined if `deliverTo` names nothing. */
export async function receiverOf(broker: Broker, subscription: Queue): Promise<Queue | undefined> {
  const { deliverTo } = subscription.record.settings;
  return deliverTo ? findNamed(broker, subscription.bus, deliverTo) : subscription;
}

/** A full subscriber misses what does not fit, or loses its oldest. Nobody else is held up. */
async function withinLimits(change: Change, subscription: Queue, copies: StoredMessage[]) {
  // Until a new limit has counted a deep backlog it does not apply, so that the others need not wait.
  const held = await countedLedger(change.broker, subscription.point, COUNTING_MS).catch(
    (error) => {
      if (!hasCode(error, 'Unavailable') || error.cause) throw error;
    },
  );
  if (!held) return { kept: copies, dropped: 0 };
  let evicting: Queue | undefined;
  const isFullFor = (terms: Queue, size: number) => {
    const room = roomIn(terms, held);
    return room.messages < 1 || size > room.bytes;
  };
  const kept = copies.filter(({ size, content, hops }) => {
    const terms = onTopic(subscription, content.topic);
    const { overflowPolicy, maxBytes } = terms.settings;
    // A publisher has been asked already, and was told yes. A bridge or a replay has not.
    const wasPromised = overflowPolicy === 'rejectIncoming' && !content.retained && hops === 0;
    if (isFullFor(terms, size) && !wasPromised) {
      if (overflowPolicy !== 'discardOld' || (maxBytes > 0 && size > maxBytes)) return false;
      // The policy of one topic must not cost the subscriber its messages on another.
      const isOwnRule =
        subscription.settings.overflowPolicy === 'discardOld' && isFullFor(subscription, size);
      if (isAllUnder(subscription, content.topic)) evicting = terms;
      else if (isOwnRule) evicting = subscription;
      else return false;
    }
    held.messages++;
    held.bytes += size;
    return true;
  });
  const fitting = new Set(kept);
  change.drop(
    subscription.point,
    copies.filter((copy) => !fitting.has(copy)),
    'overflow',
  );
  const { dropped = 0 } = evicting
    ? await reserveRoom(change, evicting.point, kept, { neverRefuse: true })
    : {};
  return { kept, dropped };
}

/** Stages one subscription's share of a chunk of publications. */
export async function stageCopies(
  change: Change,
  subscription: Queue,
  share: StoredMessage[],
  publicationId: string,
): Promise<void> {
  const readable = await readableBy(change.broker, subscription, share);
  if (readable.length === 0) return;
  const published = publishProperties.indexOf(
    subscription.record.settings.publishProperties ?? 'MSGPROP',
  );
  const copies = readable.map((copy) => {
    const { expirationMs } = onTopic(subscription, copy.content.topic).settings;
    const from = copy.content.retained ? change.broker.clock.now() : copy.sentAt;
    const size = published ? copy.size + escapesIn(copy.content.topic) : copy.size;
    const expiresAt = expirationMs ? from + expirationMs : copy.expiresAt;
    // V8 is several times slower to add a field after a spread.
    return Object.assign({}, copy, { published, size, expiresAt });
  });
  // The copies sort as their publications did, whatever the clock of this handler says.
  const firstId = derivedId(publicationId, subscription.uuid);
  const { deliverTo, bridge } = subscription.record.settings;
  if (deliverTo) {
    if (!(await mayDeliver(change.broker, subscription)))
      return change.drop(subscription.point, copies, 'forbidden');
    const origin = bridge ? (subscription.space as Queue) : subscription;
    const hop = { origin, to: deliverTo, bridge, isDelivery: !bridge };
    const { owner = THE_BROKER, isAdministered } = subscription.record;
    const authority = isAdministered ? THE_BROKER : owner;
    return forward(
      change,
      copies.map((copy) => ({ ...copy, authority })),
      hop,
      { firstId, producer: subscription.uuid },
    );
  }
  const { kept, dropped } =
    subscription.limitedSince === undefined
      ? { kept: copies, dropped: 0 }
      : await withinLimits(change, subscription, copies);
  if (kept.length === 0) return;
  change.tracer.note(subscription, kept, { event: 'arrived' });
  await place(change, sendingPartition(subscription.point, change.broker.clock.now()), kept, {
    firstId,
    dropped,
  });
}
