import type { Content } from '../../api/message/content.ts';
import { compact } from '../../api/message/dump-forms.ts';
import type { Handler, MediationRequest } from '../../api/schemas/mediations.ts';
import type { ShownMessage } from '../../api/schemas/messages.ts';
import { reversePathOf } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import type { Point } from '../../catalog/destination.ts';
import { reachableTarget } from '../../catalog/transports.ts';
import { digest } from '../../digest.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { compileFilter, EVERYTHING } from '../../messaging/messages/filter.ts';
import { showMessage } from '../../messaging/messages/show.ts';
import { NotReached, type Target, TimedOut } from '../../ports/outbound.ts';
import { filterInSteps, paced } from '../../ports/pace.ts';
import { edited, uniqueIdOf } from '../../storage/message.ts';
import { RetryLater } from '../../storage/retry-state.ts';
import { parseJson } from '../../validation/json.ts';
import type { Mediated } from './mediated.ts';
import { applyResult, faultIn, revise } from './mediated.ts';

function requestFor({ destination }: Point, items: Mediated[]): string {
  const write = (shape: (message: ShownMessage) => ShownMessage) =>
    JSON.stringify({
      bus: destination.bus.name,
      destination: destination.name,
      mediation: destination.record.settings.mediation ?? '',
      messages: items.map(({ current, context }) => {
        const { deliveryCount, replyTo, ...message } = showMessage(current);
        return {
          message: shape({ ...message, reverseRoutingPath: reversePathOf(current.content) }),
          context,
        };
      }),
    } satisfies MediationRequest);
  const json = write((message) => message);
  return Buffer.byteLength(json) > limits.encodedBytes ? write(compact) : json;
}

/** One batch's way through the handlers. */
interface Run {
  point: Point;
  /** All of them share one allowance of time, so that the outcome is committed before the drain is cut off. */
  deadline: number;
  isAlone: boolean;
  /** Whether one more timeout fails the message. */
  isLastTry: boolean;
}

async function resultsFrom(
  broker: Broker,
  { point, deadline }: Run,
  target: Target,
  items: Mediated[],
) {
  const ids = items.map(({ message }) => message.content.id);
  const timeoutMs = deadline - broker.clock.now();
  if (timeoutMs <= 0) throw new TimedOut('The handlers before it have used up the time.');
  const answer = await broker.outbound.call(
    target,
    digest(point.id + target.address + items.map(({ message }) => uniqueIdOf(message)), 32),
    requestFor(point, items),
    timeoutMs,
  );
  const { results } = (parseJson(answer) ?? {}) as { results?: { id?: unknown }[] };
  // By index, since copies of one message share their id.
  if (Array.isArray(results) && ids.every((id, index) => results[index]?.id === id)) return results;
  throw new BrokerError(
    'InvalidRequest',
    'Expected "results", with the id of each message, in order.',
  );
}

async function callTransport(
  broker: Broker,
  run: Run,
  name: string,
  items: Mediated[],
): Promise<void> {
  const target = reachableTarget(broker, run.point.destination.bus, name);
  if (target?.type !== 'http' && target?.type !== 'lambda') {
    throw new RetryLater(
      `The transport ${quoted(name)} is missing, or out of this deployment's reach.`,
    );
  }
  try {
    const results = await resultsFrom(broker, run, target, items);
    for (const [index, item] of items.entries())
      revise(item, () =>
        applyResult(item, run.point.destination.bus.name, broker.clock.now(), results[index]),
      );
  } catch (error) {
    const reason = `The transport ${quoted(name)} did not answer: ${(error as Error).message}`;
    if (error instanceof NotReached) throw new RetryLater(reason);
    // One message that breaks the handler must not take its batch-mates with it.
    if (!run.isAlone) throw new RetryLater(reason, 'shrink');
    if (error instanceof TimedOut && !run.isLastTry) throw new RetryLater(reason, 'timeout');
    for (const item of items)
      item.end = faultIn(
        error instanceof BrokerError ? 'MediationMalformed' : 'MediationFailed',
        error,
      );
  }
}

function changesBy(handler: Handler, { properties }: Content): Partial<Content> {
  if (handler.type === 'setProperties')
    return { properties: { ...properties, ...handler.properties } };
  if (handler.type === 'reroute')
    return { forwardRoutingPath: handler.to.length > 0 ? handler.to : undefined };
  const names = handler.type === 'removeProperties' ? handler.names : [];
  return {
    properties: Object.fromEntries(
      Object.entries(properties ?? {}).filter(([name]) => !names.includes(name)),
    ),
  };
}

export function selected(
  broker: Broker,
  items: Mediated[],
  selector: string | undefined,
): Promise<Mediated[]> {
  const filter = compileFilter({ selector }) ?? EVERYTHING;
  return paced(
    broker,
    filterInSteps(items, ({ end, current }) => !end && filter.matches(current)),
  );
}

export async function runHandler(
  broker: Broker,
  run: Run,
  handler: Handler,
  all: Mediated[],
): Promise<void> {
  const items = await selected(broker, all, handler.when);
  if (items.length === 0) return;
  if (handler.type === 'transport') return callTransport(broker, run, handler.transport, items);
  const kept =
    handler.type === 'filter'
      ? new Set(await selected(broker, items, handler.selector))
      : undefined;
  for (const item of items) {
    await broker.giveWay?.();
    if (!kept) revise(item, () => edited(item.current, changesBy(handler, item.current.content)));
    else if (!kept.has(item)) item.end = 'discarded';
  }
}
