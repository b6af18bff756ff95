import { forbidden } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { callerFrom } from '../../api/values/callers.ts';
import type { Destination } from '../../catalog/destination.ts';
import { follow } from '../../catalog/open.ts';
import { inUse } from '../../catalog/points.ts';
import { grouped } from '../../collections.ts';
import { hasCode } from '../../errors.ts';
import { MAX_COMMIT_WRITES } from '../../ports/store.ts';
import { derivedId, mintId } from '../../records/ids.ts';
import { identified, type Message, type StoredMessage } from '../../storage/message.ts';
import { tooManyWrites, type UnitOfWork } from '../../storage/unit-of-work.ts';
import {
  checkAccepts,
  type Enqueued,
  type EnqueueOptions,
  enqueue,
  REFUSALS,
} from '../enqueue/enqueue.ts';
import { DestinationFull, type RoomOptions } from '../enqueue/reserve-room.ts';
import type { ExceptionCode } from '../failures/exceptions.ts';
import { PAST_EXPIRED } from '../failures/past-expired.ts';
import { denialsAt } from '../permissions/send.ts';
import type { Hop } from './hop.ts';
import { asSeenBy, deadLetterHop, faultOnHop } from './hop.ts';
import { pastNextHop, pathOf, withPaths } from './paths.ts';
import { askSubscribers, checkPublications, enqueueInOutbox } from './publish.ts';
import { copiesFor, queueBridgesFrom } from './queue-bridges.ts';

// The way of a message, from the destination that it was sent to, to where it is stored:
//
//   routeMessages ──▶ mediation point ┄┄▶ routeAfterMediation ──▶ queue point, outbox or link
//         ▲                                        │                          │
//         └────── routeHop ◀─ next hop of its path ┘                          │
//                     ▲                                                       │
//                     └─────────────────────── bridges ◀──────────────────────┘
//
// All but the dotted step are one commit. Only the first destination can refuse: from then on the
// message has been accepted, and what a hop will not have goes to exception handling.

export interface RouteOptions extends EnqueueOptions, RoomOptions {
  /** These are a bridge's copies. Bridges do not chain. */
  bridged?: boolean;
  /** The producer is still there to be told that it may not use a hop. */
  isDirect?: boolean;
}

/** Stages messages that arrive at a destination. If it refuses them, nothing has been staged. */
export async function routeMessages(
  unit: UnitOfWork,
  destination: Destination,
  arriving: Message[],
  options: RouteOptions,
): Promise<Enqueued> {
  checkAccepts(destination, arriving);
  const messages = withPaths(destination, arriving);
  if (destination.record.type === 'topicSpace') checkPublications(destination, messages);
  if (inUse(destination.point.destination.mediationPoints, unit.broker.clock.now()).length === 0) {
    return routeAfterMediation(unit, destination, messages, options);
  }
  // They are asked again after the mediation, but by then the publisher has gone.
  if (destination.record.type === 'topicSpace' && options.flowControl)
    await askSubscribers(unit.broker, destination, messages, options);
  return enqueue(unit, destination, destination.mediationPoints, messages, {
    ...options,
    ...PAST_EXPIRED,
  });
}

/** Stages messages that are past a destination's mediation: there, or on the next hop of their path. */
export async function routeAfterMediation(
  unit: UnitOfWork,
  destination: Destination,
  messages: Message[],
  options: RouteOptions,
): Promise<Enqueued> {
  const isLast =
    destination.record.type !== 'queue' || messages.every((one) => pathOf(one).length === 0);
  if (isLast) return enqueueAndBridge(unit, destination, messages, options);
  const firstId = options.firstId ?? mintId(unit.broker, options.after);
  const all = identified(messages, firstId);
  const staying = all.filter((one) => pathOf(one).length === 0);
  const stored =
    staying.length > 0
      ? await enqueueAndBridge(unit, destination, staying, { ...options, firstId })
      : undefined;
  const passing = all.filter((one) => pathOf(one).length > 0);
  for (const [name, group] of grouped(passing, (one) => JSON.stringify(pathOf(one)[0]))) {
    const { engine, nearby = engine, producer, isDirect } = options;
    const hop = { origin: destination, to: JSON.parse(name), byPath: true };
    await routeHop(unit, group.map(pastNextHop), hop, {
      nearby,
      producer,
      isDirect,
      firstId: derivedId(firstId, name),
    });
  }
  return { firstId, count: messages.length, discarded: stored?.discarded ?? 0 };
}

