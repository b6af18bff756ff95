import type { BulkAnswer, BulkRequest } from '../../api/schemas/inspection.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import type { Address } from '../../catalog/destination.ts';
import { openLocal } from '../../catalog/open.ts';
import type { Connection } from '../../ports/connection.ts';
import type { Chunk } from '../../storage/chunk.ts';
import { editEach } from '../../storage/edit-each.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { type BulkAction, inBulk } from './bulk.ts';

/** Discards the chosen messages. Those in flight stay with their consumers. */
export function purging(broker: Broker, { user }: Caller): BulkAction {
  return {
    name: 'purge',
    async act(chosen, outcome, dryRun) {
      const wanted = new Map(
        chosen.map(([chunk, slots]) => [chunk.position, slots.map(([slot]) => slot)]),
      );
      function discard(unit: UnitOfWork, chunk: Chunk): number {
        const slots =
          wanted.get(chunk.position)?.filter((slot) => chunk.waiting.includes(slot)) ?? [];
        unit.discard(chunk, slots, 'purged', user);
        return slots.length;
      }
      outcome.count += dryRun
        ? [...wanted.values()].flat().length
        : await editEach(
            broker,
            chosen.map(([chunk]) => chunk),
            discard,
          );
      return undefined;
    },
  };
}

export async function purge(
  broker: Broker,
  caller: Caller,
  address: Address,
  request: BulkRequest,
  connection?: Connection,
): Promise<BulkAnswer> {
  return inBulk(broker, await openLocal(broker, address), request, purging(broker, caller), {
    connection,
  });
}
