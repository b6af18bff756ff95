import { quoted } from '../../shared/errors.ts';
import { destinationName } from '../common/names.ts';
import type { Settings } from '../common/outcomes.ts';
import { approximated, assign, attempt, refuse, table } from '../common/outcomes.ts';
import type { Importer, Session } from '../common/session.ts';
import type { Rule } from './attributes.ts';
import { applyAttributes, reportAll } from './attributes.ts';
import { saveAuthority } from './authority.ts';
import { pauseChannel, saveChannel } from './channels.ts';
import { display } from './display.ts';
import type { Handler } from './manager.ts';
import { QueueManager } from './manager.ts';
import { logicalLines, parseCommand, titleOf } from './parse.ts';
import { clearQueue, deleteQueue, saveModelQueue, saveQueue } from './queues.ts';
import { checkAtEnd } from './references.ts';
import { deleteSubscription, deleteTopic, saveSubscription, saveTopic } from './topics.ts';
import { unusedTypes, unusedVerbs } from './unused.ts';

const managerRules = table<Rule>({
  DESCR: (value) => ({ set: { description: value || undefined } }),
  DEADQ: (value) =>
    approximated('The policy ">" makes it the exception destination of queues with no BOQNAME.', {
      exceptionDestination: value ? destinationName(value) : undefined,
    }),
});

const alterManager: Handler = (manager, command, report) => {
  const before = manager.bus.policies?.['>'];
  const settings: Settings = {
    description: manager.bus.description,
    exceptionDestination: before?.exceptionDestination,
  };
  report.kept(undefined, `The bus ${quoted(manager.session.bus)}.`);
  applyAttributes(command, report, managerRules, settings);
  const { description, exceptionDestination } = settings;
  assign(manager.editBus(), { description });
  if (exceptionDestination === before?.exceptionDestination) return;
  assign(manager.putPart('policies', '>', { ...before }), { exceptionDestination });
  checkAtEnd(manager, report, {
    attribute: 'DEADQ',
    setting: 'exceptionDestination',
    current: () => manager.bus.policies?.['>'],
    undo() {
      if (before) manager.putPart('policies', '>', before);
      else delete manager.bus.policies?.['>'];
    },
  });
};

const handlers = table({
  'QLOCAL QALIAS QREMOTE': table({
    'DEFINE ALTER': saveQueue,
    DELETE: deleteQueue,
    CLEAR: clearQueue,
  }),
  QMODEL: table({ 'DEFINE ALTER': saveModelQueue, DELETE: deleteQueue }),
  TOPIC: table({ 'DEFINE ALTER': saveTopic, DELETE: deleteTopic }),
  SUB: table({ 'DEFINE ALTER': saveSubscription, DELETE: deleteSubscription }),
  CHANNEL: table({ 'DEFINE ALTER': saveChannel, 'START STOP DELETE': pauseChannel }),
  AUTHREC: table({ 'SET DELETE': saveAuthority }),
  QMGR: table({ ALTER: alterManager }),
  TOPICSTR: table<Handler>({
    CLEAR: (_, command, report) =>
      reportAll(command, report, 'To forget a retained publication, use `busway clear-retained`.'),
  }),
});

const carryOutCommand: Handler = (manager, command, report) => {
  const { verb, type } = command;
  const handler = verb === 'DISPLAY' ? display : handlers.get(type)?.get(verb);
  if (handler) return handler(manager, command, report);
  const isChange = ['DEFINE', 'ALTER', 'DELETE', 'SET'].includes(verb);
  const reason = isChange ? unusedTypes.get(type) : unusedVerbs.get(verb);
  reportAll(command, report, reason ?? refuse('This is not an MQSC command that Busway knows.'));
};

export function importerFor(session: Session): Importer {
  const manager = new QueueManager(session);
  /** MQ fills in inserts such as +QMNAME+ itself. */
  const filled = (text: string) =>
    text.replace(/\+(\w+)\+/g, (insert, name) => session.variables.get(name) ?? insert);
  return {
    read({ file, text: whole }) {
      for (const { line, text } of logicalLines(whole)) {
        // Only its verb and its object, since a password may follow.
        const title = text.trim().slice(0, 60).replace(/\).*/s, ')');
        attempt(session.report.about({ file, line }, title), undefined, () => {
          const command = parseCommand(filled(text));
          const report = session.report.about({ file, line }, titleOf(command));
          attempt(report, undefined, () => carryOutCommand(manager, command, report));
        });
      }
    },
    finish: () => manager.finish(),
  };
}
