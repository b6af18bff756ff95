import { readableBy } from '../access/demands.ts';
import type { Broker } from '../broker.ts';
import { countedLedger } from '../capacity/count-backlog.ts';
import { checkFlow, destinationFull, MEASURES, roomIn } from '../capacity/reserve-room.ts';
import { byChannel, checkRate } from '../channels/log.ts';
import { type Queue, resolveSubscription } from '../destinations/queue.ts';
import { BrokerError, quoted } from '../errors.ts';
import { SECOND_MS } from '../limits.ts';
import { type Enqueued, enqueueOn, type Placing } from '../messages/enqueue.ts';
import type { Message, StoredMessage } from '../messages/message.ts';
import type { Change } from '../storage/change.ts';
import { referenceTo, scheduleOnce, wakeAfter } from '../storage/due-work.ts';
import { distribute, subscribersOf } from './subscribers.ts';
import { topicLevels } from './syntax.ts';
import { onTopic, syntaxOf } from './topic-rules.ts';

async function askSubscriber(
  broker: Broker,
  subscription: Queue,
  share: StoredMessage[],
): Promise<void> {
  const termsOf = ({ content }: Message) => onTopic(subscription, content.topic);
  const hasASay = ({ settings }: Queue) =>
    settings.flowControlBytes > 0 || settings.overflowPolicy === 'rejectIncoming';
  if (subscription.limitedSince === undefined || !share.map(termsOf).some(hasASay)) return;
  const ledger = await countedLedger(broker, subscription.point);
  const arriving = { messages: 0, bytes: 0 };
  for (const publication of await readableBy(broker, subscription, share)) {
    const terms = termsOf(publication);
    checkFlow(terms, ledger.bytes);
    arriving.messages++;
    arriving.bytes += publication.size;
    const rejects = terms.settings.overflowPolicy === 'rejectIncoming';
    const passed =
      rejects && MEASURES.find((measure) => arriving[measure] > roomIn(terms, ledger)[measure]);
    if (passed) throw destinationFull(terms.point, passed, ledger[passed], arriving[passed]);
  }
}

/**
 * Fan-out never waits and never refuses, so those who would slow or refuse a publisher have their say
 * here. What is still in the outbox is not counted.
 */
export async function askSubscribers(
  broker: Broker,
  space: Queue,
  publications: Message[],
): Promise<void> {
  for (const channel of byChannel(space, publications).keys()) await checkRate(broker, channel);
  const subscribers = await subscribersOf(broker, space);
  if (!subscribers.haveLimits && !space.limitsSubscribers) return;
  const asStored = publications.map(
    (one): StoredMessage => ({ ...one, content: { id: '', ...one.content }, failures: 0 }),
  );
  const shares = distribute(space, [subscribers], asStored);
  await Promise.all(
    shares.map(([record, share]) =>
      askSubscriber(broker, resolveSubscription(space, record, broker.clock.now()), share),
    ),
  );
}

export function checkPublications(space: Queue, publications: Message[]): void {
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
export async function enterOutbox(
  change: Change,
  space: Queue,
  publications: Message[],
  placing: Placing,
): Promise<Enqueued> {
  const enqueued = await enqueueOn(change, space, space.points, publications, placing);
  const outbox = referenceTo(space);
  const job = { type: 'drain', outbox } as const;
  const dueTimes = new Set(
    publications.flatMap(({ dueAt }) => (dueAt ? Math.ceil(dueAt / SECOND_MS) * SECOND_MS : [])),
  );
  await Promise.all([...dueTimes].map((at) => scheduleOnce(change.broker, job, at)));
  await wakeAfter(change, { type: 'OutboxReady', outbox }, job);
  return enqueued;
}
