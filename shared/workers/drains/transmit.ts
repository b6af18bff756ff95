import { allowedBy, withProperties } from '../../api/mq/stored-header.ts';
import type { Transmission } from '../../api/schemas/transmission.ts';
import { base64OfBody } from '../../api/values/body.ts';
import {
  ANONYMOUS,
  busGroup,
  callerFrom,
  principalOf,
  THE_BROKER,
} from '../../api/values/callers.ts';
import { isSystemName } from '../../api/values/names.ts';
import { type Reliability, reliabilities } from '../../api/values/reliability.ts';
import { type Named, qualified } from '../../api/values/routing-paths.ts';
import type { Broker } from '../../broker.ts';
import { findBus } from '../../catalog/buses.ts';
import type { Destination, Point } from '../../catalog/destination.ts';
import { foreignBusOf, knownAsOf, remoteBusOf } from '../../catalog/links.ts';
import { picked } from '../../collections.ts';
import { quoted } from '../../errors.ts';
import { type Crossing, inCommits, stageCrossings } from '../../messaging/inbound/link.ts';
import { originOf } from '../../messaging/permissions/origins.ts';
import { recordTransmitted } from '../../messaging/replies/record-requests.ts';
import { hex } from '../../records/ids.ts';
import { edited } from '../../storage/message.ts';
import { RetryLater } from '../../storage/retry-state.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { nameToPath } from '../../validation/path-names.ts';
import { commitBatch, released, type Waiting } from './forward-batch.ts';

export const LINK_BATCH = 500;

/** Rewrites the names in a message as the other bus would write them. */
function asCrossing(link: Destination, { message }: Waiting, now: number): Crossing {
  const { transit, forwardRoutingPath, replyTo, reverseRoutingPath, exception } = message.content;
  function across(named: Named): Named {
    const { bus, destination } = qualified(named, link.bus.name);
    return bus === foreignBusOf(link)
      ? destination
      : { bus: bus === link.bus.name ? knownAsOf(link) : bus, destination };
  }
  function busAcross(failure: Parameters<typeof originOf>[0]): string | undefined {
    const named = across(originOf(failure));
    return typeof named === 'object' ? named.bus : undefined;
  }
  const { properties } = message.content;
  const renamed = edited(released(message, now), {
    ...(properties &&
      withProperties(message.content, allowedBy(link.settings.propertyControl, properties))),
    forwardRoutingPath: forwardRoutingPath?.map(across),
    reverseRoutingPath: reverseRoutingPath?.map(across),
    replyTo: replyTo && across(replyTo),
    authority: undefined,
    exception: exception && {
      ...exception,
      bus: busAcross(exception),
      latest: exception.latest && { ...exception.latest, bus: busAcross(exception.latest) },
      forwardRoutingPath: exception.forwardRoutingPath?.map(across),
    },
  });
  // The broker's own authority ends with its bus.
  const isOwnDoing = renamed.authority === THE_BROKER || (exception && !renamed.authority);
  const { user, incarnation, claimed = [] } = callerFrom(message.sender);
  const asBus = principalOf({
    user: isSystemName(user) ? ANONYMOUS : user,
    incarnation,
    claimed: [...claimed, busGroup(link.bus.name)],
  });
  return {
    destination: transit?.destination ?? '',
    message: isOwnDoing || isSystemName(user) ? { ...renamed, authority: asBus } : renamed,
  };
}

function toWire(link: Destination, item: Waiting, now: number): Transmission['messages'][number] {
  const { destination, message } = asCrossing(link, item, now);
  const { body, bodyBase64, bridged, retained, transit, authority, dueAt, ...content } =
    message.content;
  return {
    // Under strict order, the order of positions is the order of commits.
    sequence: item.chunk.position + hex(item.slot, 2) + (message.copy ? `.${message.copy}` : ''),
    destination,
    // Escapes could make a text longer than a request holds.
    message: { ...content, bodyBase64: base64OfBody({ body, bodyBase64 }) },
    isText: body !== undefined,
    reliability: reliabilities[message.reliability] as Reliability,
    dueAt: message.dueAt ?? 0,
    ...picked(message, ['priority', 'sentAt', 'expiresAt', 'hops', 'trace']),
  };
}

async function toRemote(
  broker: Broker,
  link: Destination,
  address: string,
  items: Waiting[],
): Promise<void> {
  const path = `/v1/buses/${nameToPath(remoteBusOf(link))}/links/${nameToPath(knownAsOf(link))}/messages`;
  const target = {
    type: 'http',
    address: address.replace(/\/+$/, '') + path,
    apiKey: link.record.settings.apiKey,
  } as const;
  const messages = items.map((item) => toWire(link, item, broker.clock.now()));
  try {
    const obstacle = broker.outbound.obstacle(target);
    if (obstacle) throw new Error(obstacle);
    const answer = await broker.outbound.call(
      target,
      '',
      JSON.stringify({ stream: link.uuid, messages }),
    );
    // Any server at all might answer 200.
    if (!answer.includes(`"received":${messages.length}}`))
      throw new Error('What answered is not a Busway.');
  } catch (error) {
    throw new RetryLater((error as Error).message);
  }
}

const noteCrossing = ({ tracer }: UnitOfWork, link: Destination, items: Waiting[]) =>
  tracer.note(
    link,
    items.map(({ message }) => message),
    { event: 'routed', detail: 'across the link' },
  );

/** Within a deployment a message crosses in one commit. A remote broker stores it first, and knows a repeat. */
export async function transmit(broker: Broker, point: Point, items: Waiting[]): Promise<void> {
  const link = point.destination;
  const { address } = link.record.settings;
  if (address) {
    const messages = items.map(({ message }) => message);
    await recordTransmitted(broker, link, messages);
    await toRemote(broker, link, address, items);
    return commitBatch(broker, point, items, async (unit, left) => noteCrossing(unit, link, left));
  }
  const bus = await findBus(broker, remoteBusOf(link));
  if (!bus) throw new RetryLater(`This deployment has no bus named ${quoted(remoteBusOf(link))}.`);
  await inCommits(items, (some, isStuck) =>
    commitBatch(broker, point, some, (unit, left, firstId) => {
      noteCrossing(unit, link, left);
      const crossings = left.map((item) => asCrossing(link, item, broker.clock.now()));
      return stageCrossings(unit, { bus, from: knownAsOf(link), firstId, isStuck }, crossings);
    }),
  );
}
