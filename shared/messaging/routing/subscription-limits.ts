import type { Destination } from '../../catalog/destination.ts';
import { isAllUnder, onTopic } from '../../catalog/topic-rules.ts';
import { hasCode } from '../../errors.ts';
import type { StoredMessage } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { reserveRoom, roomIn } from '../enqueue/reserve-room.ts';
import { countersPastExpired } from '../failures/past-expired.ts';

// A subscription's limits are a queue's, but may differ by topic.

const COUNTING_MS = 250;

/** A full subscriber misses what does not fit, or loses its oldest. Nobody else is held up. */
export async function withinLimits(
  unit: UnitOfWork,
  subscription: Destination,
  copies: StoredMessage[],
) {
  // Until a new limit has counted a deep backlog it does not apply, so that the others need not wait.
  const backlog = await countersPastExpired(
    unit.broker,
    subscription.point,
    copies,
    COUNTING_MS,
  ).catch((error) => {
    if (!hasCode(error, 'Unavailable') || error.cause) throw error;
  });
  if (!backlog) return { kept: copies, dropped: 0 };
  let evicting: Destination | undefined;
  const isFullFor = (terms: Destination, size: number) => {
    const room = roomIn(terms, backlog);
    return room.messages < 1 || size > room.bytes;
  };
  const kept = copies.filter(({ size, content }) => {
    const terms = onTopic(subscription, content.topic);
    const { overflowPolicy, maxBytes } = terms.settings;
    // The subscription was asked when this entered the outbox, and said yes. About a replay it was not.
    const wasPromised = overflowPolicy === 'rejectIncoming' && !content.retained;
    if (isFullFor(terms, size) && !wasPromised) {
      if (overflowPolicy !== 'discardOld' || (maxBytes > 0 && size > maxBytes)) return false;
      // The policy of one topic must not cost the subscriber its messages on another.
      const isOwnRule =
        subscription.settings.overflowPolicy === 'discardOld' && isFullFor(subscription, size);
      if (isAllUnder(subscription, content.topic)) evicting = terms;
      else if (isOwnRule) evicting = subscription;
      else return false;
    }
    backlog.messages++;
    backlog.bytes += size;
    return true;
  });
  const fitting = new Set(kept);
  unit.drop(
    subscription.point,
    copies.filter((copy) => !fitting.has(copy)),
    'overflow',
  );
  const { dropped = 0 } = evicting
    ? await reserveRoom(unit, evicting.point, kept, { neverRefuse: true })
    : {};
  return { kept, dropped };
}
