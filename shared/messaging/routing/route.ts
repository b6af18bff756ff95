import { forbidden } from '../../access/require-role.ts';
import { rightsOf } from '../../access/rights.ts';
import { callerFrom, THE_BROKER } from '../../api/values/callers.ts';
import { levelOf } from '../../api/values/reliability.ts';
import {
  type Named,
  qualified,
  relativeTo,
  reversePathOf,
} from '../../api/values/routing-paths.ts';
import { isTopic } from '../../api/values/topic-syntax.ts';
import type { Destination } from '../../catalog/destination.ts';
import { type DeadEnd, follow } from '../../catalog/open.ts';
import { inUse } from '../../catalog/points.ts';
import { syntaxOf } from '../../catalog/topic-rules.ts';
import { grouped } from '../../collections.ts';
import { hasCode } from '../../errors.ts';
import { limits } from '../../limits.ts';
import { outOfTime } from '../../ports/connection.ts';
import { filterInSteps, paced } from '../../ports/pace.ts';
import { MAX_COMMIT_WRITES } from '../../ports/store.ts';
import { derivedId, mintId } from '../../records/ids.ts';
import {
  copyBy,
  edited,
  identified,
  type Message,
  type StoredMessage,
} from '../../storage/message.ts';
import { tooManyWrites, type UnitOfWork } from '../../storage/unit-of-work.ts';
import {
  checkGates,
  type Enqueued,
  type EnqueueOptions,
  enqueue,
  REFUSALS,
} from '../enqueue/enqueue.ts';
import { DestinationFull, type RoomOptions } from '../enqueue/reserve-room.ts';
import type { ExceptionCode, Fault } from '../failures/exceptions.ts';
import { deadLetter } from '../failures/moves.ts';
import { PAST_EXPIRED } from '../failures/past-expired.ts';
import { compileFilter, EVERYTHING } from '../messages/filter.ts';
import { denialsAt } from '../permissions/send.ts';
import { askSubscribers, checkPublications, enqueueInOutbox } from './publish.ts';

// The way of a message, from the destination that it was sent to, to where it is stored:
//
//   admit ──▶ mediation point ┄┄▶ proceed ──▶ queue point, outbox or link ──▶ bridges
//     ▲                             │                                           │
//     └────────── forward ◀── next hop of its path ◀────────────────────────────┘
//
// All but the dotted step are one commit. Only the first destination can refuse: from then on the
// message has been accepted, and what a hop will not have goes to exception handling.

export interface RouteOptions extends EnqueueOptions, RoomOptions {
  /** These are a bridge's copies. Bridges do not chain. */
  bridged?: boolean;
  /** The producer is still there to be told that it may not use a hop. */
  isDirect?: boolean;
}

const pathOf = ({ content }: Message) => content.forwardRoutingPath ?? [];

/** Applies a destination's default forward path, and its reply destination. A second time changes nothing. */
function withPaths({ bus, settings, foreign }: Destination, messages: Message[]): Message[] {
  const { defaultForwardRoutingPath: byDefault, replyDestination, replyDestinationBus } = settings;
  if (byDefault.length === 0 && !replyDestination) return messages;
  const home = replyDestinationBus || (foreign?.bus ?? bus.name);
  const via = relativeTo(bus.name, { bus: home, destination: replyDestination });
  return messages.map((message) => {
    const back = reversePathOf(message.content) ?? [];
    const isAdded =
      replyDestination && back.length > 0 && JSON.stringify(back.at(-1)) !== JSON.stringify(via);
    return edited(message, {
      ...(pathOf(message).length === 0 &&
        byDefault.length > 0 && { forwardRoutingPath: byDefault }),
      ...(isAdded && { replyTo: undefined, reverseRoutingPath: [...back, via] }),
    });
  });
}

