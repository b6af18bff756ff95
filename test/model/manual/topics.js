import { mayRead, mayReadTopic } from './access.js';
import { bridge, hop, refusalOf, wants } from './routing.js';
import { admit, store } from './storing.js';
import {
  discard,
  isExpired,
  remove,
  settingsOf,
  spaceOf,
  subscriptionsOf,
  Unspecified,
} from './world.js';

// docs/topics.md.

function copyTo(world, subscription, copy, arrivedAt, isReplay) {
  const { owner, settings } = subscription;
  const may = settings.deliverTo ? mayRead : mayReadTopic;
  if (!may(world, owner, spaceOf(world, subscription), copy.topic))
    return discard(world, subscription, copy, 'forbidden');
  if (settings.deliverTo) {
    world.note(copy, 'deliverTo');
    const { expirationMs } = settingsOf(world, subscription);
    const expiresAt = expirationMs ? arrivedAt + expirationMs : copy.expiresAt;
    const handed = {
      ...copy,
      expiresAt,
      order: undefined,
      isBridged: true,
      authority: owner,
      isMoved: true,
    };
    return hop(world, subscription, settings.deliverTo, [handed], { isDelivery: true });
  }
  // rejectIncoming was checked at the publish, and may overshoot.
  if (!isReplay && settingsOf(world, subscription).overflowPolicy === 'rejectIncoming')
    return store(world, subscription, [copy], arrivedAt);
  if (refusalOf(() => store(world, subscription, admit(world, subscription, [copy]), arrivedAt)))
    discard(world, subscription, copy, 'overflow');
}

/** A delayed publication counts as new when it comes due. */
function isNewer(...both) {
  const [one, other] = both.map(({ dueAt, arrival }) => dueAt ?? arrival.at);
  return one === other ? both[0].arrival.serial > both[1].arrival.serial : one > other;
}

export function fanOut(world, space, publication) {
  remove(space, publication);
  const { arrival, topic = '', retain } = publication;
  space.retained ??= {};
  if (retain && publication.isMoved) world.noteRivalry();
  const isNewest = !space.retained[topic] || isNewer(publication, space.retained[topic]);
  // A subscription that is too late for a publication gets it as the retained one.
  const subscribed = subscriptionsOf(world, space).filter(
    (one) => (one.uuid < arrival.serial || (retain && isNewest)) && wants(one, publication),
  );
  // Copies are in the order of the send, within each priority.
  const { batch, index } = publication.stored;
  const order = publication.dueAt
    ? undefined
    : { batch: `${batch} ${publication.priority}`, index };
  let isBridged;
  for (const one of world.shuffled([...subscribed, space])) {
    if (one === space) isBridged = bridge(world, space, [publication]);
    else copyTo(world, one, { ...publication, order }, arrival.at);
  }
  const channel = world.channels[space.settings.channel];
  channel?.push({ ...publication, space: space.name, uuid: space.uuid });
  if (channel) world.note(publication, 'channel');
  if (retain && isNewest) space.retained[topic] = publication;
  if (subscribed.length === 0 && !isBridged && !channel && !retain)
    discard(world, space, publication, 'noSubscribers');
}

export function replayRetained(world, subscription) {
  const retained = Object.values(spaceOf(world, subscription).retained ?? {});
  for (const one of world.shuffled(retained)) {
    if (!wants(subscription, one) || isExpired(world, one) || one.isLost) continue;
    if (subscription.settings.push && world.target.accepted.includes(one.body))
      throw new Unspecified('the id of a retained publication that is pushed again');
    world.note(one, 'retained');
    copyTo(world, subscription, one, world.now, true);
  }
}
