import { mediationView } from '../../../shared/api/schemas/mediations.ts';
import { parseSelector } from '../../../shared/api/selectors/parse.ts';
import { quoted } from '../../../shared/errors.ts';
import { limits } from '../../../shared/limits.ts';
import { nameMap } from '../../common/session.ts';
import { Raised, Refusal } from '../script/values.ts';
import { absent } from './buses.ts';
import type { Call, Command } from './call.ts';
import { valid, validName } from './call.ts';
import type { Cell } from './cell.ts';
import { standsForAnother } from './cell.ts';
import { enginesOfMember, MEMBER } from './members.ts';

function mediationOf(call: Call, cell: Cell, bus: string, isCreated = false) {
  const name = validName(call.need('mediationName'));
  const home = cell.bus(bus);
  const before = home.mediations?.[name];
  if (before && isCreated && !cell.assumed.delete(before))
    throw new Raised(`The mediation ${quoted(name)} exists already.`);
  if (before) return before;
  if (Object.keys(home.mediations ?? {}).length >= limits.busParts)
    throw new Refusal(`A bus has at most ${limits.busParts} mediations.`);
  if (!isCreated) cell.missing(call, `mediation ${quoted(name)}`);
  home.mediations ??= nameMap();
  home.mediations[name] = {};
  if (!isCreated) cell.assumed.add(home.mediations[name]);
  return home.mediations[name];
}

const editing = (summary: string, isCreated: boolean): Command => ({
  summary,
  parameters: ['bus', 'mediationName', 'description', 'selector'],
  others: [
    [
      /^handlerListName$/i,
      'approximated',
      'Java handlers do not carry over. Messages pass unchanged until you give the mediation its handlers.',
    ],
    [
      /^discriminator$/i,
      'approximated',
      'Messages on every topic are mediated. Test the topic in a handler.',
    ],
    [
      /^allowConcurrentMediation$/i,
      'notApplicable',
      'Each mediation point works through its messages in batches.',
    ],
    [
      /^globalTransaction$/i,
      'notApplicable',
      "A handler's outcome and its sends are always one commit.",
    ],
  ],
  carryOut(call, cell) {
    const mediation = mediationOf(call, cell, cell.requireBus(call), isCreated);
    call.with('description', (text) => {
      mediation.description = valid(mediationView.shape.description, text);
      return undefined;
    });
    call.with('selector', (selector) => {
      parseSelector(selector);
      if (selector) mediation.selector = selector;
      else delete mediation.selector;
      return undefined;
    });
    return undefined;
  },
});

function mediated(call: Call, cell: Cell) {
  const own = cell.require(
    call,
    cell.requireBus(call),
    call.need('destinationName'),
    'queue',
    true,
  );
  if (standsForAnother(own.destination))
    throw new Refusal('Only a queue or a topic space can be mediated.');
  return own;
}

export const mediationCommands: Record<string, Command> = {
  createSIBMediation: editing('Creates a mediation, without handlers.', true),
  modifySIBMediation: editing('Changes a mediation.', false),
  deleteSIBMediation: {
    summary: 'Deletes a mediation.',
    parameters: ['bus', 'mediationName'],
    carryOut(call, cell) {
      const name = call.need('mediationName');
      const { mediations, destinations = {} } = cell.bus(cell.requireBus(call));
      if (!mediations?.[name]) return absent(call, cell, `mediation ${quoted(name)}`);
      const [user] = Object.entries(destinations).find(([, one]) => one.mediation === name) ?? [];
      if (user) throw new Raised(`${quoted(user)} has this mediation. Unmediate it first.`);
      delete mediations[name];
      return undefined;
    },
  },
  mediateSIBDestination: {
    summary: 'Gives a destination a mediation.',
    parameters: ['bus', 'destinationName', 'mediationName', ...MEMBER],
    carryOut(call, cell) {
      const { bus, destination } = mediated(call, cell);
      mediationOf(call, cell, bus);
      const engines = enginesOfMember(call, cell, bus);
      destination.mediation = call.need('mediationName');
      if (engines) destination.mediationEngines = engines;
      return undefined;
    },
  },
  unmediateSIBDestination: {
    summary: "Takes a destination's mediation away.",
    parameters: ['bus', 'destinationName'],
    carryOut(call, cell) {
      const { destination } = mediated(call, cell);
      delete destination.mediation;
      delete destination.mediationEngines;
      delete destination.closedMediationPoints;
      return undefined;
    },
  },
};
