import type { DestinationDefinition } from '../../shared/api/schemas/definitions.ts';
import { quoted } from '../../shared/errors.ts';
import { Draft } from '../common/draft.ts';
import type { Settings } from '../common/outcomes.ts';
import { refuse, UNLIMITED_DELIVERIES } from '../common/outcomes.ts';
import type { CommandReport } from '../common/report.ts';
import type { Command } from './parse.ts';
import { textOf } from './parse.ts';

export const BASE_TOPIC = 'SYSTEM.BASE.TOPIC';

const ofAnyQueue = { reliability: 'RELIABLE_NONPERSISTENT' } as const;

/** MQ checks authority on the name that is opened, and takes the defaults from it. */
const ofAnAlias = {
  type: 'alias',
  ...ofAnyQueue,
  defaultPriority: 0,
  delegateAuthorizationCheckToTarget: false,
} as const;

export const defaultObjects = {
  QLOCAL: 'SYSTEM.DEFAULT.LOCAL.QUEUE',
  QALIAS: 'SYSTEM.DEFAULT.ALIAS.QUEUE',
  QREMOTE: 'SYSTEM.DEFAULT.REMOTE.QUEUE',
  SUB: 'SYSTEM.DEFAULT.SUB',
  CHANNEL: 'SYSTEM.DEF.SENDER',
};

export const isSystemObject = (name: string) => name.startsWith('SYSTEM.');

export type Handler = (manager: QueueManager, command: Command, report: CommandReport) => void;

/** The bus, with what a queue manager knows and Busway does not store. */
export class QueueManager extends Draft {
  /** MQ's own objects. They serve as patterns, and reach the bus only if something refers to one. */
  readonly systemObjects = new Map<string, Settings>([
    [
      defaultObjects.QLOCAL,
      {
        ...ofAnyQueue,
        maxMessages: 5000,
        maxFailedDeliveries: UNLIMITED_DELIVERIES,
        propertyControl: 'MQ_COMPAT',
      },
    ],
    [defaultObjects.QALIAS, { ...ofAnAlias, propertyControl: 'MQ_COMPAT' }],
    [defaultObjects.QREMOTE, { ...ofAnAlias }],
    [defaultObjects.SUB, {}],
    [defaultObjects.CHANNEL, { propertyControl: 'MQ_COMPAT' }],
  ]);
  readonly topicStrings = new Map([[BASE_TOPIC, '']]);
  readonly modelQueues = new Set(['SYSTEM.DEFAULT.MODEL.QUEUE']);
  readonly managerAliases = new Map<string, string>();
  readonly linksByChannel = new Map<string, string>();
  /** Added because something named them. A later DEFINE needs no REPLACE. */
  readonly implied = new WeakSet<object>();

  get spaceName(): string {
    return this.bus.mqTopicSpace ?? 'MQ.Topic.Space';
  }

  topicSpace(): DestinationDefinition {
    const space = this.space(this.spaceName, { topicSyntax: 'mq', propertyControl: 'MQ_COMPAT' });
    this.editBus().mqTopicSpace = this.spaceName;
    return space;
  }

  defaultsOf(type: keyof typeof defaultObjects): Settings {
    return { ...this.systemObjects.get(defaultObjects[type]) };
  }

  /** Refuses a DEFINE of what exists, unless it says REPLACE. */
  checkNew({ verb, name = '', parameters }: Command, existing: object | undefined): void {
    if (verb !== 'DEFINE' || !existing || parameters.has('REPLACE')) return;
    if (!this.implied.has(existing)) refuse(`${quoted(name)} exists already. Add REPLACE.`);
  }

  /** What a DEFINE starts from. */
  patternFor(
    command: Command,
    report: CommandReport,
    type: keyof typeof defaultObjects,
    find: (name: string) => Settings | undefined,
  ): Settings {
    const like = textOf(command, 'LIKE');
    if (!like) return this.defaultsOf(type);
    const found = find(like) ?? this.systemObjects.get(like);
    if (found) return { ...found };
    if (this.session.isLive) refuse(`LIKE: There is no ${type} named ${quoted(like)}.`);
    report.approximated('LIKE', `${quoted(like)} is not defined, so the defaults are used.`);
    return this.defaultsOf(type);
  }
}
