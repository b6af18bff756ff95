import type * as z from 'zod/mini';
import { checkType } from '../../../shared/admin/settings/check-settings.ts';
import type { DestinationDefinition } from '../../../shared/api/schemas/definitions.ts';
import { destinationEdit } from '../../../shared/api/schemas/destinations.ts';
import { DEFAULT_ENGINE } from '../../../shared/api/values/names.ts';
import { isPersistent, levelOf } from '../../../shared/api/values/reliability.ts';
import { hasCode } from '../../../shared/errors.ts';
import { assign } from '../../common/outcomes.ts';
import { rowsOf } from '../script/arguments.ts';
import { Refusal } from '../script/values.ts';
import type { Call, Outcome } from './call.ts';
import { flagOf, valid, wholeOf } from './call.ts';
import type { Cell, Located } from './cell.ts';
import { standsForAnother, typeOf } from './cell.ts';
import {
  checkExceptionDestination,
  checkPoints,
  checkReference,
  SYSTEM_QUEUE,
} from './references.ts';

type Field = keyof typeof destinationEdit.shape & keyof DestinationDefinition;

interface Edit extends Located {
  call: Call;
  cell: Cell;
  before: DestinationDefinition;
}

interface Setting {
  /** Busway's name, where it differs. */
  field?: Field;
  /** Undefined clears the setting. */
  read(text: string, edit: Edit): unknown;
  /** Runs once the value is in place. */
  after?(edit: Edit, text: string): Outcome;
}

const plain: Setting = { read: (text) => text };
const flag: Setting = { read: flagOf };
const unlessNegative = (text: string) => (wholeOf(text) < 0 ? undefined : wholeOf(text));

function hopsOf(text: string, { bus: own }: Edit) {
  const words = rowsOf(text).flatMap((row) =>
    row.every((word) => word.includes(':')) ? row.flatMap((word) => word.split(/:(.*)/, 2)) : row,
  );
  if (words.length % 2 > 0) throw new Refusal('Expected pairs, as in [[BUS QUEUE] [BUS QUEUE]].');
  return words.flatMap((bus, index) => {
    if (index % 2 > 0) return [];
    return [bus === own || !bus ? words[index + 1] : { bus, destination: words[index + 1] }];
  });
}

export const pointsIn = (text: string) =>
  rowsOf(text)
    .flat()
    .filter((word) => !/^(identifier)?$/.test(word));

const put = (destination: DestinationDefinition, field: Field, value: unknown) =>
  assign(destination, { [field]: value });

const points = (list: 'queuePoints' | 'mediationPoints'): Setting => ({
  read: (text) => (pointsIn(text).length > 0 ? pointsIn(text) : undefined),
  after: (edit) =>
    checkReference(edit.call, edit.cell, edit, list, {
      check: () => checkPoints(edit.call, edit.cell, edit, list),
      undo: () =>
        put(edit.destination, list, edit.cell.session.isLive ? edit.before[list] : undefined),
    }),
});

/** Only the list is stored. */
const allPoints = (list: 'queuePoints' | 'mediationPoints'): Setting => ({
  field: list,
  read: (text, { destination }) => (flagOf(text) ? undefined : destination[list]),
  after: ({ destination }, text) =>
    /^false$/i.test(text) && !destination[list]
      ? ['approximated', `With no list, every point is used. Give -${list} to narrow them.`]
      : undefined,
});

const exceptionDestination: Setting = {
  read(text, { cell, bus, destination }) {
    if (text === '$DEFAULT_EXCEPTION_DESTINATION') return undefined;
    if (!text.startsWith(SYSTEM_QUEUE)) return text;
    const engine = text.slice(SYSTEM_QUEUE.length);
    const isOwn = (destination.engines ?? [DEFAULT_ENGINE]).includes(engine);
    return !isOwn && cell.engines(bus).includes(engine) ? text : undefined;
  },
  after(edit) {
    const { call, cell, destination, before } = edit;
    const name = destination.exceptionDestination;
    if (name === undefined) return ['kept', "It is its engine's system exception destination."];
    if (typeof name !== 'string' || !name || name.startsWith(SYSTEM_QUEUE)) return undefined;
    return checkReference(call, cell, edit, 'exceptionDestination', {
      check: () =>
        destination.exceptionDestination === name
          ? checkExceptionDestination(call, cell, edit, name)
          : undefined,
      undo: () =>
        put(
          destination,
          'exceptionDestination',
          cell.session.isLive ? before.exceptionDestination : undefined,
        ),
    });
  },
};

