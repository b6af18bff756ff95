import { topicLevels } from '../../api/values/topic-syntax.ts';
import type { Broker } from '../../broker.ts';
import { type Destination, resolveSubscription } from '../../catalog/destination.ts';
import { onTopic, syntaxOf } from '../../catalog/topic-rules.ts';
import { BrokerError, quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { referenceTo, scheduleOnce, wakeAfter } from '../../storage/due-work.ts';
import type { Message, StoredMessage } from '../../storage/message.ts';
import type { UnitOfWork } from '../../storage/unit-of-work.ts';
import { byChannel, checkRate } from '../enqueue/channel-log.ts';
import { type Enqueued, type EnqueueOptions, enqueue } from '../enqueue/enqueue.ts';
import {
  checkFlow,
  type DestinationFull,
  destinationFull,
  MEASURES,
  type RoomOptions,
  roomIn,
} from '../enqueue/reserve-room.ts';
import { countersPastExpired } from '../failures/past-expired.ts';
import { readableBy } from '../permissions/subscription-owners.ts';
import { candidatesFor, shareOf } from './shares.ts';
import { subscribersOf } from './subscribers.ts';

type Numbered = StoredMessage & { index: number };

/** Returns the refusal of a subscription that is full under `rejectIncoming`. */
async function askSubscriber(
  broker: Broker,
  subscription: Destination,
  share: Numbered[],
  flowControl: boolean,
): Promise<DestinationFull | undefined> {
  const termsOf = ({ content }: Message) => onTopic(subscription, content.topic);
  const hasASay = ({ settings }: Destination) =>
    (flowControl && settings.flowControlBytes > 0) || settings.overflowPolicy === 'rejectIncoming';
  await broker.giveWay?.();
  if (!share.map(termsOf).some(hasASay)) return undefined;
  const readable = new Set(await readableBy(broker, subscription, share));
  const counters = await countersPastExpired(broker, subscription.point, share);
  await broker.giveWay?.();
  const arriving = { messages: 0, bytes: 0 };
  for (const publication of share.filter((one) => readable.has(one))) {
    const terms = termsOf(publication);
    if (flowControl) checkFlow(terms, counters.bytes);
    arriving.messages++;
    arriving.bytes += publication.size;
    const rejects = terms.settings.overflowPolicy === 'rejectIncoming';
    const passed =
      rejects && MEASURES.find((measure) => arriving[measure] > roomIn(terms, counters)[measure]);
    if (passed)
      return destinationFull(
        terms.point,
        passed,
        counters[passed],
        arriving[passed],
        publication.index,
      );
  }
  return undefined;
}

/**
 * Fan-out never waits and never refuses, so those who would slow or refuse a publication have their say
 * here, however it comes. What is still in the outbox is not counted.
 */
export async function askSubscribers(
  broker: Broker,
  space: Destination,
  publications: Message[],
  { flowControl = false }: RoomOptions,
): Promise<void> {
  for (const channel of flowControl ? byChannel(space, publications).keys() : [])
    await checkRate(broker, channel);
  const subscribers = await subscribersOf(broker, space);
  if (!subscribers.haveLimits && !space.limitsSubscribers) return;
  const numbered = publications.map(
    (one, index): Numbered => ({ ...one, content: { id: '', ...one.content }, failures: 0, index }),
  );
  const shares: [Destination, Numbered[]][] = [];
  for (const candidate of await candidatesFor(broker, space, [subscribers], numbered)) {
    const subscription = resolveSubscription(space, candidate.record, broker.clock.now());
    if (subscription.limitedSince !== undefined)
      shares.push([subscription, await shareOf(broker, space, candidate, numbered)]);
  }
  const refusals = await Promise.all(
    shares.map(([subscription, share]) => askSubscriber(broker, subscription, share, flowControl)),
  );
  const [first] = refusals.flatMap((one) => one || []).sort((a, b) => a.fitting - b.fitting);
  if (first) throw first;
}

export function checkPublications(space: Destination, publications: Message[]): void {
  for (const topic of new Set(publications.map(({ content }) => content.topic)))
    topicLevels(syntaxOf(space), topic);
  if (publications.some(({ content }) => content.forwardRoutingPath?.length)) {
    throw new BrokerError(
      'InvalidRequest',
      `forwardRoutingPath: ${quoted(space.name)} is a topic space, so a path must end there.`,
    );
  }
}

/** Stages publications in their topic space's outbox, and has it drained once they are there. */
export async function enqueueInOutbox(
  unit: UnitOfWork,
  space: Destination,
  publications: Message[],
  options: EnqueueOptions & RoomOptions,
): Promise<Enqueued> {
  await askSubscribers(unit.broker, space, publications, options);
  const enqueued = await enqueue(unit, space, space.points, publications, options);
  const outbox = referenceTo(space);
  const job = { type: 'drain', outbox } as const;
  const dueTimes = new Set(
    publications.flatMap(({ dueAt }) => (dueAt ? Math.ceil(dueAt / SECOND_MS) * SECOND_MS : [])),
  );
  await Promise.all([...dueTimes].map((at) => scheduleOnce(unit.broker, job, at)));
  await wakeAfter(unit, { type: 'OutboxReady', outbox }, job);
  return enqueued;
}
