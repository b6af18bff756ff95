import type { Diagnosis, Finding } from '../../api/schemas/diagnosis.ts';
import { found } from '../../api/schemas/diagnosis.ts';
import type { BrowsedMessage, Stats } from '../../api/schemas/inspection.ts';
import { type Caller, userOf } from '../../api/values/callers.ts';
import { answersTo } from '../../api/values/cursors.ts';
import type { Broker } from '../../broker.ts';
import type { Address, Destination } from '../../catalog/destination.ts';
import { grouped } from '../../collections.ts';
import { quoted } from '../../errors.ts';
import { SECOND_MS } from '../../limits.ts';
import { readActiveConsumer } from '../../messaging/consume/active-consumer.ts';
import { isoTime } from '../../ports/clock.ts';
import { commandFor } from './commands.ts';
import { browseDeadLetters } from './dead-letters.ts';

// What the messages themselves, and their consumers, show.

/** Anything younger may simply be on its way. */
export const PATIENCE_MS = 10 * SECOND_MS;

const SEARCH_MS = 5 * SECOND_MS;

const MAKE_ROOM = 'Get its consumers going, purge it, or raise the limit.';

export const seconds = (ms: number) => `${Math.round(ms / SECOND_MS)} s`;

/** The limit that a queue has reached, if any. Limits are for each point, and a send takes any point with room. */
function limitReached(
  { settings, points }: Destination,
  { depth, bytes }: Pick<Stats, 'depth' | 'bytes'>,
) {
  const loads = {
    maxMessages: depth,
    maxBytes: bytes,
    flowControlBytes: bytes,
  };
  const count =
    points.filter(({ until, closed, engine }) => until === undefined && !closed && !engine.stopped)
      .length || 1;
  const names = Object.keys(loads) as (keyof typeof loads)[];
  return names.find((name) => settings[name] > 0 && loads[name] >= settings[name] * count);
}

export function* fullness(destination: Destination, stats: Stats): Generator<Finding> {
  const limit = limitReached(destination, stats);
  const withOneMore = { ...stats, bytes: stats.bytes + stats.bytes / (stats.depth || 1) };
  if (!limit && limitReached(destination, withOneMore) === 'maxBytes')
    yield found(
      'nearlyFull',
      `It is so near its maxBytes of ${destination.settings.maxBytes} that only small messages fit.`,
      MAKE_ROOM,
    );
  if (!limit) return;
  const { overflowPolicy } = destination.settings;
  const waits = limit === 'flowControlBytes';
  const drops =
    !waits &&
    (overflowPolicy === 'discardOld' || (destination.space && overflowPolicy === 'default'));
  const effect = waits ? 'producers wait' : drops ? 'messages are discarded' : 'sends are refused';
  yield found(
    drops ? 'discarding' : 'full',
    `It has reached its ${limit} of ${destination.settings[limit]}, so ${effect}.`,
    MAKE_ROOM,
  );
}

export function* failures(destination: Destination, front: BrowsedMessage[]): Generator<Finding> {
  const { settings, record } = destination;
  const failed = front.filter(({ deliveryCount, exception }) => deliveryCount > 1 && !exception);
  const message =
    !settings.exceptionDestination &&
    failed.find(({ deliveryCount }) => deliveryCount > settings.maxFailedDeliveries);
  if (!message && failed.length > 0)
    yield found(
      'failing',
      `${failed.length} of its first messages have failed, and are tried again.`,
      record.settings.push
        ? `Check the transport ${quoted(record.settings.push.transport)}.`
        : "Read its consumers' logs.",
    );
  if (!message) return;
  yield found(
    'blocked',
    `The message ${message.id} has failed ${message.deliveryCount - 1} times, and has no exception destination to go to. It holds up those behind it.`,
    `Put its consumer right, set an exceptionDestination, or remove it: ${commandFor(destination, 'purge', '--id', message.id)}`,
  );
}

export async function exclusiveConsumers(
  broker: Broker,
  destination: Destination,
  { inFlight }: Stats,
) {
  const [findings, consumers]: [Finding[], Diagnosis['consumers']] = [[], []];
  const { consumerTimeoutMs } = destination.settings;
  const activeConsumers = await Promise.all(
    destination.points.map((point) => readActiveConsumer(broker, point)),
  );
  for (const [consumer, same] of grouped(activeConsumers, (active) => active.consumer)) {
    if (!consumer) continue;
    const heardAt = Math.max(...same.map((active) => active.heardAt));
    const [silentMs, until] = [broker.clock.now() - heardAt, isoTime(heardAt + consumerTimeoutMs)];
    const [identity, id] = JSON.parse(consumer) as [string, string];
    const user = userOf(identity);
    if (silentMs >= consumerTimeoutMs) continue;
    consumers.push({ name: `${id} (${user})`, role: 'exclusive', inFlight, until });
    if (silentMs < Math.min(PATIENCE_MS, consumerTimeoutMs / 3)) continue;
    findings.push(
      found(
        'silentConsumer',
        `The exclusive consumer ${quoted(id)} of ${quoted(user)} has been silent for ${seconds(silentMs)}, and keeps others out.`,
        `Another can take over at ${until}. Its own user can end it now: ${commandFor(destination, 'detach', id)}`,
      ),
    );
  }
  return { findings, consumers };
}

/** Looks for one of its dead letters, for as long as a diagnosis can wait. */
export async function movedAway(
  broker: Broker,
  caller: Caller,
  destination: Destination,
  address: Address,
): Promise<Finding[]> {
  const deadline = broker.clock.now() + SEARCH_MS;
  for await (const { messages } of answersTo((cursor) =>
    browseDeadLetters(broker, caller, address, { limit: 1, cursor }),
  )) {
    const [first] = messages;
    if (first)
      return [
        found(
          'failing',
          `Some of its messages are on ${quoted(first.queue)}: ${first.exception?.detail}`,
          `Put the cause right, and then: ${commandFor(destination, 'redrive', '--exceptions')}`,
        ),
      ];
    if (broker.clock.now() > deadline) break;
  }
  return [];
}

export function* stateOfMessages(
  destination: Destination,
  { depth, inFlight, delayed, oldestAgeMs }: Stats,
  front: BrowsedMessage[],
  isExplained: boolean,
): Generator<Finding> {
  const exception = front.find((message) => message.exception)?.exception;
  const waiting = depth - inFlight - delayed;
  if (exception)
    yield found(
      'exceptions',
      `It holds messages that could not be delivered. The first is from ${quoted(exception.destination)}: ${exception.detail}`,
      `Put the cause right, and then: ${commandFor(destination, 'redrive')}`,
    );
  else if (!isExplained && waiting > 0 && inFlight === 0 && oldestAgeMs >= PATIENCE_MS)
    yield found(
      'noConsumer',
      `Nothing is in flight, while ${waiting} wait, the oldest for ${seconds(oldestAgeMs)}.`,
      'Start a consumer. If one is running, diagnose again with its selector.',
    );
  if (inFlight > 0 && oldestAgeMs >= PATIENCE_MS)
    yield found(
      'inFlight',
      `Consumers hold ${inFlight}, and have not acknowledged them.`,
      'Each comes back when its lease ends.',
    );
  if (delayed > 0)
    yield found(
      'delayed',
      `${delayed} wait out a delay, from their sender or after a failure.`,
      'Browse to see when each is due.',
    );
}
