import { isFar, isSystem, refuse, spaceOf } from './world.js';

// docs/access.md. A caller is `{name, uuid}`, or nothing for the administrator and the broker itself.

export const callerOf = (world, name) =>
  name && { name, uuid: world.users[name] ?? refuse('Unauthenticated') };

/** A subscription's owner that is deleted has `kept` the grants of that moment. */
export const grantsOf = (world, { name, uuid, kept = [] }) =>
  world.users[name] === uuid ? world.grants.filter(({ user }) => user === name) : kept;

const isDefault = ({ on = '' }, place) => on === (isFar(place.name) ? 'far:' : '');

const inherits = (place) => !isSystem(place) && place.settings.inheritDefaultRoles !== false;

function has(world, caller, role, place) {
  if (!caller) return true;
  const grants = grantsOf(world, caller).filter(({ topic }) => topic === undefined);
  const on = (name, wanted) => grants.some((one) => one.on === name && one.role === wanted);
  if (on(place.name.split('/')[0], 'admin') || on(place.name, role)) return true;
  if (place.type === 'subscription')
    return (
      place.owner?.uuid === caller.uuid && has(world, caller, 'receiver', spaceOf(world, place))
    );
  if (place.settings.temporary && role !== 'sender') return false;
  return inherits(place) && grants.some((one) => one.role === role && isDefault(one, place));
}

export function hasOnTopic(world, caller, role, space, topic = '') {
  if (!caller || space.settings.topicAccessCheckRequired === false) return true;
  if (has(world, caller, 'admin', space)) return true;
  const isAbove = (above) => above === '' || `${topic}/`.startsWith(`${above}/`);
  return grantsOf(world, caller).some(
    (one) =>
      one.role === role &&
      (one.topic === undefined
        ? inherits(space) && isDefault(one, space)
        : one.on === space.name && isAbove(one.topic)),
  );
}

export const hasAnywhere = (world, caller, role) =>
  !caller ||
  grantsOf(world, caller).some((one) => [role, 'admin'].includes(one.role) && !isFar(one.on ?? ''));

export const mayReadTopic = (world, caller, space, topic) =>
  hasOnTopic(world, caller, 'receiver', space, topic);

export const mayRead = (world, caller, space, topic) =>
  has(world, caller, 'receiver', space) && mayReadTopic(world, caller, space, topic);

/** Along a chain of aliases, the roles count of the first that does not delegate, but `admin` is the target's. */
export function requireRole(world, caller, role, chain, messages = []) {
  const judge = chain
    .slice(role === 'admin' ? -1 : 0)
    .find(
      ({ type, settings }) =>
        type !== 'alias' || settings.delegateAuthorizationCheckToTarget === false,
    );
  if (!has(world, caller, role, judge)) refuse('Forbidden');
  const space = chain.at(-1);
  if (space.type !== 'topicSpace') return;
  if (!messages.every(({ topic }) => hasOnTopic(world, caller, role, space, topic)))
    refuse('TopicForbidden');
}