async function enqueueAndBridge(
  unit: UnitOfWork,
  destination: Destination,
  messages: Message[],
  options: RouteOptions,
) {
  const { record, points } = destination;
  if (record.type === 'topicSpace') return enqueueInOutbox(unit, destination, messages, options);
  const enqueued = await enqueue(unit, destination, points, messages, {
    ...options,
    ...PAST_EXPIRED,
  });
  const bridges = options.bridged ? [] : queueBridgesFrom(destination);
  if (bridges.length === 0) return enqueued;
  const { firstId } = enqueued;
  const originals = identified(messages, firstId);
  const startedAt = unit.broker.clock.now();
  for (const bridge of bridges) {
    const copies = await copiesFor(unit.broker, bridge, originals, startedAt);
    if (copies.length === 0) continue;
    const { target, targetTopic } = bridge.settings;
    const hop = { origin: destination, to: target, bridge: { topic: targetTopic } };
    await routeHop(unit, copies, hop, {
      producer: options.producer,
      firstId: derivedId(firstId, bridge.uuid),
    });
  }
  return enqueued;
}

/** Returns those that the target will not have, and why. A full one takes as many as fit. */
async function tryHop(
  unit: UnitOfWork,
  target: Destination,
  messages: StoredMessage[],
  hop: Hop,
  options: RouteOptions & { firstId: string },
): Promise<{ refused: StoredMessage[]; code: ExceptionCode } | undefined> {
  const { tracer } = unit;
  const traceIndex = tracer.nextIndex;
  const now = unit.broker.clock.now();
  const arriving = messages.map((message) => asSeenBy(target, message, hop, now));
  try {
    await routeMessages(unit, target, arriving, {
      ...options,
      bridged: hop.isDelivery || Boolean(hop.bridge),
    });
  } catch (error) {
    if (!hasCode(error, ...REFUSALS)) throw error;
    const passing = messages.filter((one) => pathOf(one).length > 0);
    // What only passes through needs no room, and must not share the fate of what would stay.
    if (
      error instanceof DestinationFull &&
      passing.length > 0 &&
      passing.length < messages.length
    ) {
      const staying = messages.filter((one) => pathOf(one).length === 0);
      const firstId = derivedId(options.firstId, 'passing');
      const outcomes = [
        await tryHop(unit, target, staying, hop, options),
        await tryHop(unit, target, passing, hop, { ...options, firstId }),
      ];
      const refused = outcomes.flatMap((one) => one?.refused ?? []);
      return { refused, code: error.code as ExceptionCode };
    }
    const fitting = error instanceof DestinationFull ? error.fitting : 0;
    const more =
      fitting > 0
        ? await tryHop(unit, target, messages.slice(0, fitting), hop, options)
        : undefined;
    return {
      refused: [...(more?.refused ?? []), ...messages.slice(fitting)],
      code: error.code as ExceptionCode,
    };
  }
  tracer.note(target, arriving, { event: 'arrived' }, { index: traceIndex });
  if (!hop.hasCrossed)
    tracer.note(hop.origin, messages, { event: 'routed', to: hop.to }, { index: traceIndex });
  return undefined;
}

/** Stages accepted messages on another destination or, failing that, on the origin's exception destination. */
export async function routeHop(
  unit: UnitOfWork,
  messages: StoredMessage[],
  hop: Hop,
  { firstId, ...options }: EnqueueOptions & Pick<RouteOptions, 'isDirect'> & { firstId: string },
): Promise<void> {
  // Bridges on a loop would multiply the copies long before the hop limit.
  if (unit.writeCount > MAX_COMMIT_WRITES) throw tooManyWrites();
  const { broker } = unit;
  const { origin, to } = hop;
  const target = await follow(broker, origin.bus, to);
  const denials = 'missing' in target ? undefined : await denialsAt(broker, target, messages);
  if (options.isDirect && denials?.size) {
    const rights = await rightsOf(broker, callerFrom(messages[0]?.sender ?? ''), origin.bus);
    throw forbidden(rights, 'the role sender for each destination and topic on the routing path');
  }
  const faultOf = (one: StoredMessage) => faultOnHop(one, hop, target, denials?.get(one));
  for (const [fault, group] of grouped(messages, faultOf)) {
    const outcome = fault
      ? { refused: group, code: fault }
      : await tryHop(unit, target as Destination, group, hop, { ...options, firstId });
    if (!outcome) continue;
    // What would only have passed through the target, or had no right to be there, is not the target's.
    const wouldStay = (one: StoredMessage) =>
      !('missing' in target || denials?.has(one)) &&
      pathOf(one).length + target.settings.defaultForwardRoutingPath.length === 0;
    for (const [stays, some] of grouped(outcome.refused, wouldStay)) {
      const refusedBy = stays ? (target as Destination) : undefined;
      await deadLetterHop(unit, some, hop, { code: outcome.code, refusedBy });
    }
  }
}
