import { discard, isDelayed, isExpired, refuse, settingsOf, Unspecified } from './world.js';

// docs/queues.md: limits, and the order in which a place holds its messages.

/** Whether the manual fixes that `one` was stored before `other`. What arrives in one step by different ways has no order. */
export const isOlder = ({ stored: one }, { stored: other }) =>
  one.at < other.at || (one.batch === other.batch && one.index < other.index);

export function excess(world, place, held, count) {
  // A topic space has its limits for its subscriptions.
  const { maxMessages } = place.type === 'topicSpace' ? {} : settingsOf(world, place);
  if (!maxMessages || held.length + count <= maxMessages) return 0;
  world.noteRivalry();
  return held.length + count - maxMessages;
}

/** Among delayed messages and order groups, and after a failure, "oldest" is approximate. */
function oldest(world, messages) {
  const isSure = (one) => !one.dueAt && !one.isMoved && !one.groupId;
  return world.pick(
    messages.filter(
      (one) =>
        !isSure(one) ||
        !messages.some(
          (other) =>
            isSure(other) &&
            isOlder(other, one) &&
            (other.priority === one.priority || other.stored.at < one.stored.at),
        ),
    ),
  );
}

/** Makes room or refuses, and returns those of the messages that are to be stored. */
export function admit(world, place, messages, mayEvict = true, point = 'messages') {
  let over = excess(world, place, place[point], messages.length);
  if (over === 0) return messages;
  if (!mayEvict || settingsOf(world, place).overflowPolicy !== 'discardOld')
    refuse('DestinationFull');
  const admitted = [...messages];
  for (; over > 0; over--) {
    const idle = place[point].filter(({ lease }) => !lease);
    // What one request stores twice on a queue is all of one age.
    const isTied = idle.every(({ stored }) => stored.at === world.now) && world.maybe();
    const victim = idle.length > 0 && !isTied ? oldest(world, idle) : admitted.shift();
    if (victim) discard(world, place, victim, 'overflow');
  }
  return admitted;
}

export function store(world, place, messages, arrivedAt = world.now, point = 'messages') {
  // A topic space has these settings for its subscriptions.
  const { expirationMs, maintainStrictMessageOrder: isStrict } =
    place.type === 'topicSpace' ? {} : settingsOf(world, place);
  const batch = ++world.serial;
  if (place[point].length > 40) throw new Unspecified('a loop that multiplies its messages');
  for (const [index, message] of messages.entries()) {
    place[point].push({
      ...message,
      failures: 0,
      order: undefined,
      isMoved: message.isMoved || Boolean(message.dueAt),
      lease: undefined,
      dueAt:
        (!isStrict || point !== 'messages') && isDelayed(world, message)
          ? message.dueAt
          : undefined,
      expiresAt: expirationMs && !message.exception ? arrivedAt + expirationMs : message.expiresAt,
      stored: {
        at: world.now,
        ...(message.order ?? { batch, index }),
        era: place.era,
        isStrict,
        ownExpiry: message.expiresAt,
      },
    });
    if (isExpired(world, place[point].at(-1))) world.awaitsSweep = true;
    world.note(message, isStrict ? 'strict' : place.type);
  }
}
