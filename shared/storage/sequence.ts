import type { Partition } from '../catalog/destination.ts';
import { DAY_MS, SECOND_MS } from '../limits.ts';
import { documentItem, readDocument, unchanged } from '../records/documents.ts';
import { idPrefixAt, mintId } from '../records/ids.ts';
import { untilWon } from '../records/until-won.ts';
import { buildChunks, insertChunks, type Run } from './build-chunks.ts';
import type { Chunk } from './chunk.ts';
import { offerToken } from './group-tokens.ts';
import { idOf, laneOf, readyKey, sequenceKey } from './layout.ts';
import { removeLeftovers } from './leftovers.ts';
import { sliceOf } from './payloads.ts';
import type { UnitOfWork } from './unit-of-work.ts';

// Each group remembers the id of its last chunk. A new chunk commits only with a later id, and names
// the one that it follows, so the order of keys is the order of commits, whatever the clocks say.
// A group that has been quiet for a week may forget: the clock alone then gives a later id. A link never
// forgets, because the other broker remembers for good, and takes an earlier id for a repeat.

const MEMORY_MS = 7 * DAY_MS;

/** Stages runs at the end of their groups, and returns the first id. */
export async function appendInSequence(
  unit: UnitOfWork,
  partition: Partition,
  runs: Run[],
  after = '',
): Promise<string> {
  const { broker } = unit;
  const lanes = [...new Set(runs.map(({ lane }) => lane))];
  const readTails = () =>
    Promise.all(
      lanes.map((lane) => readDocument<string>(broker.store, sequenceKey(partition, lane))),
    );

  // The same unit of work may have added to these groups already.
  const staged = lanes.map((lane) => idOf(unit.lastInserted(partition, lane)?.position ?? ''));
  let floor = [after, ...staged].sort().at(-1) as string;
  const { firstId, chunks, tails } = await untilWon(broker, async () => {
    let tails = await readTails();
    const latest = () => [floor, ...tails.map((tail) => tail?.value ?? '')].sort().at(-1) ?? '';
    const startedAt = broker.clock.now();
    const firstId = mintId(broker, latest());
    const chunks = await buildChunks(broker, partition, runs, firstId);
    // Storing a payload takes time, in which others may have gone ahead.
    if (
      chunks.some((chunk) => sliceOf(chunk) && !chunk.manifest.firstId) ||
      partition.point.destination.settings.indexCorrelationId
    ) {
      tails = await readTails();
    }
    if (latest() < firstId) return { firstId, chunks, tails };
    // An id from a little in the future keeps a slow sender from being overtaken for ever.
    const now = broker.clock.now();
    floor = [floor, idPrefixAt(now + 2 * (now - startedAt) + 1)].sort()[1] as string;
    await removeLeftovers(broker, chunks);
    return undefined;
  });

  const isLink = partition.point.destination.record.type === 'link';
  const ttl = isLink ? undefined : Math.ceil((broker.clock.now() + MEMORY_MS) / SECOND_MS);
  const heads = lanes.map((lane, index) => {
    const own = chunks.filter(({ position }) => laneOf(position) === lane) as [Chunk, ...Chunk[]];
    const tail = tails[index];
    if (tail) own[0].manifest.follows = lane + tail.value;
    const last = idOf((own.at(-1) as Chunk).position);
    unit.write({
      put: { ...documentItem(sequenceKey(partition, lane), last), ttl },
      if: unchanged(tail),
    });
    return own[0];
  });
  await insertChunks(unit, chunks);

  // While the chunk in front is there, whoever settles it will see this one and pass the group token on.
  async function announce(head: Chunk): Promise<void> {
    const { follows } = head.manifest;
    const ahead = follows && (await broker.store.get(readyKey(partition, follows)));
    if (!ahead) await offerToken(broker, head);
  }
  unit.afterwards(() => Promise.all(heads.map(announce)));
  return firstId;
}