/** Stages messages that arrive at a destination. If it refuses them, nothing has been staged. */
export async function routeMessages(
  unit: UnitOfWork,
  destination: Destination,
  arriving: Message[],
  options: RouteOptions,
): Promise<Enqueued> {
  checkGates(destination, arriving);
  const messages = withPaths(destination, arriving);
  if (destination.record.type === 'topicSpace') checkPublications(destination, messages);
  if (inUse(destination.point.destination.mediationPoints, unit.broker.clock.now()).length === 0) {
    return routePastMediation(unit, destination, messages, options);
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
export async function routePastMediation(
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
    const onward = group.map((one) => {
      const rest = pathOf(one).slice(1);
      return edited(one, { forwardRoutingPath: rest.length > 0 ? rest : undefined });
    });
    const { engine, nearby = engine, producer, isDirect } = options;
    const hop = { origin: destination, to: JSON.parse(name), byPath: true };
    await routeHop(unit, onward, hop, {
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
  const { bus, record, points } = destination;
  if (record.type === 'topicSpace') return enqueueInOutbox(unit, destination, messages, options);
  const enqueued = await enqueue(unit, destination, points, messages, {
    ...options,
    ...PAST_EXPIRED,
  });
  const { broker } = unit;
  const startedAt = broker.clock.now();
  let all: StoredMessage[] | undefined;
  for (const { uuid, settings } of options.bridged ? [] : (bus.bridges ?? [])) {
    if (settings.source !== record.name) continue;
    all ??= identified(messages, enqueued.firstId);
    const { matches } = compileFilter(settings) ?? EVERYTHING;
    const matching = await paced(broker, filterInSteps(all, matches));
    // Selectors can be slow, and the collector takes an old payload with no chunk for an orphan.
    if (broker.clock.now() > startedAt + broker.graceMs / 2) throw outOfTime();
    const copies = matching.map((one) => ({
      ...one,
      authority: THE_BROKER,
      copy: copyBy(uuid, one),
    }));
    const hop = {
      origin: destination,
      to: settings.target,
      bridge: { topic: settings.targetTopic },
    };
    const placing = { producer: options.producer, firstId: derivedId(enqueued.firstId, uuid) };
    if (copies.length > 0) await routeHop(unit, copies, hop, placing);
  }
  return enqueued;
}

export interface Hop {
  /** Whose exception destination takes what the target will not. */
  origin: Destination;
  to: Named;
  byPath?: boolean;
  /** Present for a bridge, with the topic that it publishes on. */
  bridge?: { topic?: string };
  /** A subscription's `deliverTo`. The messages have not left it, so this does not count as a hop. */
  isDelivery?: boolean;
  /** They come over a link, so the origin only stands in for where they were. */
  hasCrossed?: boolean;
}

/** The message as it arrives at the target of a hop. */
export function asSeenBy(
  { record }: Destination,
  message: StoredMessage,
  { bridge, isDelivery }: Pick<Hop, 'bridge' | 'isDelivery'>,
  now: number,
): StoredMessage {
  const moved = { ...message, arrivedAt: now, hops: message.hops + (isDelivery ? 0 : 1) };
  if (record.type === 'queue') return moved;
  // Another topic means other contents, and so a payload of its own.
  const { topic, retain } = message.content;
  return edited(moved, {
    topic: bridge?.topic ?? topic,
    retain: bridge ? undefined : retain,
    bridged: bridge && true,
  });
}

function faultAtDeadEnd({ missing, aliases }: DeadEnd, { byPath }: Hop): ExceptionCode {
  if (missing === 'link') return 'LinkNotFound';
  if (aliases.length > 0) return 'AliasTargetMissing';
  return byPath ? 'InvalidRoutingPath' : 'DestinationNotFound';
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
  const { place } = tracer;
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
  tracer.note(target, arriving, { event: 'arrived' }, { place });
  if (!hop.hasCrossed)
    tracer.note(hop.origin, messages, { event: 'routed', to: hop.to }, { place });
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
  const { origin, to, isDelivery } = hop;
  const target = await follow(broker, origin.bus, to);
  const denials = 'missing' in target ? undefined : await denialsAt(broker, target, messages);
  if (options.isDirect && denials?.size) {
    const rights = await rightsOf(broker, callerFrom(messages[0]?.sender ?? ''), origin.bus);
    throw forbidden(rights, 'the role sender for each destination and topic on the routing path');
  }
  function faultOf(message: StoredMessage): ExceptionCode | undefined {
    if (message.hops >= limits.hops && !isDelivery) return 'HopLimitReached';
    if ('missing' in target) return faultAtDeadEnd(target, hop);
    if (denials?.has(message)) return denials.get(message);
    if (message.reliability > levelOf(target.settings.maxReliability)) return 'ReliabilityTooHigh';
    if (target.record.type !== 'topicSpace') return undefined;
    if (isDelivery) return 'DestinationNotFound';
    if (pathOf(message).length + target.settings.defaultForwardRoutingPath.length > 0)
      return 'InvalidRoutingPath';
    return isTopic(syntaxOf(target), hop.bridge?.topic ?? message.content.topic ?? '')
      ? undefined
      : 'InvalidRequest';
  }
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

/** Stages messages on the origin's exception destination, with all that a redrive needs to make the hop. */
export function deadLetterHop(unit: UnitOfWork, messages: StoredMessage[], hop: Hop, fault: Fault) {
  const { origin, to, bridge, isDelivery } = hop;
  const { bus, destination } = qualified(to, origin.bus.name);
  const transit = {
    bus: bus === origin.bus.name ? undefined : bus,
    destination,
    bridged: Boolean(bridge || isDelivery),
    topic: bridge?.topic,
  };
  return deadLetter(
    unit,
    origin,
    messages.map((one) => edited(one, { transit })),
    fault,
  );
}
