import { busView } from '../../../shared/api/schemas/buses.ts';
import { DEFAULT_BUS } from '../../../shared/api/values/names.ts';
import { quoted } from '../../../shared/errors.ts';
import { integer } from '../../../shared/validation/fields.ts';
import { nameMap } from '../../common/session.ts';
import { Raised } from '../script/values.ts';
import type { Call, Command, Outcome } from './call.ts';
import { flagOf, valid, validName, wholeOf } from './call.ts';
import type { Cell } from './cell.ts';
import { busIds, idOf } from './ids.ts';
import { clusterEngine, enginesOfCluster, firstEngine, MEMBER } from './members.ts';

const EVERY_NAME = '>';

function editBus(call: Call, cell: Cell, name: string): string {
  const bus = cell.bus(name);
  const policy = () => {
    bus.policies ??= nameMap();
    bus.policies[EVERY_NAME] ??= {};
    return bus.policies[EVERY_NAME];
  };
  function security(text: string): Outcome {
    if (flagOf(text)) {
      delete bus.policies?.[EVERY_NAME]?.secure;
      return [
        'approximated',
        'Nothing is granted by default, where WebSphere may give its default roles to all authenticated users.',
      ];
    }
    policy().secure = false;
    return [
      'risk',
      'The policy ">" has secure: false, so any caller on the bus may send, receive and browse.',
    ];
  }
  call.with('description', (text) => {
    bus.description = valid(busView.shape.description, text);
    return undefined;
  });
  call.with('busSecurity', security);
  call.with('secure', security);
  call.with('highMessageThreshold', (text) => {
    const maxMessages = valid(integer(1), Math.min(wholeOf(text), Number.MAX_SAFE_INTEGER));
    Object.assign(policy(), { maxMessages, overflowPolicy: 'rejectIncoming' });
    return [
      'approximated',
      'It is maxMessages in the policy ">". A full queue takes messages again as soon as it has room, and a topic space counts each subscription apart.',
    ];
  });
  return idOf(cell, name);
}

const busTerms = {
  parameters: ['bus', 'description', 'busSecurity', 'secure', 'highMessageThreshold'],
  others: [
    [/^discardOnDelete$/i, 'notApplicable', 'Each deletion says what becomes of the messages.'],
    [
      /^(scriptCompatibility|configurationReloadEnabled|protocol|permittedChains|bootstrapPolicy|securityGroupCacheTimeout|useServerIdForMediations|auditAllowed|\w+AuthAlias)$/i,
      'notApplicable',
      "It concerns WebSphere's servers.",
    ],
  ],
} satisfies Partial<Command>;

const memberTerms = {
  parameters: ['bus', ...MEMBER],
  others: [[/./, 'notApplicable', 'An engine has no store or process to configure.']],
} satisfies Partial<Command>;

function addMember(call: Call, cell: Cell, isFurther: boolean): undefined {
  const bus = cell.requireBus(call);
  let engine = firstEngine(call, bus);
  if (engine === undefined)
    return void call.say('approximated', undefined, 'It is the engine main.');
  const cluster = call.get('cluster');
  const peers = isFurther && cluster ? enginesOfCluster(cell, bus, cluster) : [];
  if (cluster) engine = clusterEngine(cluster, peers.length, bus);
  cell.addEngine(bus, engine);
  // A cluster's destinations have a point on each of its engines, later ones included.
  for (const destination of peers.length > 0 ? Object.values(cell.bus(bus).destinations ?? {}) : [])
    for (const list of [destination.engines, destination.mediationEngines])
      if (list?.includes(peers[0] ?? '') && !list.includes(engine)) list.push(engine);
  call.say('kept', undefined, `It is the engine ${quoted(engine)}.`);
}

export const busCommands: Record<string, Command> = {
  createSIBus: {
    summary: 'Creates a bus.',
    ...busTerms,
    carryOut(call, cell) {
      const name = validName(call.need('bus'));
      const before = cell.findBus(name);
      if (before && !cell.assumed.delete(before) && name !== DEFAULT_BUS)
        throw new Raised(`The bus ${quoted(name)} exists already.`);
      if ((call.peek('busSecurity') ?? call.peek('secure')) === undefined)
        call.say(
          'approximated',
          undefined,
          'The bus is secure: callers need roles, and none is granted by default.',
        );
      return editBus(call, cell, name);
    },
  },
  modifySIBus: {
    summary: 'Changes a bus.',
    ...busTerms,
    carryOut: (call, cell) => editBus(call, cell, cell.requireBus(call)),
  },
  deleteSIBus: {
    summary: 'Deletes a bus, and all that is on it.',
    parameters: ['bus'],
    carryOut(call, cell) {
      const name = call.need('bus');
      const { buses = nameMap() } = cell.session.definitions;
      if (name === DEFAULT_BUS) throw new Raised('The bus "default" cannot be deleted.');
      if (!buses[name]) return absent(call, cell, `bus ${quoted(name)}`);
      const [user] =
        Object.entries(buses).find(([, { links = {} }]) =>
          Object.entries(links).some(
            ([link, to]) => !to.address && (to.remoteBus ?? link) === name,
          ),
        ) ?? [];
      if (user) throw new Raised(`The bus ${quoted(user)} has a link to it.`);
      delete buses[name];
      return undefined;
    },
  },
  listSIBuses: {
    summary: 'Lists the buses.',
    parameters: [],
    carryOut: (_, cell) => busIds(cell),
  },
  addSIBusMember: {
    summary: 'Adds the engine of a server or a cluster.',
    ...memberTerms,
    carryOut: (call, cell) => addMember(call, cell, false),
  },
  createSIBEngine: {
    summary: 'Adds a further engine to a cluster.',
    ...memberTerms,
    carryOut: (call, cell) => addMember(call, cell, true),
  },
  createSIBForeignBus: {
    summary: 'Adds a link to another bus.',
    parameters: ['bus', 'name', 'description', 'sendAllowed'],
    others: [
      [
        /^(routingType|type|nextHopBus|\w+Userid)$/i,
        'notApplicable',
        'A link leads straight to a Busway bus.',
      ],
    ],
    carryOut(call, cell) {
      const [bus, name] = [cell.requireBus(call), call.need('name')];
      cell.addLink(call, bus, name);
      const link = cell.bus(bus).links?.[name] ?? {};
      call.with(
        'description',
        (text) => void Object.assign(link, { description: valid(busView.shape.description, text) }),
      );
      call.with('sendAllowed', (text) => void Object.assign(link, { sendAllowed: flagOf(text) }));
      call.say(
        'approximated',
        undefined,
        'It is a link within this deployment. For a remote bus, give it an address and an apiKey.',
      );
      return undefined;
    },
  },
};

/** For deleting what is not there, with which many scripts start. */
export function absent(call: Call, cell: Cell, what: string): undefined {
  if (cell.session.isLive || cell.isGuarded) throw new Raised(`There is no ${what}.`);
  call.say('notApplicable', undefined, `No command before this creates the ${what}.`);
}
