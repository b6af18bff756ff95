import type { Broker } from '../../broker.ts';
import { END } from '../../ports/store.ts';
import { lastExpiryOf } from '../../storage/chunk-item.ts';
import type { JobOf } from '../../storage/due-work.ts';
import { channelLogOf, prefixOf } from '../../storage/layout.ts';
import type { NextJob } from './job.ts';

const PAGE = 100;

/** Deletes the front of a channel's log, as far as it has passed its retention. */
export async function trimChannel(
  { store, clock }: Broker,
  job: JobOf<'trim'>,
  deadline: number,
): Promise<NextJob> {
  const pk = channelLogOf(job);
  while (clock.now() < deadline) {
    const items = await store.scan({
      pk,
      from: prefixOf.ready,
      to: prefixOf.ready + END,
      limit: PAGE,
    });
    const expired = items.filter((item) => lastExpiryOf(item) <= clock.now());
    await Promise.all(expired.map(({ sk }) => store.write({ delete: { pk, sk } }, { lazy: true })));
    // Whatever stays has an entry of its own in the list.
    if (expired.length < PAGE) return undefined;
  }
  return { job, at: clock.now() };
}
