import { callerOf, hasAnywhere, hasOnTopic, mayRead, mayReadTopic, requireRole } from './access.js';
import { open } from './consuming.js';
import { arrive, passOn, refusalOf } from './routing.js';
import { admit, store } from './storing.js';
import {
  covers,
  discard,
  isClosed,
  isExpired,
  isFar,
  LINK,
  refuse,
  remove,
  resolve,
  selects,
  spaceOf,
} from './world.js';

// docs/messages.md: browsing, purging and redriving. docs/topics.md: channels.

/** Each of these lists messages with their places: those on a place, or its own dead letters. */
export const heldBy = (_, place) => place.messages.map((message) => [place, message]);

export const deadLettersOf = (world, { uuid, name }) =>
  Object.values(world.places)
    .filter((place) => isFar(place.name) === isFar(name) && place.name !== LINK)
    .flatMap((place) => heldBy(world, place))
    .filter(([, { exception }]) => exception?.owners.includes(uuid));

const bodiesOf = (messages) => ({ bodies: messages.map(({ body }) => body).sort() });

export const browse =
  (list) =>
  (world, name, { as }) => {
    const { place, caller } = open(world, name, 'browser', as);
    const isShown = ({ topic }) =>
      place.type !== 'topicSpace' || hasOnTopic(world, caller, 'receiver', place, topic);
    return bodiesOf(
      list(world, place)
        .map(([, message]) => message)
        .filter(isShown),
    );
  };

export function listen(world, name, { as }) {
  const caller = callerOf(world, as);
  if (!hasAnywhere(world, caller, 'receiver')) refuse('Forbidden');
  const isShown = ({ space, uuid, topic }) =>
    !caller ||
    (world.places[space]?.uuid === uuid && mayRead(world, caller, world.places[space], topic));
  return bodiesOf(
    (world.channels[name] ?? refuse('ChannelNotFound')).filter(
      (one) => isShown(one) && !isExpired(world, one) && !one.isLost,
    ),
  );
}

function inBulk(list, treat) {
  return (world, name, { selector, as }) => {
    const { place, caller } = open(world, name, 'admin', as);

    const chosen = list(world, place).filter(([, one]) => !one.lease && selects(selector, one));
    let count = 0;
    for (const [holder, message] of world.shuffled(chosen)) {
      const { messages } = holder;
      remove(holder, message);
      if (refusalOf(() => treat(world, holder, message, caller))) holder.messages = messages;
      else count++;
    }
    return { count };
  };
}

export const purge = (list) =>
  inBulk(list, (world, place, message) => discard(world, place, message, 'purged'));

/** Whether a later place of the same name gets its predecessor's dead letter. */
const maySucceed = (world, place, { topic }) =>
  place.type === 'subscription'
    ? covers(place.settings.topic, topic) &&
      mayReadTopic(world, place.owner, spaceOf(world, place), topic)
    : !place.settings.temporary;

/** A redrive resumes the delivery that was interrupted. */
export const redrive = (list) =>
  inBulk(list, (world, holder, letter, caller) => {
    const { origin, topic, path, dueAt, wasStored } = letter.exception ?? refuse('InvalidRequest');
    const message = {
      ...letter,
      topic,
      path,
      dueAt,
      exception: undefined,
      hops: 0,
      arrival: { at: world.now, serial: ++world.serial },
    };
    const isNear = !isFar(holder.name);
    const { chain, place, remote } = resolve(world, origin, isNear);
    // The caller's role on the origin is checked by the bus that has it.
    if (remote) Object.assign(message, { sender: caller, authority: caller });
    requireRole(world, caller, 'sender', chain, [message]);
    if (isClosed(chain)) refuse('SendNotAllowed');

    if (
      wasStored &&
      !letter.exception.owners.includes(place.uuid) &&
      !maySucceed(world, place, message)
    )
      refuse('InvalidRequest');
    if (!wasStored) arrive(world, origin, [message], { isNear, isChecked: true, mayEvict: false });
    else if (place.type === 'topicSpace') passOn(world, place, [message], {});
    else store(world, place, admit(world, place, [message], false));

    world.note(letter, 'redrive');
  });
