import { advanceDepthCount } from '../../admin/inspection/stats.ts';
import { alignSubscriptions } from '../../admin/settings/align-subscriptions.ts';
import { drainTombstone, tombstoneKey } from '../../admin/settings/tombstone.ts';
import { type Broker, tolerate } from '../../broker.ts';
import { allPoints } from '../../catalog/destination.ts';
import { findReferenced } from '../../catalog/open.ts';
import { MINUTE_MS, SECOND_MS } from '../../limits.ts';
import { replayRetained } from '../../messaging/routing/retained.ts';
import { before } from '../../ports/clock.ts';
import { END, keyOf } from '../../ports/store.ts';
import {
  type Document,
  deleteDocument,
  scanDocuments,
  unchanged,
} from '../../records/documents.ts';
import { idPrefixAt } from '../../records/ids.ts';
import {
  DEPTH_COUNT,
  DUE_SHARDS,
  dueShard,
  EXPIRY_CHECK,
  FORWARD,
  FULL_SWEEP,
  type Job,
  jobWrite,
} from '../../storage/due-work.ts';
import { drain } from '../drains/drain.ts';
import { fanOut } from '../drains/fan-out.ts';
import { collectPayloads } from './collect.ts';
import { checkExpiry } from './expiry-check.ts';
import { watchForwarding } from './forward.ts';
import { fullSweep } from './full-sweep.ts';
import type { NextJob } from './job.ts';
import { checkPresence } from './presence.ts';
import { watchPush } from './push.ts';
import { removePoints, retirePartitions } from './retire.ts';
import { trimChannel } from './trim.ts';

/** One job runs for this long before the others get to run. */
const SLICE_MS = 5 * SECOND_MS;
const PAGE = 50;

async function run(broker: Broker, job: Job, deadline: number): Promise<NextJob> {
  const now = broker.clock.now();
  const hasTime = before(broker.clock, deadline);
  switch (job.type) {
    case EXPIRY_CHECK:
      return checkExpiry(broker, job, deadline);
    case FULL_SWEEP:
      return fullSweep(broker, job, deadline);
    case 'collect':
      return collectPayloads(broker, job, deadline);
    case 'retire':
      return retirePartitions(broker, job);
    case 'removePoints':
      return removePoints(broker, job);
    case FORWARD:
      return watchForwarding(broker, job);
    case 'tombstone':
      if (!(await drainTombstone(broker, job.uuid, hasTime))) return { job, at: now };
      if (now < job.until) return { job, at: now + Math.min(MINUTE_MS, broker.graceMs / 10) };
      await broker.catalog.write({ delete: tombstoneKey(job.uuid) }, { lazy: true });
      return undefined;
    case 'presence':
      return checkPresence(broker, job);
    case 'drain': {
      const event = { type: 'OutboxReady', outbox: job.outbox } as const;
      const result = await drain(broker, [fanOut], event, hasTime);
      return result === 'idle' ? undefined : { job, at: now + SECOND_MS };
    }
    case 'replay':
      return (await replayRetained(broker, job.queue, deadline)) ? undefined : { job, at: now };
    case 'push':
      return watchPush(broker, job);
    case 'trim':
      return trimChannel(broker, job, deadline);
    case 'reorder': {
      const space = await findReferenced(broker, job.space);
      return !space || (await alignSubscriptions(broker, space, deadline))
        ? undefined
        : { job, at: now };
    }
    case DEPTH_COUNT: {
      const destination = await findReferenced(broker, job.queue);
      const point = destination && allPoints(destination).find(({ id }) => id === job.point);
      const depthCount = point && (await advanceDepthCount(broker, point, deadline));
      return depthCount?.unfinished && { job, at: now };
    }
  }
}

/** Every job is safe to run twice at once. Only one of the two gets to put the next job in its place. */
async function runEntry(broker: Broker, entry: Document<Job>, deadline: number): Promise<boolean> {
  const nextJob = await run(broker, entry.value, Math.min(deadline, broker.clock.now() + SLICE_MS));
  const next = nextJob && jobWrite(nextJob.job, nextJob.at);
  const lazy = { lazy: true };
  if (!next) await broker.store.write(deleteDocument(entry), lazy);
  else if (keyOf(next).sk === entry.key.sk)
    await broker.store.write({ ...next, if: unchanged(entry) }, lazy);
  else await broker.store.commit([deleteDocument(entry), next], lazy);
  return nextJob !== undefined && nextJob.at <= broker.clock.now();
}

/** Does the work that has come due, for up to `timeLimitMs`. A job that fails stays for the next sweep. */
export async function sweep(broker: Broker, timeLimitMs: number): Promise<{ failed: number }> {
  const deadline = broker.clock.now() + timeLimitMs;
  const hasTime = before(broker.clock, deadline);
  let failed = 0;

  async function sweepShard(shard: number): Promise<boolean> {
    const to = idPrefixAt(broker.clock.now()) + END;
    let more = false;
    let after: string | undefined;
    do {
      const entries = await scanDocuments<Job>(broker.store, {
        pk: dueShard(shard),
        to,
        after,
        limit: PAGE,
      });
      for (const entry of entries) {
        if (!hasTime()) return false;
        const isUnfinished = await tolerate(
          broker,
          `do a ${entry.value.type} job`,
          runEntry(broker, entry, deadline),
        );
        if (isUnfinished === undefined) failed++;
        more ||= isUnfinished === true;
      }
      after = entries[PAGE - 1]?.key.sk;
    } while (after);
    return more;
  }

  for (let more = true; more && hasTime(); ) {
    const shards = Array.from({ length: DUE_SHARDS }, (_, shard) => sweepShard(shard));
    more = (await Promise.all(shards)).includes(true);
  }
  return { failed };
}
