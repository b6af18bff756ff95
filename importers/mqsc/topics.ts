import { subscriptionEdit } from '../../shared/api/schemas/destinations.ts';
import { parseTopicPattern, topicLevels } from '../../shared/api/values/topic-syntax.ts';
import { quoted } from '../../shared/errors.ts';
import { destinationName, variableFor } from '../common/names.ts';
import type { Settings } from '../common/outcomes.ts';
import { assign, refuse, valid, validName } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import { nameMap } from '../common/session.ts';
import {
  applyAttributes,
  baseTopicRules,
  reportAll,
  subscriptionRules,
  topicRules,
} from './attributes.ts';
import type { Handler, QueueManager } from './manager.ts';
import { BASE_TOPIC, defaultObjects, isSystemObject } from './manager.ts';
import type { Command } from './parse.ts';
import { textOf } from './parse.ts';
import { checkAtEnd } from './references.ts';

/** Busway stores no topic objects, so one from an earlier script has to be given as a variable. */
export function topicStringOf(manager: QueueManager, object: string, report: CommandReport) {
  const variable = variableFor(object, 'TOPICSTR');
  const known = manager.topicStrings.get(object) ?? manager.session.variables.get(variable);
  if (known !== undefined) return known;
  const problem = `The topic object ${quoted(object)} is not defined here. Give its topic string with --var ${variable}=TOPIC.`;
  if (manager.session.isLive) refuse(problem);
  report.approximated(undefined, `${problem} Until then its name is used.`);
  return object;
}

export const saveTopic: Handler = (manager, command, report) => {
  const name = validName(command.name);
  if (name === BASE_TOPIC) {
    const space = manager.topicSpace();
    report.kept(undefined, `The topic space ${quoted(manager.spaceName)}.`);
    return applyAttributes(command, report, baseTopicRules, space);
  }
  if (isSystemObject(name)) return reportAll(command, report, "It is MQ's own.");
  manager.checkNew(command, manager.topicStrings.has(name) ? {} : undefined);
  const topic = textOf(command, 'TOPICSTR');
  if (topic !== undefined || command.verb === 'DEFINE') {
    topicLevels(
      'mq',
      valid(subscriptionEdit.shape.topic, topic || refuse('Expected TOPICSTR.')) ?? '',
    );
    manager.topicStrings.set(name, topic as string);
  }
  manager.topicSpace();
  report.kept(undefined, `Topics need no creating. They are in ${quoted(manager.spaceName)}.`);
  applyAttributes(command, report, topicRules, {});
};

export const deleteTopic: Handler = (manager, command, report) => {
  manager.topicStrings.delete(validName(command.name));
  reportAll(command, report, 'Busway stores no topic objects.');
};

function patternOf(manager: QueueManager, command: Command, report: CommandReport) {
  const object = textOf(command, 'TOPICOBJ');
  const parts = [object && topicStringOf(manager, object, report), textOf(command, 'TOPICSTR')];
  let pattern = parts.filter(Boolean).join('/');
  if (!pattern) return undefined;
  if (textOf(command, 'WSCHEMA') === 'CHAR' && /[*?]/.test(pattern)) {
    pattern = pattern.replace(/(?<=^|\/)\*(?=\/|$)/g, '#');
    if (/[*?]/.test(pattern)) refuse('WSCHEMA(CHAR): A wildcard must be a whole level.');
    report.approximated('WSCHEMA', `The pattern becomes ${quoted(pattern)}.`);
  }
  parseTopicPattern('mq', pattern);
  return valid(subscriptionEdit.shape.topic, pattern);
}

const subscriptionsOf = (manager: QueueManager) => manager.find(manager.spaceName)?.subscriptions;

export const saveSubscription: Handler = (manager, command, report) => {
  const name = destinationName(command.name);
  if (name === defaultObjects.SUB) {
    report.kept(undefined, 'Later subscriptions start from it.');
    const defaults = manager.systemObjects.get(name) as object;
    return applyAttributes(command, report, subscriptionRules, defaults);
  }
  if (isSystemObject(name) || textOf(command, 'DEST')?.startsWith('SYSTEM.BROKER.'))
    return reportAll(command, report, "It is MQ's own.");
  const before = subscriptionsOf(manager)?.[name];
  manager.checkNew(command, before);
  const find = (like: string) => subscriptionsOf(manager)?.[like];
  const settings: Settings =
    command.verb === 'DEFINE'
      ? manager.patternFor(command, report, 'SUB', find)
      : { ...(before ?? manager.supply('subscription', name, report, () => ({}))) };
  assign(settings, { topic: patternOf(manager, command, report) ?? settings.topic });
  if (!settings.topic && (command.verb === 'DEFINE' || !before))
    refuse('Expected TOPICSTR or TOPICOBJ.');
  const space = manager.topicSpace();
  report.kept(undefined, `A subscription of ${quoted(manager.spaceName)}.`);
  applyAttributes(command, report, subscriptionRules, settings);
  if (textOf(command, 'DESTCLAS') === 'MANAGED') delete settings.deliverTo;
  // Without its selector it would get what it was never meant to.
  const selector = textOf(command, 'SELECTOR')?.trim();
  if (selector && selector !== settings.selector?.trim())
    return report.failed(undefined, 'It is left as it was, since its selector cannot be read.');
  space.subscriptions ??= nameMap();
  space.subscriptions[name] = settings;
  if (settings.deliverTo === before?.deliverTo) return;
  checkAtEnd(manager, report, {
    attribute: 'DEST',
    setting: 'deliverTo',
    current: () => find(name),
    undo() {
      if (before) assign(find(name) ?? {}, { deliverTo: before.deliverTo });
      else delete space.subscriptions?.[name];
    },
  });
};

export const deleteSubscription: Handler = (manager, command, report) => {
  const name = validName(command.name);
  if (!subscriptionsOf(manager)?.[name]) {
    if (manager.session.isLive) refuse(`There is no subscription named ${quoted(name)}.`);
    return reportAll(command, report, 'It is not defined.');
  }
  delete subscriptionsOf(manager)?.[name];
  report.kept(undefined, 'Deleted.');
  applyAttributes(command, report, new Map(), {});
};