/** In the order that they are applied. */
const settings: Record<string, Setting> = {
  description: plain,
  reliability: {
    ...plain,
    after: ({ destination: { reliability } }) =>
      reliability && !isPersistent(levelOf(reliability))
        ? ['risk', `Messages that are ${reliability} are lost when their engine is stopped.`]
        : undefined,
  },
  maxReliability: plain,
  overrideOfQOSByProducerAllowed: flag,
  defaultPriority: { read: (text) => (text === '-1' ? undefined : wholeOf(text)) },
  maxFailedDeliveries: { read: wholeOf },
  exceptionDestination,
  blockedRetryTimeout: { field: 'blockedRetryTimeoutMs', read: unlessNegative },
  persistRedeliveryCount: flag,
  sendAllowed: flag,
  receiveAllowed: {
    ...flag,
    after: ({ destination }) =>
      destination.type === 'alias' && destination.receiveAllowed
        ? ['approximated', 'A target that does not allow receiving still refuses it.']
        : undefined,
  },
  receiveExclusive: {
    ...flag,
    after({ destination }) {
      if (!destination.receiveExclusive) return undefined;
      destination.exclusivePolicy = 'reject';
      return (destination.engines?.length ?? 1) > 1
        ? [
            'approximated',
            'One consumer holds all the points that it reads. Further ones are rejected.',
          ]
        : ['kept', 'Further consumers are rejected.'];
    },
  },
  maintainStrictMessageOrder: {
    ...flag,
    after: ({ destination: { maintainStrictMessageOrder, engines } }) =>
      maintainStrictMessageOrder && (engines?.length ?? 1) > 1
        ? ['approximated', 'Under strict order a queue uses only one of its engines.']
        : undefined,
  },
  topicAccessCheckRequired: flag,
  auditAllowed: flag,
  delegateAuthorizationCheckToTarget: flag,
  replyDestination: plain,
  replyDestinationBus: plain,
  defaultForwardRoutingPath: { read: hopsOf },
  queuePoints: points('queuePoints'),
  useAllQueuePoints: allPoints('queuePoints'),
  mediationPoints: points('mediationPoints'),
  useAllMediationPoints: allPoints('mediationPoints'),
};

export const settingNames = [...Object.keys(settings), 'exceptionDiscardReliability'];

/** Why this type of destination lacks the setting, if it does. */
function lackOf(destination: DestinationDefinition, field: Field): string | undefined {
  try {
    checkType(typeOf(destination), { [field]: true });
    return undefined;
  } catch (error) {
    if (hasCode(error, 'InvalidRequest')) return error.message.slice(field.length + 2);
    throw error;
  }
}

function checkTogether({ call, destination, before }: Edit): void {
  const floor = standsForAnother(destination) ? undefined : 'ASSURED_PERSISTENT';
  const { reliability = floor, maxReliability } = destination;
  const refuse = (field: Field, why: string) => {
    if (destination[field] === before[field]) return;
    put(destination, field, before[field]);
    call.overrule(field, why);
  };
  if (reliability && maxReliability && levelOf(reliability) > levelOf(maxReliability))
    for (const field of ['reliability', 'maxReliability'] as const)
      refuse(
        field,
        `The reliability ${reliability} would be above the maximum, ${maxReliability}.`,
      );
  if (destination.replyDestination) return;
  if (before.replyDestination) delete destination.replyDestinationBus;
  else if (destination.replyDestinationBus)
    refuse('replyDestinationBus', 'Give -replyDestination too.');
}

export function applySettings(call: Call, cell: Cell, own: Located): void {
  const { destination } = own;
  const edit = { ...own, call, cell, before: { ...destination } };
  for (const [parameter, { field = parameter as Field, read, after }] of Object.entries(settings)) {
    call.with(parameter, (text) => {
      const lack = lackOf(destination, field);
      if (lack) return ['notApplicable', lack];
      const inherits =
        /^inherit$/i.test(text) && standsForAnother(destination) && field !== 'description';
      const value = inherits ? undefined : read(text, edit);
      put(destination, field, valid(destinationEdit.shape[field] as z.ZodMiniType, value));
      return after?.(edit, text);
    });
  }
  call.with('exceptionDiscardReliability', (text) =>
    valid(destinationEdit.shape.reliability, text) === 'BEST_EFFORT_NONPERSISTENT'
      ? ['risk', 'A best-effort message that fails is discarded.']
      : [
          'approximated',
          'Only best-effort messages are discarded. The others go to the exception destination.',
        ],
  );
  checkTogether(edit);
}
