import type { DestinationDefinition } from '../../shared/api/schemas/definitions.ts';
import { linkQueueName } from '../../shared/api/values/names.ts';
import { quoted } from '../../shared/errors.ts';
import { isQueue } from '../common/draft.ts';
import { destinationName } from '../common/names.ts';
import type { Settings } from '../common/outcomes.ts';
import { assign, refuse, table } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import type { Rule } from './attributes.ts';
import {
  aliasRules,
  applyAttributes,
  localRules,
  NOT_PERSISTENT,
  remoteRules,
  reportAll,
  transmissionRules,
} from './attributes.ts';
import { linkFor } from './channels.ts';
import type { Handler, QueueManager } from './manager.ts';
import { defaultObjects, isSystemObject } from './manager.ts';
import type { Command } from './parse.ts';
import { textOf } from './parse.ts';
import { checkAtEnd } from './references.ts';

const kinds = {
  QLOCAL: { rules: localRules, noun: 'A queue.', refers: 'BOQNAME' },
  QALIAS: { rules: aliasRules, noun: 'An alias.', refers: 'TARGET' },
  QREMOTE: { rules: remoteRules, noun: 'An alias across a link.', refers: 'RNAME' },
};

type Kind = keyof typeof kinds;

/** What MQSC can say. LIKE copies these and REPLACE resets them; the rest are left alone. */
const EXPRESSIBLE = [
  'type',
  'description',
  'sendAllowed',
  'receiveAllowed',
  'defaultPriority',
  'reliability',
  'propertyControl',
  'maxMessages',
  'maxFailedDeliveries',
  'exceptionDestination',
  'persistRedeliveryCount',
  'receiveExclusive',
  'expirationMs',
  'target',
  'targetBus',
  'delegateAuthorizationCheckToTarget',
] as const;

export function kindOf(definition: DestinationDefinition): Kind | undefined {
  if (isQueue(definition)) return 'QLOCAL';
  if (definition.type === 'topicSpace') return undefined;
  return definition.targetBus ? 'QREMOTE' : 'QALIAS';
}

/** A remote queue on its own queue manager is a plain alias, so those two stand in for each other. */
function findAs(manager: QueueManager, kind: string, name: string) {
  const found = manager.find(name);
  if (found && (kind === 'QLOCAL' ? !isQueue(found) : found.type !== 'alias'))
    refuse(`${quoted(name)} exists, and is not a ${kind}.`);
  return found;
}

function saveTransmissionQueue(manager: QueueManager, command: Command, report: CommandReport) {
  const name = command.name as string;
  const link = linkFor(manager, name, report);
  if (command.verb === 'DEFINE') link.maxMessages = manager.defaultsOf('QLOCAL').maxMessages;
  report.kept(undefined, `The link ${quoted(name)}.`);
  applyAttributes(command, report, transmissionRules, link);
}

function route(manager: QueueManager, command: Command, report: CommandReport, alias: Settings) {
  const [partner, via] = [textOf(command, 'RQMNAME'), textOf(command, 'XMITQ')];
  if (!partner && !via) return;
  const link = via || (manager.managerAliases.get(partner ?? '') ?? (partner as string));
  const isLocal = link === manager.session.bus;
  if (!isLocal) linkFor(manager, link, report);
  assign(alias, { targetBus: isLocal ? undefined : link });
  if (via && partner && partner !== (manager.bus.links?.[link]?.remoteBus ?? link))
    report.approximated('XMITQ', `Messages go no further than the link ${quoted(link)} leads.`);
}

function startingPoint(manager: QueueManager, command: Command, report: CommandReport) {
  const [kind, name] = [command.type as Kind, command.name as string];
  const existing = findAs(manager, kind, name);
  manager.checkNew(command, existing);
  const settings: Settings = { ...(existing ?? manager.systemObjects.get(name)) };
  if (command.verb === 'DEFINE') {
    const pattern = manager.patternFor(command, report, kind, (like) =>
      findAs(manager, kind, like),
    );
    if (isQueue(pattern) !== (kind === 'QLOCAL')) refuse(`LIKE: Expected a ${kind}.`);
    assign(settings, Object.fromEntries(EXPRESSIBLE.map((key) => [key, pattern[key]])));
    return settings;
  }
  if (existing || manager.systemObjects.has(name)) return settings;
  return manager.supply('queue', name, report, () => manager.defaultsOf(kind));
}

