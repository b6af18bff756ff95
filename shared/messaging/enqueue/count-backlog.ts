import type { Broker } from '../../broker.ts';
import type { Point } from '../../catalog/destination.ts';
import { BrokerError, mentioning } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { sleep } from '../../ports/clock.ts';
import type { Condition } from '../../ports/store.ts';
import { randomToken } from '../../records/ids.ts';
import { type Counters, readCounters } from '../../storage/counters.ts';
import { editEach } from '../../storage/edit-each.ts';
import { pointStateKey } from '../../storage/layout.ts';
import { type ScanPosition, walk } from '../../storage/walk.ts';

// When a queue gains limits, the first sender marks its chunks as counted, page by page. Others wait
// for it, or take over where it stopped. Acknowledgements go on meanwhile, and stay exact because a
// chunk enters the counters in the commit that marks it.

const PAGE = 45;
const LOCK_MS = 2 * SECOND_MS;
const PATIENCE_MS = 10 * SECOND_MS;

interface Counting {
  for: number;
  by: string;
  until: number;
  /** Where the count goes on. */
  place?: ScanPosition;
}

/** Counts one page, and records that unless another sender has got further meanwhile. */
async function countPage(broker: Broker, point: Point, counters: Counters, counting: Counting) {
  const { chunks, next } = await walk(broker, point.partitions, counting.place, {
    limit: PAGE,
  });
  // Any edit marks a chunk of a queue that has limits.
  await editEach(
    broker,
    chunks.filter(({ counted }) => !counted),
    (unit, chunk) => Number(unit.edit(chunk).counted),
  );
  const until = broker.clock.now() + LOCK_MS;
  const unchanged: Condition = counters.counting
    ? ['counting', 'equals', counters.counting]
    : ['counting', 'absent'];
  const progress = next
    ? { set: { counting: JSON.stringify({ ...counting, place: next, until }) } }
    : { set: { countedFor: counting.for }, remove: ['counting'] };
  await broker.store.write({
    update: pointStateKey(point, 'counters'),
    ...progress,
    if: [unchanged],
  });
}

/** The counters of a point with limits, once they cover the whole backlog. */
export async function completeCounters(
  broker: Broker,
  point: Point,
  patienceMs = PATIENCE_MS,
): Promise<Counters> {
  const { limitedSince = 0, name } = point.destination;
  const deadline = broker.clock.now() + patienceMs;
  const me = randomToken();
  for (;;) {
    const counters = await readCounters(broker, point);
    if ((counters.countedFor ?? -1) >= limitedSince) return counters;
    const now = broker.clock.now();
    if (now > deadline) {
      throw new BrokerError(
        'Unavailable',
        mentioning(
          name,
          (shown) => `${shown} has new limits, and its backlog is still being counted. Try again.`,
        ),
      );
    }
    const last: Counting | undefined = counters.counting && JSON.parse(counters.counting);
    if (last && last.by !== me && last.until > now) {
      await sleep(broker.clock, 50);
    } else {
      const from = last?.for === limitedSince ? last.place : undefined;
      await countPage(broker, point, counters, {
        for: limitedSince,
        by: me,
        until: 0,
        place: from,
      });
    }
  }
}

/** Has the backlog counted again, because a chunk has arrived that is not marked. */
export async function forgetCount(broker: Broker, point: Point): Promise<void> {
  // A new value, so that a count in progress cannot record itself as complete.
  const counting = JSON.stringify({ for: -1, by: randomToken(), until: 0 } satisfies Counting);
  const update = pointStateKey(point, 'counters');
  await broker.store.write({ update, set: { counting }, remove: ['countedFor'] });
}
