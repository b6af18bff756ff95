import type { Broker } from '../../broker.ts';
import { DAY_MS } from '../../limits.ts';
import { END, type Key, MAX_COMMIT_WRITES } from '../../ports/store.ts';
import { type Document, scanDocuments } from '../../records/documents.ts';
import { idPrefixAt } from '../../records/ids.ts';
import type { JobOf } from '../../storage/due-work.ts';
import { sortKey } from '../../storage/layout.ts';
import {
  deletePayload,
  PAYLOAD_SHARDS,
  type PayloadRecord,
  type PayloadRef,
  payloadShard,
} from '../../storage/payloads.ts';
import type { NextJob } from './job.ts';

const PAGE = 25;
const REFS_PER_SNAPSHOT = Math.floor(MAX_COMMIT_WRITES / 3);

function keysOf([pk, position, dueAt]: PayloadRef): Key[] {
  const ranges = dueAt
    ? (['delayed', 'ready', 'inFlight'] as const)
    : (['ready', 'inFlight'] as const);
  return ranges.map((range) => ({ pk, sk: sortKey(range, position, dueAt) }));
}

async function isReferenced({ store }: Broker, { owners: refs }: PayloadRecord): Promise<boolean> {
  // One snapshot covers all the ranges that a chunk may be in, so it cannot slip by while it moves.
  for (let start = 0; start < refs.length; start += REFS_PER_SNAPSHOT) {
    const keys = refs.slice(start, start + REFS_PER_SNAPSHOT).flatMap(keysOf);
    if ((await store.snapshot(keys)).some(Boolean)) return true;
  }
  return false;
}

async function collectIfOrphaned(broker: Broker, { key, value }: Document<PayloadRecord>) {
  const { pk, sk: id } = key;
  // Lists of copies sort behind their payload's record, and go with it.
  if (id.includes('#') || (await isReferenced(broker, value))) return;
  // The publications have left the outbox, so these lists can no longer grow.
  for (let more = value.shared; more; ) {
    const lists = await scanDocuments<PayloadRecord>(broker.store, {
      pk,
      from: `${id}#`,
      to: `${id}#${END}`,
      limit: PAGE,
    });
    for (const list of lists) {
      if (await isReferenced(broker, list.value)) return;
      await broker.store.write({ delete: list.key }, { lazy: true });
    }
    more = lists.length > 0;
  }
  await deletePayload(broker, { id, inBlob: value.inBlob });
}

/**
 * Deletes payloads whose chunks are all gone, or were never written. A pass looks at those that have
 * outlived any send since the last pass; once a day, it looks again at all that remain.
 */
export async function collectPayloads(
  broker: Broker,
  job: JobOf<'collect'>,
  deadline: number,
): Promise<NextJob> {
  let [shard, to, after] = job.rest ?? [0, idPrefixAt(broker.clock.now() - broker.graceMs)];
  while (shard < PAYLOAD_SHARDS && job.from <= to) {
    const now = broker.clock.now();
    if (now > deadline)
      return { job: { ...job, rest: after ? [shard, to, after] : [shard, to] }, at: now };
    const range = {
      pk: payloadShard(shard),
      from: job.from,
      to,
      after,
      limit: PAGE,
      eventual: true,
    };
    const records = await scanDocuments<PayloadRecord>(broker.store, range);
    await Promise.all(records.map((record) => collectIfOrphaned(broker, record)));
    after = records[PAGE - 1]?.key.sk;
    if (!after) shard++;
  }
  const now = broker.clock.now();
  const at = now + broker.graceMs;
  const next =
    at >= job.fullPassAt
      ? { from: '', fullPassAt: at + DAY_MS }
      : { from: to, fullPassAt: job.fullPassAt };
  return { job: { type: 'collect', ...next }, at };
}
