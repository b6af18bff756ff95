import { type Broker, tolerate } from '../../broker.ts';
import type { Partition } from '../../catalog/destination.ts';
import { SECOND_MS } from '../../limits.ts';
import type { GroupToken } from '../../ports/group-tokens.ts';
import { replaceDocument } from '../../records/documents.ts';
import { passToken } from '../../storage/group-lock.ts';
import { finishToken, putTokenBack, tokenQueueFor } from '../../storage/group-tokens.ts';
import type { GroupState } from '../failures/free-group.ts';

/** Keeps a group token hidden for as long as its group is busy, where the settlement will find it. */
export async function parkToken(
  broker: Broker,
  partition: Partition,
  groupToken: GroupToken,
  busy: GroupState & { free: false },
) {
  const { lock, until } = busy;
  const parking = replaceDocument(lock.key, lock, { ...lock.value, turn: groupToken.handle });
  const { ok } = await broker.store.write(parking, { lazy: true });
  await putTokenBack(broker, partition, groupToken.handle, ok ? until : 0);
}

export const takeToken = (broker: Broker, tokenQueue: string, waitMs: number, hideMs: number) =>
  tolerate(broker, 'take a group token', broker.groupTokens.take(tokenQueue, { waitMs, hideMs }));

/** A selector takes a group without its token. This keeps the tokens that nobody takes from piling up. */
export async function clearTokens(
  broker: Broker,
  partition: Partition,
  leasedLane: string,
): Promise<void> {
  const tokenQueue = tokenQueueFor(partition);
  // A batch brings at most two: one when it is sent, and one when it is settled.
  for (let count = 0; tokenQueue && count < 2; count++) {
    const groupToken = await takeToken(broker, tokenQueue, 0, 5 * SECOND_MS);
    if (!groupToken) return;
    if (groupToken.group === leasedLane) await finishToken(broker, partition, groupToken.handle);
    else await passToken(broker, partition, groupToken.group, groupToken.handle);
  }
}
