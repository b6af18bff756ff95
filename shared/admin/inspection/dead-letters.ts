import { type Rights, rightsOf } from '../../access/rights.ts';
import { may } from '../../access/roles.ts';
import { openCursor, signCursor } from '../../access/signatures.ts';
import { sumOf } from '../../api/schemas/bulk.ts';
import type {
  BulkAnswer,
  DeadLetter,
  ExceptionsCount,
  ExceptionsCountQuery,
  ExceptionsQuery,
  ExceptionsRequest,
} from '../../api/schemas/inspection.ts';
import type { ExceptionDetails } from '../../api/schemas/messages.ts';
import type { Caller } from '../../api/values/callers.ts';
import type { Broker } from '../../broker.ts';
import { type Address, addressOf, type Destination } from '../../catalog/destination.ts';
import { openLocal } from '../../catalog/open.ts';
import { exceptionDestinationsOf } from '../../messaging/failures/exception-index.ts';
import type { Filter } from '../../messaging/messages/filter.ts';
import { type SearchBounds, SearchBudget } from '../../messaging/messages/scan-matching.ts';
import { mqPresenter } from '../../messaging/mq/property-control.ts';
import type { Connection } from '../../ports/connection.ts';
import { label, slotRange } from '../../storage/chunk.ts';
import { edited } from '../../storage/message.ts';
import { allowanceFor, browseIn, readableOn } from './browse.ts';
import { type BulkAction, inBulk } from './bulk.ts';
import { purging } from './purge.ts';
import { redriving } from './redrive.ts';

// One destination's dead letters, on whichever exception destinations they are. The caller's role on it is
// enough, and shows it nothing else that those hold.

type Role = 'browser' | 'admin';

/** An alias that is scoped to some points shows only what failed on those. */
function isInScope({ aliases = [], points, point }: Destination, { queuePoint }: ExceptionDetails) {
  if (queuePoint === undefined) return points.length === point.destination.points.length;
  return aliases.every(({ settings }) => settings.queuePoints?.includes(queuePoint) ?? true);
}

function belongingTo(origin: Destination, queue: Destination, rights: Rights, role: Role): Filter {
  const { destination, subscription } = addressOf(origin);
  const readable = readableOn(rights, origin);
  // One that was loaded has only a name for its origin, and that name may have been another team's.
  const goesByName = may(rights, role, queue);
  return {
    mayMatch(chunk, slot) {
      const origins = label(chunk, 'origins', slot);
      return origins ? origins.includes(origin.uuid) : goesByName;
    },
    isDecided: (chunk) =>
      !readable &&
      !origin.aliases &&
      (!goesByName ||
        slotRange(0, chunk.manifest.slots).every((slot) => label(chunk, 'origins', slot))),
    matches(message) {
      const { exception } = message.content;
      const isNamed =
        exception?.destination === destination &&
        exception.subscription === subscription &&
        !exception.bus;
      if (!exception || !(message.origins || isNamed)) return false;
      if (!isInScope(origin, exception)) return false;
      if (!readable) return true;
      // A bridge's copy has one topic where it was, and another where it was going.
      const topic = isNamed ? (exception.topic ?? message.content.topic) : message.content.topic;
      return readable.matches(edited(message, { topic }));
    },
  };
}

/** When the work began, the uuid of an exception destination, and the cursor within it. */
type Cursor = [startedAt: number, uuid: string, within?: string];

/** Works through the exception destinations in turn, until one of them answers with a cursor. */
async function onEachExceptionDestination<Answer extends { cursor?: string }>(
  broker: Broker,
  caller: Caller,
  origin: Destination,
  { role, cursor }: { role: Role; cursor?: string },
  work: (queue: Destination, cursor: string | undefined, scope: SearchBounds) => Promise<Answer>,
): Promise<{ answers: Answer[]; cursor?: string }> {
  const rights = await rightsOf(broker, caller, origin.bus);
  const [startedAt, from, within]: Cursor = cursor
    ? openCursor<Cursor>(origin, 'exceptions', cursor)
    : [broker.clock.now(), ''];
  const searchBudget = new SearchBudget(broker);
  const answers: Answer[] = [];
  const stopAt = (at: Cursor) => ({ answers, cursor: signCursor(origin, 'exceptions', at) });
  for (const queue of (await exceptionDestinationsOf(broker, origin)).filter(
    ({ uuid }) => uuid >= from,
  )) {
    if (answers.length > 0 && searchBudget.spent) return stopAt([startedAt, queue.uuid]);
    const scope = { searchBudget, startedAt, only: belongingTo(origin, queue, rights, role) };
    const answer = await work(queue, queue.uuid === from ? within : undefined, scope);
    answers.push(answer);
    if (answer.cursor) return stopAt([startedAt, queue.uuid, answer.cursor]);
  }
  return { answers };
}

export async function browseDeadLetters(
  broker: Broker,
  caller: Caller,
  address: Address,
  query: ExceptionsQuery,
) {
  const origin = await openLocal(broker, address);
  const presenter = mqPresenter(origin, query);
  const budget = allowanceFor(query, presenter);
  const messages: DeadLetter[] = [];
  const terms = { role: 'browser', cursor: query.cursor } as const;
  const { cursor } = await onEachExceptionDestination(
    broker,
    caller,
    origin,
    terms,
    async (queue, cursor, scope) => {
      const page = await browseIn(broker, queue, { ...query, cursor }, presenter, budget, scope);
      messages.push(...page.messages.map((message) => ({ ...message, queue: queue.name })));
      return page;
    },
  );
  return { messages, cursor };
}

type ActionOn = (
  broker: Broker,
  caller: Caller,
  queue: Destination,
) => BulkAction | Promise<BulkAction>;

const inBulkOnEach =
  (role: Role, operationOn: ActionOn) =>
  async (
    broker: Broker,
    caller: Caller,
    address: Address,
    request: ExceptionsRequest,
    connection?: Connection,
  ): Promise<BulkAnswer> => {
    const origin = await openLocal(broker, address);
    const work = async (queue: Destination, cursor: string | undefined, scope: SearchBounds) =>
      inBulk(broker, queue, { ...request, cursor }, await operationOn(broker, caller, queue), {
        ...scope,
        connection,
      });
    const { answers, cursor } = await onEachExceptionDestination(
      broker,
      caller,
      origin,
      { role, cursor: request.cursor },
      work,
    );
    return { ...sumOf(answers), cursor };
  };

export const purgeDeadLetters = inBulkOnEach('admin', purging);

export const redriveDeadLetters = inBulkOnEach('admin', redriving);

export async function countDeadLetters(
  broker: Broker,
  caller: Caller,
  address: Address,
  query: ExceptionsCountQuery,
): Promise<ExceptionsCount> {
  const found = await inBulkOnEach('browser', purging)(broker, caller, address, {
    ...query,
    dryRun: true,
  });
  // A purge skips only those that are in flight.
  const count = found.skipped.reduce((sum, skipped) => sum + skipped.count, found.count);
  return { count, cursor: found.cursor };
}
