import { openCursor, sealCursor } from '../../access/signatures.ts';
import type { BulkAnswer, BulkRequest } from '../../api/schemas/inspection.ts';
import type { Broker } from '../../broker.ts';
import { partitionsOn, type Queue } from '../../catalog/destination.ts';
import { pointsNamed } from '../../catalog/points.ts';
import { digest } from '../../digest.ts';
import { BrokerError } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { tidy } from '../../messaging/failures/clean-up.ts';
import { freeGroup } from '../../messaging/failures/free-group.ts';
import { compileFilter, type Filter, narrowed } from '../../messaging/messages/filter.ts';
import { Effort, matchingMessages, type Scope } from '../../messaging/messages/scan-matching.ts';
import { checkConnected } from '../../ports/connection.ts';
import { timeOfId } from '../../records/ids.ts';
import { type Chunk, leasedSlots } from '../../storage/chunk.ts';
import { idOf, laneOf } from '../../storage/layout.ts';
import type { StoredMessage } from '../../storage/message.ts';
import { livingSlots, stateOf } from '../../storage/states.ts';
import { type Place, placeAt, walk } from '../../storage/walk.ts';

const PAGE = 90;

/** The chosen messages of one chunk. `message` is absent if nothing needed the payload. */
export type Chosen = [chunk: Chunk, slots: [slot: number, message?: StoredMessage][]];

export interface Outcome {
  count: number;
  skipped: Map<string, number>;
}

export interface BulkOperation {
  name: string;
  /** Narrows the work to what was there when it began, more exactly than ids can tell. It reads the contents. */
  since?(startedAt: number): Filter;
  /** Acts on the chosen messages, and adds to the outcome. Returns the first chunk left unfinished. */
  act(chosen: Chosen[], outcome: Outcome, dryRun: boolean): Promise<Chunk | undefined>;
}

export function skip({ skipped }: Outcome, reason: string, count: number): void {
  if (count > 0) skipped.set(reason, (skipped.get(reason) ?? 0) + count);
}

/** Ends lapsed leases, which would otherwise keep messages out of reach. Returns whether any were. */
async function endLapses(broker: Broker, chunks: Chunk[]): Promise<boolean> {
  const now = broker.clock.now();
  const lapsed = chunks.filter((chunk) =>
    leasedSlots(chunk).some((slot) => stateOf(chunk, slot, now) !== 'inFlight'),
  );
  const strict = lapsed.filter(({ partition }) => partition.order !== 'priority');
  let changed = await tidy(broker, lapsed);
  for (const { partition, position } of strict) {
    changed = (await freeGroup(broker, partition, laneOf(position))).free || changed;
  }
  return changed;
}

/** Where to go on from, what is being asked, and when the work began. */
type Cursor = [place: Place, request: string, startedAt: number];

/** Works through a queue for as long as one request may, and returns a cursor if there is more. */
export async function inBulk(
  broker: Broker,
  queue: Queue,
  { cursor, dryRun = false, ...criteria }: BulkRequest,
  operation: BulkOperation,
  { only, effort = new Effort(broker), connection, ...scope }: Scope = {},
): Promise<BulkAnswer> {
  const asked = narrowed(compileFilter(criteria), only);
  const partitions = partitionsOn(pointsNamed(queue, criteria));
  const request = digest(JSON.stringify([criteria, dryRun]), 12);
  const resumed = cursor ? openCursor<Cursor>(queue, operation.name, cursor) : undefined;
  if (resumed && resumed[1] !== request) {
    throw new BrokerError(
      'InvalidRequest',
      'cursor: Repeat the other fields as they were at first.',
    );
  }
  const startedAt = resumed?.[2] ?? scope.startedAt ?? broker.clock.now();
  const filter = narrowed(operation.since?.(startedAt), asked);
  // Later arrivals are left alone, or busy producers would keep the work from ever ending.
  const isInScope = ({ position }: Chunk) => timeOfId(idOf(position)) <= startedAt + SECOND_MS;

  const outcome: Outcome = { count: 0, skipped: new Map() };
  let examined = 0;
  let place = resumed?.[0];
  checkConnected(connection);
  const mayGoOn = () => !effort.spent && !connection?.signal.aborted;
  for (let isFirst = true; isFirst || (place && mayGoOn()); isFirst = false) {
    let page = await walk(broker, partitions, place, { limit: PAGE });
    if (!dryRun && (await endLapses(broker, page.chunks))) {
      page = await walk(broker, partitions, place, { limit: PAGE });
    }
    const now = broker.clock.now();
    const slotsOf = (chunk: Chunk) => (isInScope(chunk) ? livingSlots(chunk, now) : []);
    const found: Chosen[] = [];
    if (filter && !page.chunks.every((chunk) => filter.isDecided?.(chunk))) {
      for await (const entry of matchingMessages(broker, page.chunks, filter, effort, slotsOf)) {
        if (found.push(entry) < page.chunks.length && effort.spent) break;
      }
    } else {
      for (const chunk of page.chunks) {
        effort.examine(chunk, []);
        const slots = slotsOf(chunk).filter((slot) => filter?.mayMatch?.(chunk, slot) ?? true);
        found.push([chunk, slots.map((slot) => [slot])]);
      }
    }

    const isFree = (chunk: Chunk, slot: number) =>
      dryRun ? stateOf(chunk, slot, now) !== 'inFlight' : chunk.waiting.includes(slot);
    const chosen = found.map(
      ([chunk, slots]): Chosen => [chunk, slots.filter(([slot]) => isFree(chunk, slot))],
    );
    const unfinished = await operation.act(
      chosen.filter(([, slots]) => slots.length > 0),
      outcome,
      dryRun,
    );
    const resumeAt = unfinished ?? page.chunks[found.length];
    for (const [index, [chunk, slots]] of found.entries()) {
      if (chunk === resumeAt) break;
      examined += slotsOf(chunk).filter((slot) => only?.mayMatch?.(chunk, slot) ?? true).length;
      skip(outcome, 'In flight.', slots.length - (chosen[index]?.[1].length ?? 0));
    }
    place = resumeAt ? placeAt(resumeAt) : page.next;
  }

  return {
    count: outcome.count,
    examined,
    skipped: [...outcome.skipped].map(([reason, count]) => ({ reason, count })),
    cursor:
      place && sealCursor(queue, operation.name, [place, request, startedAt] satisfies Cursor),
  };
}
