import type { Grant } from '../../../shared/api/schemas/access.ts';
import { grantBody } from '../../../shared/api/schemas/access.ts';
import { ALL_AUTHENTICATED, isReservedUser } from '../../../shared/api/values/callers.ts';
import { isSystemName, linkQueueName } from '../../../shared/api/values/names.ts';
import { topicLevels } from '../../../shared/api/values/topic-syntax.ts';
import { quoted } from '../../../shared/errors.ts';
import { limits } from '../../../shared/limits.ts';
import { isPattern } from '../../common/names.ts';
import { nameMap } from '../../common/session.ts';
import { Refusal } from '../script/values.ts';
import type { Call, Command } from './call.ts';
import { flagOf, valid, validName } from './call.ts';
import type { Cell } from './cell.ts';
import { keyOf, typeOf } from './cell.ts';
import { typeNamed } from './destinations.ts';

interface Resource {
  parameters: string[];
  roles: Grant['role'][];
  of(call: Call, cell: Cell, bus: string): Pick<Grant, 'destination' | 'topic'>;
}

export function topicSpaceNamed(call: Call, cell: Cell, bus: string, name: string) {
  const own = cell.require(call, bus, name, 'topicSpace');
  if (typeOf(own.destination) !== 'topicSpace')
    throw new Refusal(`${quoted(name)} is not a topic space.`);
  return own;
}

function onTopic(call: Call, cell: Cell, bus: string, topic: string) {
  const { name, destination } = topicSpaceNamed(call, cell, bus, call.need('topicSpace'));
  if (topic) topicLevels(destination.topicSyntax ?? 'sib', valid(grantBody.shape.topic, topic));
  return { destination: name, topic };
}

const ON_DESTINATIONS: Grant['role'][] = ['sender', 'receiver', 'browser', 'creator'];

const resources: Record<string, Resource> = {
  BusConnector: { parameters: [], roles: ['connector'], of: () => ({}) },
  Default: { parameters: ['role'], roles: ON_DESTINATIONS, of: () => ({}) },
  Destination: {
    parameters: ['role', 'type', 'destination', 'foreignBus'],
    roles: ON_DESTINATIONS,
    of(call, cell, bus) {
      typeNamed(call.get('type') ?? 'queue');
      const destination = call.need('destination');
      if (isPattern(destination))
        throw new Refusal(`${quoted(destination)} would be a pattern, and grant more than it did.`);
      // Grants go by name alone, so this one must not give access to another of the same name.
      const [home, namesake] = [call.get('foreignBus') ?? bus, cell.find(bus, destination)];
      if (home !== bus && namesake && namesake.targetBus !== home)
        throw new Refusal(`${quoted(destination)} here is not the one on ${quoted(home)}.`);
      return { destination };
    },
  },
  ForeignBus: {
    parameters: ['role', 'foreignBus'],
    roles: ['sender'],
    of: (call) => ({ destination: linkQueueName(call.need('foreignBus')) }),
  },
  TopicSpaceRoot: {
    parameters: ['role', 'topicSpace'],
    roles: ['sender', 'receiver'],
    of: (call, cell, bus) => onTopic(call, cell, bus, ''),
  },
  Topic: {
    parameters: ['role', 'topicSpace', 'topic'],
    roles: ['sender', 'receiver'],
    of: (call, cell, bus) => onTopic(call, cell, bus, call.need('topic')),
  },
};

function granteeOf(call: Call, kind: string): Pick<Grant, 'user' | 'group'> {
  const name = validName(call.need(kind));
  if (kind === 'user' ? isReservedUser(name) : isSystemName(name))
    throw new Refusal(`${quoted(name)} is the broker's own, and takes no grants from a script.`);
  if (kind === 'user') return { user: name };
  return { group: /^(everyone|allauthenticated)$/i.test(name) ? ALL_AUTHENTICATED : name };
}

