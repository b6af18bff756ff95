import { openCursor, signCursor } from '../../access/signatures.ts';
import type { BulkAnswer, BulkRequest } from '../../api/schemas/inspection.ts';
import type { Broker } from '../../broker.ts';
import { type Destination, partitionsOn } from '../../catalog/destination.ts';
import { pointsNamed } from '../../catalog/points.ts';
import { digest } from '../../digest.ts';
import { BrokerError } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { cleanUp } from '../../messaging/failures/clean-up.ts';
import { freeGroup } from '../../messaging/failures/free-group.ts';
import { compileFilter, type Filter, narrowed } from '../../messaging/messages/filter.ts';
import {
  matchingMessages,
  type SearchBounds,
  SearchBudget,
} from '../../messaging/messages/scan-matching.ts';
import { checkConnected } from '../../ports/connection.ts';
import { timeOfId } from '../../records/ids.ts';
import { type Chunk, leasedSlots } from '../../storage/chunk.ts';
import { idOf, laneOf } from '../../storage/layout.ts';
import type { StoredMessage } from '../../storage/message.ts';
import { stateOf, unexpiredSlots } from '../../storage/states.ts';
import { type ScanPosition, scanPositionAt, walk } from '../../storage/walk.ts';

const PAGE = 90;

/** The chosen messages of one chunk. `message` is absent if nothing needed the payload. */
export type Chosen = [chunk: Chunk, slots: [slot: number, message?: StoredMessage][]];

export interface Outcome {
  count: number;
  skipped: Map<string, number>;
}

export interface BulkAction {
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
  let changed = await cleanUp(broker, lapsed);
  for (const { partition, position } of strict) {
    changed = (await freeGroup(broker, partition, laneOf(position))).free || changed;
  }
  return changed;
}

/** Where to go on from, what is being asked, and when the work began. */
type Cursor = [scanPosition: ScanPosition, request: string, startedAt: number];

/** Works through a queue for as long as one request may, and returns a cursor if there is more. */
export async function inBulk(
  broker: Broker,
  destination: Destination,
  { cursor, dryRun = false, ...criteria }: BulkRequest,
  operation: BulkAction,
  { only, searchBudget = new SearchBudget(broker), connection, ...scope }: SearchBounds = {},
): Promise<BulkAnswer> {
  const asked = narrowed(compileFilter(criteria), only);
  const partitions = partitionsOn(pointsNamed(destination, criteria));
  const request = digest(JSON.stringify([criteria, dryRun]), 12);
  const resumed = cursor ? openCursor<Cursor>(destination, operation.name, cursor) : undefined;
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
  let scanPosition = resumed?.[0];
  checkConnected(connection);
  const mayGoOn = () => !searchBudget.spent && !connection?.signal.aborted;
  for (let isFirst = true; isFirst || (scanPosition && mayGoOn()); isFirst = false) {
    let page = await walk(broker, partitions, scanPosition, { limit: PAGE });
    if (!dryRun && (await endLapses(broker, page.chunks))) {
      page = await walk(broker, partitions, scanPosition, { limit: PAGE });
    }
    const now = broker.clock.now();
    const slotsOf = (chunk: Chunk) => (isInScope(chunk) ? unexpiredSlots(chunk, now) : []);
    const found: Chosen[] = [];
    if (filter && !page.chunks.every((chunk) => filter.isDecided?.(chunk))) {
      for await (const entry of matchingMessages(
        broker,
        page.chunks,
        filter,
        searchBudget,
        slotsOf,
      )) {
        if (found.push(entry) < page.chunks.length && searchBudget.spent) break;
      }
    } else {
      for (const chunk of page.chunks) {
        searchBudget.examine(chunk, []);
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
    scanPosition = resumeAt ? scanPositionAt(resumeAt) : page.next;
  }

  return {
    count: outcome.count,
    examined,
    skipped: [...outcome.skipped].map(([reason, count]) => ({ reason, count })),
    cursor:
      scanPosition &&
      signCursor(destination, operation.name, [scanPosition, request, startedAt] satisfies Cursor),
  };
}
