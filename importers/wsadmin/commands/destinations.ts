import { DEFAULT_TOPIC_SPACE, isSystemName } from '../../../shared/api/values/names.ts';
import { quoted } from '../../../shared/errors.ts';
import { holdsUnknown, Raised, Refusal } from '../script/values.ts';
import { absent } from './buses.ts';
import type { Call, Command } from './call.ts';
import { validName } from './call.ts';
import type { Cell, DestinationType, Located } from './cell.ts';
import { typeOf } from './cell.ts';
import { idOf } from './ids.ts';
import { enginesOfMember, MEMBER } from './members.ts';
import { checkReference, finalTarget } from './references.ts';
import { applySettings, pointsIn, settingNames } from './settings.ts';
import { shown } from './show.ts';

const TYPES = new Map<string, DestinationType>([
  ['queue', 'queue'],
  ['port', 'queue'],
  ['webservice', 'queue'],
  ['topicspace', 'topicSpace'],
  ['alias', 'alias'],
  ['foreign', 'foreign'],
  ['foreigndestination', 'foreign'],
]);

export function typeNamed(text: string): DestinationType {
  const type = TYPES.get(text.toLowerCase());
  if (!type)
    throw new Refusal('-type: Expected Queue, TopicSpace, Alias, Foreign, Port or WebService.');
  return type;
}

function aliasTerms(call: Call, bus: string, type: DestinationType, targetParameter: string) {
  if (type === 'foreign') {
    const targetBus = validName(call.need('foreignBus'));
    if (targetBus === bus) throw new Refusal('-foreignBus: Expected another bus.');
    return { targetBus };
  }
  if (type !== 'alias') return undefined;
  const aliasBus = call.get('aliasBus') ?? bus;
  if (aliasBus !== bus)
    call.say('approximated', 'aliasBus', `The alias is a name on ${quoted(bus)} itself.`);
  const targetBus = validName(call.get('targetBus') ?? bus);
  return { target: validName(call.need(targetParameter)), ...(targetBus !== bus && { targetBus }) };
}

function create(
  call: Call,
  cell: Cell,
  bus: string,
  name: string,
  type: DestinationType,
  targetParameter = 'targetName',
) {
  const before = cell.find(bus, name);
  if (before && !cell.assumed.has(before))
    throw new Raised(`The destination ${quoted(name)} exists already.`);
  const terms = aliasTerms(call, bus, type, targetParameter);
  const engines = type === 'queue' ? enginesOfMember(call, cell, bus) : undefined;
  const isSame = before && typeOf(before) === type;
  const own = isSame ? { bus, name, destination: before } : cell.add(bus, name, type);
  cell.assumed.delete(own.destination);
  Object.assign(own.destination, terms, engines && { engines });
  if (terms) checkTarget(call, cell, own, type === 'alias' ? targetParameter : 'foreignBus');
  applySettings(call, cell, own);
  return idOf(cell, bus, name);
}

function checkTarget(call: Call, cell: Cell, own: Located, parameter: string): void {
  checkReference(call, cell, own, parameter, {
    check: () => void finalTarget(call, cell, own),
    undo: () => delete cell.bus(own.bus).destinations?.[own.name],
  });
}

function createAll(call: Call, cell: Cell, names: string[]): string {
  const type = typeNamed(call.need('type'));
  if (/^(port|webservice)$/i.test(call.need('type')))
    call.say('approximated', 'type', 'It is a plain queue.');
  const bus = cell.requireBus(call);
  return names.map((name) => create(call, cell, bus, name, type)).join('\n');
}

const looksLikeTopicSpace = (call: Call) =>
  ['topicAccessCheckRequired', 'topicSpace'].some((name) => call.peek(name) !== undefined);

/** The destination that a command changes. If the script never made it, its parameters hint at its type. */
function subject(call: Call, cell: Cell): Located {
  const [name, bus] = [call.need('name'), cell.requireBus(call)];
  const scope = call.peek('queuePoints') ?? call.peek('mediationPoints') ?? '';
  const isNew = !cell.find(bus, name) && !holdsUnknown(scope);
  const [, target] = (isNew && /^(.+)@/.exec(pointsIn(scope)[0] ?? '')) || [];
  if (!target)
    return cell.require(call, bus, name, looksLikeTopicSpace(call) ? 'topicSpace' : 'queue', true);
  validName(target);
  const own = cell.require(call, bus, name, 'alias', true);
  if (own.destination.type !== 'alias') return own;
  own.destination.target = target;
  checkTarget(call, cell, own, 'name');
  return own;
}

