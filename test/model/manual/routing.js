import { mayReadTopic, requireRole } from './access.js';
import { deadLetter } from './exceptions.js';
import { admit, excess, store } from './storing.js';
import {
  covers,
  firstSetting,
  HOP_LIMIT,
  isClosed,
  isFar,
  Refusal,
  refuse,
  resolve,
  selects,
  settingsOf,
  subscriptionsOf,
  Unspecified,
} from './world.js';

// docs/routing.md, aliases.md and links.md, and the bridges of docs/topics.md.

export const wants = ({ settings }, message) =>
  covers(settings.topic, message.topic) && selects(settings.selector, message);

/** Runs `work`, and returns the code of its refusal if there is one. */
export function refusalOf(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof Refusal) return error.code;
    throw error;
  }
}

/** A dead letter also belongs to the end of its path, if that refused it for another reason than a role. */
function refuserOf(world, from, name, { path }, code) {
  if (!['SendNotAllowed', 'DestinationFull', 'HopLimitReached'].includes(code)) return undefined;
  let found;
  refusalOf(() => (found = resolve(world, name, !isFar(from.name))));
  const goesOn = path?.length || firstSetting(found?.chain ?? [], 'defaultForwardRoutingPath');
  return goesOn ? undefined : found?.place.uuid;
}

/** Takes messages on to `name`. What is refused there goes to the exception handling of `from`. */
export function hop(world, from, name, messages, terms = {}) {
  const onward = messages.map((one) => ({ ...one, hops: one.hops + (terms.isDelivery ? 0 : 1) }));
  const enter = (count) =>
    refusalOf(() =>
      arrive(world, name, onward.slice(0, count), { isNear: !isFar(from.name), ...terms }),
    );
  const code = onward[0].hops > HOP_LIMIT ? 'HopLimitReached' : enter(onward.length);
  if (!code) return;
  if (world.disusedAt === world.now)
    throw new Unspecified('a message that comes due as its queue goes');
  if (code.endsWith('Forbidden') && terms.isRequest) refuse(code);

  // A full destination takes as many as fit.
  let taken = code === 'DestinationFull' ? messages.length - 1 : 0;
  while (taken > 0 && enter(taken)) taken--;
  const reason = terms.isByPath && code === 'DestinationNotFound' ? 'InvalidRoutingPath' : code;
  const refuser = refuserOf(world, from, name, messages[0], code);
  for (const one of messages.slice(taken)) {
    const topic = terms.isBridge ? one.ownTopic : one.topic;
    const to = { name, topic: one.topic, refuser };
    deadLetter(world, from, { ...one, topic }, reason, { to, among: messages.length - taken });
  }
}

/** The caller needs its role on each hop, even one that is missing, or behind a mediation or a link. */
function requireRoleAhead(world, name, caller) {
  let chain = [{ name, settings: {} }];
  refusalOf(() => ({ chain } = resolve(world, name, true)));
  requireRole(world, caller, 'sender', chain);
}

/** Messages, all with one path, come to a name. Nothing has changed if that refuses them. */
export function arrive(world, name, messages, terms) {
  const { chain, place, remote } = resolve(world, name, terms.isNear);
  if (!terms.isChecked) requireRole(world, messages[0].authority, 'sender', chain, messages);

  if (terms.isDelivery && place.type === 'topicSpace') refuse('DestinationNotFound');
  const [{ path: own }] = messages;
  const path = own?.length ? own : firstSetting(chain, 'defaultForwardRoutingPath');
  if (place.type === 'topicSpace' && path?.length) refuse('InvalidRoutingPath');
  if (isClosed(chain)) refuse('SendNotAllowed');
  if (terms.isFirst)
    for (const next of own ?? []) requireRoleAhead(world, next, messages[0].authority);
  const arrived = messages.map((one) => ({
    ...one,
    path,
    engine: undefined,
    arrival: { at: world.now, serial: ++world.serial },
    priority: one.priority ?? firstSetting(chain, 'defaultPriority') ?? 0,
  }));
  for (const one of arrived) for (const { type } of chain.slice(0, -1)) world.note(one, type);
  if (remote) {
    const waiting = arrived.map((one) => ({ ...one, remote, laterDueAt: one.dueAt, dueAt: 0 }));
    return store(world, place, admit(world, place, waiting));
  }

  const { mediation, maintainStrictMessageOrder } = place.settings;
  if (terms.isFirst && maintainStrictMessageOrder && messages.some(({ dueAt }) => dueAt))
    refuse('InvalidRequest');
  if (
    terms.isFirst &&
    place.type === 'queue' &&
    !path &&
    !mediation &&
    messages.some(({ topic }) => topic)
  )
    refuse('InvalidRequest');
  if (!mediation && !place.keepsMediationPoint) return passOn(world, place, arrived, terms);
  if (terms.isFirst) askSubscriptions(world, place, arrived);
  store(
    world,
    place,
    admit(world, place, arrived, terms.mayEvict, 'unmediated'),
    world.now,
    'unmediated',
  );
}

/** After any mediation: along the path, or else into the place. */
export function passOn(world, place, messages, { isRequest, mayEvict }) {
  const [next, ...path] = messages[0].path ?? [];
  if (next) {
    for (const one of messages) world.note(one, 'path');
    const onward = messages.map((one) => ({ ...one, path, isBridged: false }));
    return hop(world, place, next, onward, { isRequest, isByPath: true });
  }
  if (place.type === 'topicSpace') return publish(world, place, messages);
  const admitted = admit(world, place, messages, mayEvict);
  store(world, place, admitted, messages[0].arrival.at);
  bridge(world, place, messages);
}

function askSubscriptions(world, space, messages) {
  for (const subscription of subscriptionsOf(world, space)) {
    const gets = (one) =>
      wants(subscription, one) && mayReadTopic(world, subscription.owner, space, one.topic);
    const count = messages.filter(gets).length;
    const isRejecting = settingsOf(world, subscription).overflowPolicy === 'rejectIncoming';
    if (!isRejecting || count === 0) continue;
    const isOver = (held) => excess(world, subscription, held, count) > 0;
    // What is still in the outbox does not count, unless it came in the same batch.
    const mates = space.messages.filter((one) => one.stored.at === world.now && gets(one));
    if (
      isOver(subscription.messages) ||
      (isOver([...subscription.messages, ...mates]) && world.either())
    )
      refuse('DestinationFull');
  }
}

function publish(world, space, messages) {
  askSubscriptions(world, space, messages);
  const isOrdered = isFar(space.name) || space.settings.maintainStrictMessageOrder;
  const running = Object.keys(world.engines).find((one) => world.engines[one] === 'running');
  const engine = (!isOrdered && running) || 'main';

  store(
    world,
    space,
    messages.map((one) => ({ ...one, engine })),
  );
}

/** Returns whether any bridge wanted a copy. */
export function bridge(world, source, messages) {
  let isWanted = false;
  for (const settings of world.shuffled(Object.values(world.bridges))) {
    if (settings.source !== source.name) continue;
    const copies = messages
      .filter((one) => !one.isBridged && wants({ settings }, one))
      .map((one) => ({
        ...one,
        ownTopic: one.topic,
        topic: settings.targetTopic ?? one.topic,
        isBridged: true,
        retain: false,
        authority: undefined,
      }));
    for (const one of copies) world.note(one, 'bridge');
    if (copies.length > 0) hop(world, source, settings.target, copies, { isBridge: true });
    isWanted ||= copies.length > 0;
  }
  return isWanted;
}