export const saveQueue: Handler = (manager, command, report) => {
  const name = destinationName(command.name);
  const kind = command.type as Kind;
  const { rules, noun, refers } = kinds[kind];
  const before = manager.find(name);
  const isSystem = isSystemObject(name) && !before;
  const isDefault = Object.values(defaultObjects).includes(name);
  if (isDefault && name !== defaultObjects[kind]) refuse(`${quoted(name)} is not a ${kind}.`);
  const usage = textOf(command, 'USAGE');
  const isLink = (other = '') => !manager.find(other) && manager.bus.links?.[other];
  const inheritsUsage = isLink(command.verb === 'ALTER' ? name : textOf(command, 'LIKE'));
  if (kind === 'QLOCAL' && (usage ? usage === 'XMITQ' : inheritsUsage)) {
    if (isSystem) return reportAll(command, report, "It is MQ's own.");
    return saveTransmissionQueue(manager, command, report);
  }
  const settings = startingPoint(manager, command, report);
  if (kind === 'QREMOTE' && !isSystem) {
    if (!(textOf(command, 'RNAME') ?? settings.target))
      return saveManagerAlias(manager, command, report);
    route(manager, command, report, settings);
  }
  if (isSystem) {
    const quiet = isDefault ? report : { ...report, ...asUnused(report) };
    quiet.kept(undefined, 'Later definitions start from it.');
    applyAttributes(command, quiet, rules, settings);
    manager.systemObjects.set(name, settings);
    return;
  }
  report.kept(undefined, noun);
  applyAttributes(command, report, rules, settings);
  if (kind === 'QALIAS' && textOf(command, 'TARGTYPE') === 'TOPIC') {
    manager.topicSpace();
    settings.target = manager.spaceName;
  }
  const isVolatile = settings.reliability === 'RELIABLE_NONPERSISTENT';
  if (command.verb === 'DEFINE' && isVolatile && !command.parameters.has('DEFPSIST'))
    report.risk('DEFPSIST', NOT_PERSISTENT);
  manager.put(name, settings);
  if (command.verb === 'ALTER' && (!before || manager.implied.has(before)))
    manager.implied.add(settings);
  const setting = kind === 'QLOCAL' ? 'exceptionDestination' : 'target';
  if (before && before[setting] === settings[setting] && before.targetBus === settings.targetBus)
    return;
  checkAtEnd(manager, report, {
    attribute: refers,
    setting,
    owner: name,
    current: () => manager.find(name),
    undo() {
      const current = manager.find(name) ?? {};
      if (setting === 'exceptionDestination') assign(current, { [setting]: before?.[setting] });
      else if (!before || !manager.session.isLive) manager.remove(name);
      else assign(current, { target: before.target, targetBus: before.targetBus });
    },
  });
};

function asUnused(report: CommandReport) {
  const unused = (attribute: string | undefined) =>
    report.notApplicable(attribute, "It is MQ's own, and is added only if something names it.");
  return { kept: unused, approximated: unused, risk: unused };
}

function saveManagerAlias(manager: QueueManager, command: Command, report: CommandReport): void {
  const link = textOf(command, 'XMITQ') || textOf(command, 'RQMNAME') || manager.session.bus;
  manager.managerAliases.set(command.name as string, link);
  const note = `A queue manager alias. Later remote queues that name it lead to ${quoted(link)}.`;
  reportAll(command, report, note, 'approximated');
}

export const saveModelQueue: Handler = (manager, command, report) => {
  const name = destinationName(command.name);
  manager.modelQueues.add(name);
  if (isSystemObject(name)) return reportAll(command, report, "It is MQ's own.");
  report.approximated(
    undefined,
    'A client creates a temporary queue without a model. GET authority on this one becomes the role creator.',
  );
  for (const keyword of command.parameters.keys())
    report.notApplicable(keyword, 'A temporary queue takes its settings from its creator.');
};

const deletionRules = table<Rule>({
  'PURGE NOPURGE': () => ({ note: 'Followed.' }),
  AUTHREC: () => ({ verdict: 'approximated', note: 'Grants go by name, and stay.' }),
});

/** Messages must not go on a command that is only partly understood. */
function checkWords({ parameters }: Command, flags: string[], others: string[] = []): void {
  for (const [keyword, { values }] of parameters) {
    if (!(values ? others : flags).includes(keyword))
      refuse(`${quoted(keyword)} cannot be used like this here.`);
  }
  if (parameters.has('PURGE') && parameters.has('NOPURGE'))
    refuse('Give PURGE or NOPURGE, but not both.');
}

const OF_ZOS = ['CMDSCOPE', 'QSGDISP'];

export const deleteQueue: Handler = (manager, command, report) => {
  checkWords(command, ['PURGE', 'NOPURGE'], ['AUTHREC', 'IGNSTATE', ...OF_ZOS]);
  const name = destinationName(command.name);
  const isLink = command.type === 'QLOCAL' && !manager.find(name) && manager.bus.links?.[name];
  if (command.type === 'QMODEL') manager.modelQueues.delete(name);
  else if (isLink) {
    const queues = Object.values(manager.bus.destinations ?? {});
    if (queues.some(({ targetBus }) => targetBus === name))
      refuse('Remote queues still use this link. Delete them first.');
    delete manager.bus.links?.[name];
  } else if (findAs(manager, command.type, name)) manager.remove(name);
  else if (manager.session.isLive) refuse(`There is no queue named ${quoted(name)}.`);
  else return reportAll(command, report, 'It is not defined.');
  if (command.parameters.has('PURGE') && manager.session.isLive && command.type === 'QLOCAL')
    manager.purge(report, () => [{ destination: isLink ? linkQueueName(name) : name }]);
  report.kept(undefined, 'Deleted.');
  applyAttributes(command, report, deletionRules, {});
};

export const clearQueue: Handler = (manager, command, report) => {
  checkWords(command, [], OF_ZOS);
  const name = command.name ?? '';
  manager.purge(report, () => {
    if (findAs(manager, 'QLOCAL', name)) return [{ destination: name }];
    if (manager.bus.links?.[name]) return [{ destination: linkQueueName(name) }];
    return refuse(`There is no queue named ${quoted(name)}.`);
  });
  applyAttributes(command, report, new Map(), {});
};