function grant(call: Call, cell: Cell, bus: string, granted: Grant): void {
  const { user, group } = granted;
  const { definitions } = cell.session;
  if (user !== undefined && !definitions.users?.[user]) {
    cell.missing(call, `user ${quoted(user)}`);
    definitions.users ??= nameMap();
    definitions.users[user] = {};
  }
  if (group === ALL_AUTHENTICATED)
    call.say('risk', 'group', 'Every caller with credentials has this role.');
  if (/^everyone$/i.test(call.peek('group') ?? ''))
    call.say('approximated', 'group', 'Callers without credentials do not have it.');
  cell.grants(bus).set(keyOf(granted), granted);
}

const roleCommand = (
  { parameters, roles, of }: Resource,
  kind: string,
  isAdded: boolean,
): Command => ({
  summary: isAdded ? `Grants a role to a ${kind}.` : `Takes a role from a ${kind}.`,
  parameters: ['bus', kind, ...parameters],
  others: [[/^uniqueName$/i, 'notApplicable', 'Users and groups have only their one name.']],
  carryOut(call, cell) {
    const wanted = parameters.includes('role') ? call.need('role').toLowerCase() : 'connector';
    if (wanted === 'identityadopter') return void call.dismiss('Nobody can send as another user.');
    if (/^server$/i.test(call.peek('group') ?? ''))
      return void call.dismiss('Engines need no roles.');
    const role = roles.find((one) => one === wanted);
    if (!role) throw new Refusal(`-role: Expected one of ${roles.join(', ')}.`);
    const [grantee, bus] = [granteeOf(call, kind), cell.requireBus(call)];
    const given = valid(grantBody, { ...grantee, role, ...of(call, cell, bus) });
    if (isAdded) grant(call, cell, bus, given);
    else if (!cell.grants(bus).delete(keyOf(given)))
      call.say('notApplicable', undefined, 'There is no such grant.');
    return undefined;
  },
});

const topicInheritance = (role: 'sender' | 'receiver'): Command => ({
  summary: `Says whether a topic inherits the ${role} role.`,
  parameters: ['bus', 'topicSpace', 'topic', 'inherit'],
  carryOut(call, cell) {
    const [inherits, bus] = [flagOf(call.need('inherit')), cell.requireBus(call)];
    const { destination, topic } = onTopic(call, cell, bus, call.get('topic') ?? '');
    const space = cell.find(bus, destination) ?? {};
    const cuts = (space.topicRoleCuts ?? []).filter(
      (cut) => cut.topic !== topic || cut.role !== role,
    );
    if (!inherits && cuts.push({ topic, role }) > limits.busParts)
      throw new Refusal(`A topic space has at most ${limits.busParts} such cuts.`);
    space.topicRoleCuts = cuts;
    return undefined;
  },
});

export const roleCommands: Record<string, Command> = {
  ...Object.fromEntries(
    Object.entries(resources).flatMap(([name, resource]) =>
      ['User', 'Group'].flatMap((kind) => [
        [`add${kind}To${name}Role`, roleCommand(resource, kind.toLowerCase(), true)],
        [`remove${kind}From${name}Role`, roleCommand(resource, kind.toLowerCase(), false)],
      ]),
    ),
  ),
  setInheritDefaultsForDestination: {
    summary: "Says whether a destination inherits the bus's default roles.",
    parameters: ['bus', 'type', 'destination', 'foreignBus', 'inherit'],
    carryOut(call, cell) {
      const [inherits, bus] = [flagOf(call.need('inherit')), cell.requireBus(call)];
      const type = typeNamed(call.get('type') ?? 'queue') === 'topicSpace' ? 'topicSpace' : 'queue';
      cell.require(call, bus, call.need('destination'), type).destination.inheritDefaultRoles =
        inherits;
      return undefined;
    },
  },
  setInheritSenderForTopic: topicInheritance('sender'),
  setInheritReceiverForTopic: topicInheritance('receiver'),
};
