import { mediationDefaults } from '../../api/schemas/mediations.ts';
import { BEST_EFFORT } from '../../api/values/reliability.ts';
import type { Broker } from '../../broker.ts';
import { onlyNamed } from '../../catalog/aliases.ts';
import type { Destination, Point } from '../../catalog/destination.ts';
import { findNamed } from '../../catalog/open.ts';
import { inUse, keepsOrder } from '../../catalog/points.ts';
import { grouped } from '../../collections.ts';
import { hasCode, quoted } from '../../errors.ts';
import { REFUSALS } from '../../messaging/enqueue/enqueue.ts';
import { deadLetter } from '../../messaging/failures/moves.ts';
import { inHalves } from '../../messaging/messages/in-halves.ts';
import { withDefaults } from '../../messaging/produce/defaults.ts';
import { withUncheckedPath } from '../../messaging/replies/record-requests.ts';
import { checkPublications } from '../../messaging/routing/publish.ts';
import { routeAfterMediation, routeHop } from '../../messaging/routing/route.ts';
import { TARGET_TIMEOUT_MS } from '../../ports/outbound.ts';
import { derivedId, mintId } from '../../records/ids.ts';
import { identified } from '../../storage/message.ts';
import { RetryLater, type RetryState } from '../../storage/retry-state.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { commitBatch, released, type Waiting } from './forward-batch.ts';
import { runHandler, selected } from './handlers.ts';
import type { Mediated } from './mediated.ts';

const BUILT_IN_BATCH = 500;

const mediationOf = ({ destination: { bus, record } }: Point) =>
  bus.mediations?.find(({ name }) => name === record.settings.mediation)?.settings;

export function mediationBatchSize(point: Point): number {
  const { handlers, batchSize } = { ...mediationDefaults, ...mediationOf(point) };
  return handlers.some(({ type }) => type === 'transport') ? batchSize : BUILT_IN_BATCH;
}

/** The messages that handlers have sent. They are the original's sender's, and one hop further on. */
async function stageSends(
  unit: UnitOfWork,
  origin: Destination,
  { message, sends }: Mediated,
): Promise<void> {
  const { broker } = unit;
  for (const { destination: to, message: outgoing } of sends) {
    const { delayMs, ...rest } = outgoing;
    const target = await findNamed(broker, origin.bus, to);
    const isDelayable = target && (target.foreign || !keepsOrder(target));
    const accepted = withDefaults(
      target ?? origin,
      [isDelayable ? outgoing : rest],
      message.sender,
      broker.clock.now(),
    );
    const firstId = mintId(broker);
    const sent = identified(accepted, firstId).map((one) => ({
      ...withUncheckedPath(one),
      hops: message.hops,
      authority: message.content.transit?.authority,
    }));
    await routeHop(unit, sent, { origin, to }, { firstId, producer: origin.point.id });
  }
}

async function stageOutcomes(unit: UnitOfWork, point: Point, items: Mediated[], firstId: string) {
  const { destination } = point;
  const now = unit.broker.clock.now();
  const going = items.filter(({ end }) => !end);
  unit.tracer.note(
    destination,
    going.map(({ current }) => current),
    { event: 'mediated', detail: destination.record.settings.mediation },
  );
  const byScope = grouped(going, ({ message }) => message.content.transit?.queuePoints?.join('\n'));
  for (const [scope, some] of byScope) {
    const points = onlyNamed(destination.points, scope?.split('\n'));
    if (inUse(points, now).length === 0) {
      await deadLetter(
        unit,
        destination,
        some.map(({ message }) => message),
        { code: 'AliasTargetMissing' },
      );
      continue;
    }
    const messages = some.map(({ current }) => released(current, now));
    if (destination.record.type === 'topicSpace') checkPublications(destination, messages);
    const options = {
      firstId: derivedId(firstId, scope ?? ''),
      engine: point.engine.name,
      producer: point.id,
    };
    await routeAfterMediation(unit, { ...destination, points }, messages, {
      ...options,
      flowControl: true,
    });
  }
  for (const item of items)
    if (typeof item.end !== 'object') await stageSends(unit, destination, item);
  unit.drop(
    point,
    items.flatMap(({ end, message }) => (end === 'discarded' ? message : [])),
    'mediation',
  );
  for (const { message, end } of items)
    if (typeof end === 'object') await deadLetter(unit, destination, [message], end);
}

/** Commits the outcomes up to the first failure that has nowhere to go, and then stops the point. */
async function commit(broker: Broker, point: Point, items: Mediated[]): Promise<void> {
  const { settings } = point.destination;
  const isStuck = ({ end, message }: Mediated) =>
    typeof end === 'object' &&
    !settings.exceptionDestination &&
    message.reliability !== BEST_EFFORT;
  const stuck = items.find(isStuck);
  const passing = stuck ? items.slice(0, items.indexOf(stuck)) : items;
  await inHalves(
    passing,
    (some) =>
      commitBatch(broker, point, some, (unit, left, id) => stageOutcomes(unit, point, left, id)),
    (error) => hasCode(error, 'TooLarge', 'InvalidRequest', 'FlowControlled', ...REFUSALS),
    async (item, error) => {
      const neverFits = settings.maxBytes > 0 && item.current.size > settings.maxBytes;
      const isWaiting = hasCode(error, 'DestinationFull', 'FlowControlled') && !neverFits;
      if (isWaiting || item.end || hasCode(error, 'SendNotAllowed'))
        throw new RetryLater(error.message, isWaiting ? 'wait' : 'stop');
      await commit(broker, point, [
        { ...item, end: { code: 'MediationMalformed', cause: error.message } },
      ]);
    },
  );
  if (typeof stuck?.end !== 'object') return;
  throw new RetryLater(
    `The message ${stuck.message.content.id} failed, and there is no exception destination. ${stuck.end.cause}`,
    'stop',
  );
}

/** Takes messages through their destination's mediation. With none left, they pass unchanged. */
export async function mediate(
  broker: Broker,
  point: Point,
  waiting: Waiting[],
  state: RetryState,
): Promise<void> {
  const { settings } = point.destination.record;
  const mediation = mediationOf(point);
  if (settings.mediation && !mediation)
    throw new RetryLater(`The mediation ${quoted(settings.mediation)} does not exist.`);
  const context = { ...mediation?.contextProperties, ...settings.contextProperties };
  const items = waiting.map(
    (one): Mediated => ({ ...one, current: one.message, context, sends: [] }),
  );
  const chosen = await selected(broker, items, mediation?.selector);
  const run = {
    point,
    deadline: broker.clock.now() + TARGET_TIMEOUT_MS,
    isAlone: items.length === 1,
    isLastTry: (state.setback?.timeouts ?? 0) + 1 >= point.destination.settings.maxFailedDeliveries,
  };
  for (const handler of mediation?.handlers ?? []) await runHandler(broker, run, handler, chosen);
  await commit(broker, point, items);
}