const creation = {
  parameters: [
    'bus',
    'name',
    'nameList',
    'type',
    ...MEMBER,
    'aliasBus',
    'targetBus',
    'targetName',
    'foreignBus',
    ...settingNames,
  ],
  others: [
    [/^(node|server|cluster)$/i, 'notApplicable', 'Only a queue belongs to a bus member.'],
    [
      /^(wmq\w+|useRFH2|mqRfh2Allowed|(non)?persistentReliability)$/i,
      'notApplicable',
      'Busway does not reach into an MQ queue manager.',
    ],
  ],
} satisfies Partial<Command>;

const naming = ['bus', 'name', 'aliasBus', 'foreignBus'];

export const destinationCommands: Record<string, Command> = {
  createSIBDestination: {
    summary: 'Creates a queue, a topic space, an alias or a foreign destination.',
    ...creation,
    carryOut: (call, cell) => createAll(call, cell, [call.need('name')]),
  },
  createSIBDestinations: {
    summary: 'Creates several destinations with the same settings.',
    ...creation,
    carryOut: (call, cell) => createAll(call, cell, pointsIn(call.need('nameList'))),
  },
  modifySIBDestination: {
    summary: 'Changes the settings of a destination.',
    parameters: [...naming, ...settingNames],
    carryOut(call, cell) {
      const own = subject(call, cell);
      applySettings(call, cell, own);
      return idOf(cell, own.bus, own.name);
    },
  },
  showSIBDestination: {
    summary: 'Shows the settings of a destination.',
    parameters: naming,
    carryOut: (call, cell) => shown(cell, subject(call, cell)),
  },
  listSIBDestinations: {
    summary: 'Lists the destinations of a bus.',
    parameters: ['bus', 'type'],
    carryOut(call, cell) {
      const [bus, type] = [cell.requireBus(call), call.get('type')];
      const wanted = type && typeNamed(type);
      return Object.entries(cell.bus(bus).destinations ?? {})
        .flatMap(([name, one]) => (!wanted || typeOf(one) === wanted ? idOf(cell, bus, name) : []))
        .join('\n');
    },
  },
  deleteSIBDestination: {
    summary: 'Deletes a destination.',
    parameters: naming,
    carryOut(call, cell) {
      const [name, bus] = [call.need('name'), call.get('bus') ?? cell.session.bus];
      if (!cell.find(bus, name)) return absent(call, cell, `destination ${quoted(name)}`);
      delete cell.bus(bus).destinations?.[name];
      return undefined;
    },
  },
};

function typeShown(call: Call, bus: string): DestinationType {
  const type = call.get('type');
  if (type) return typeNamed(type);
  if (call.peek('targetIdentifier') ?? call.peek('targetName')) return 'alias';
  if ((call.peek('foreignBus') ?? bus) !== bus) return 'foreign';
  return looksLikeTopicSpace(call) ? 'topicSpace' : 'queue';
}

/** Makes a destination as showSIBDestination once printed it. */
export const savedOutput = (busInForce: string): Command => ({
  summary: '',
  parameters: [...creation.parameters, 'identifier', 'targetIdentifier'],
  others: [
    [/^uuid$/i, 'notApplicable', 'Busway gives out its own.'],
    ...creation.others,
    [/./, 'notApplicable', 'It does not change this destination.'],
  ],
  carryOut(call, cell) {
    const name = call.need('identifier');
    if (isSystemName(name)) {
      call.dismiss("Each engine has Busway's own system destinations.");
      return undefined;
    }
    const bus = cell.requireBus(call, call.get('bus') ?? busInForce);
    const type = name === DEFAULT_TOPIC_SPACE ? 'topicSpace' : typeShown(call, bus);
    const destination = cell.find(bus, name);
    const targetParameter = call.peek('targetName') ? 'targetName' : 'targetIdentifier';
    if (destination && !cell.assumed.has(destination))
      applySettings(call, cell, { bus, name, destination });
    else create(call, cell, bus, name, type, targetParameter);
    return undefined;
  },
});
