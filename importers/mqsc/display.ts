import type { DestinationDefinition } from '../../shared/api/schemas/definitions.ts';
import { quoted } from '../../shared/errors.ts';
import { refuse, UNLIMITED_DELIVERIES } from '../common/outcomes.ts';
import { effectiveOf } from '../common/session.ts';
import { reportAll } from './attributes.ts';
import { channelOf, linkOfChannel } from './channels.ts';
import type { Handler, QueueManager } from './manager.ts';
import type { Command } from './parse.ts';
import { kindOf } from './queues.ts';

/** The first two attributes are always shown. */
type Shown = Record<string, unknown>;

const enabledOrDisabled = (isOpen: unknown) => (isOpen === false ? 'DISABLED' : 'ENABLED');
const control = (value?: string | null) => (value ?? 'COMPAT').replace('MQ_', '');

function shownQueue(manager: QueueManager, name: string, own: DestinationDefinition): Shown {
  const settings = effectiveOf(manager.session, manager.session.bus, name);
  const { maxFailedDeliveries, maxMessages } = settings;
  const ofKind = {
    QLOCAL: {
      BOQNAME: typeof own.exceptionDestination === 'string' ? own.exceptionDestination : '',
      BOTHRESH: maxFailedDeliveries === UNLIMITED_DELIVERIES ? 0 : maxFailedDeliveries,
      MAXDEPTH: maxMessages || 999_999_999,
    },
    QALIAS: { TARGET: own.target },
    QREMOTE: { RNAME: own.target ?? name, RQMNAME: own.targetBus },
  };
  const kind = kindOf(own) ?? 'QLOCAL';
  return {
    QUEUE: name,
    TYPE: kind,
    ...ofKind[kind],
    DEFPRTY: settings.defaultPriority,
    DEFPSIST: settings.reliability.endsWith('_PERSISTENT') ? 'YES' : 'NO',
    DESCR: settings.description,
    GET: enabledOrDisabled(settings.receiveAllowed),
    PROPCTL: control(settings.propertyControl),
    PUT: enabledOrDisabled(settings.sendAllowed),
  };
}

function objectsOf(
  manager: QueueManager,
  { type, name: wanted = '*' }: Command,
): Shown[] | undefined {
  const { destinations = {}, links = {}, description, policies } = manager.bus;
  const isWanted = (name: string) =>
    wanted.endsWith('*') ? name.startsWith(wanted.slice(0, -1)) : name === wanted;
  if (type === 'QMGR') {
    const DEADQ = policies?.['>']?.exceptionDestination;
    return [{ QMNAME: manager.session.bus, DESCR: description, DEADQ }];
  }
  if (type === 'SUB') {
    return Object.entries(manager.find(manager.spaceName)?.subscriptions ?? {})
      .filter(([name]) => isWanted(name))
      .map(([name, { topic, deliverTo, selector, publishProperties }]) => ({
        SUB: name,
        TOPICSTR: topic,
        DEST: deliverTo,
        PSPROP: publishProperties ?? 'MSGPROP',
        SELECTOR: selector,
      }));
  }
  if (type === 'CHANNEL') {
    const exact = linkOfChannel(manager, wanted);
    return Object.entries(links)
      .filter(([name, link]) => name === exact || isWanted(channelOf(link) ?? name))
      .map(([name, link]) => ({
        CHANNEL: channelOf(link) ?? name,
        CHLTYPE: 'SDR',
        CONNAME: link.address,
        PROPCTL: control(link.propertyControl),
        XMITQ: name,
      }));
  }
  if (!['QUEUE', 'QLOCAL', 'QALIAS', 'QREMOTE'].includes(type)) return undefined;
  return Object.entries(destinations)
    .filter(([name, own]) => isWanted(name) && kindOf(own) && [kindOf(own), 'QUEUE'].includes(type))
    .map(([name, own]) => shownQueue(manager, name, own));
}

export const display: Handler = (manager, command, report) => {
  if (!manager.session.isLive) return reportAll(command, report, 'It only shows something.');
  const { type, name = '', parameters } = command;
  const objects = objectsOf(manager, command) ?? refuse(`Busway cannot display ${quoted(type)}.`);
  const [first] = objects;
  if (!first) refuse(`There is no ${type} that matches ${quoted(name)}.`);
  const showsAll = parameters.has('ALL') || (parameters.size === 0 && !name.endsWith('*'));
  manager.show(report, () =>
    objects.flatMap((object) =>
      Object.entries(object)
        .filter(([keyword], index) => index < 2 || showsAll || parameters.has(keyword))
        .map(
          ([keyword, value], index) =>
            `${index ? '   ' : ''}${keyword}(${value === '' ? ' ' : (value ?? ' ')})`,
        ),
    ),
  );
  for (const keyword of parameters.keys()) {
    if (keyword === 'ALL' || objects.some((object) => Object.hasOwn(object, keyword)))
      report.kept(keyword, 'Shown.');
    else
      report.notApplicable(
        keyword,
        'Only settings are shown, unfiltered. For depths, use `busway stats`.',
      );
  }
};
