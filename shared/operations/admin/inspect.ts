import { browse } from '../../admin/inspection/browse.ts';
import {
  browseDeadLetters,
  countDeadLetters,
  purgeDeadLetters,
  redriveDeadLetters,
} from '../../admin/inspection/dead-letters.ts';
import { diagnose } from '../../admin/inspection/diagnose.ts';
import { dump } from '../../admin/inspection/dump.ts';
import { load } from '../../admin/inspection/load.ts';
import { peek } from '../../admin/inspection/peek.ts';
import { purge } from '../../admin/inspection/purge.ts';
import { redrive } from '../../admin/inspection/redrive.ts';
import { stats } from '../../admin/inspection/stats.ts';
import { filter } from '../../api/schemas/delivery.ts';
import { diagnosis, diagnosisQuery } from '../../api/schemas/diagnosis.ts';
import {
  browseAnswer,
  browseQuery,
  bulkAnswer,
  bulkRequest,
  dumpAnswer,
  dumpQuery,
  exceptionsAnswer,
  exceptionsCount,
  exceptionsCountQuery,
  exceptionsQuery,
  exceptionsRequest,
  loadAnswer,
  loadRequest,
  statsAnswer,
} from '../../api/schemas/inspection.ts';
import { limits } from '../../limits.ts';
import { fields, integer } from '../../validation/fields.ts';
import { ofChange, ofCount } from '../audit-details.ts';
import { NO_INPUT, ON_A_DESTINATION, ON_A_QUEUE_OR_SUBSCRIPTION, operation } from '../operation.ts';
import { idempotencyKeyIn } from '../send-context.ts';

const inBulk = (
  name: string,
  summary: string,
  schema: typeof bulkRequest | typeof exceptionsRequest,
  act: typeof purge,
) =>
  operation({
    name,
    summary,
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'admin',
    input: schema,
    output: bulkAnswer,
    audit: { details: ofCount },
    run: ({ broker, caller, params, input, options }) =>
      act(broker, caller, params, input, options.connection),
  });

export const inspectOperations = {
  browse: operation({
    name: 'browse',
    summary: 'Look at messages without taking them',
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'browser',
    input: browseQuery,
    output: browseAnswer,
    audit: false,
    run: ({ broker, caller, params, input }) => browse(broker, caller, params, input),
  }),
  peek: operation({
    name: 'peek',
    summary: 'Look at the messages that receives would find next, as they are stored',
    params: ON_A_DESTINATION,
    access: 'browser',
    input: fields({
      ...filter,
      ids: bulkRequest.shape.ids,
      limit: integer(1, limits.batchMessages),
    }),
    audit: false,
    run: ({ broker, caller, params, input }) => peek(broker, caller, params, input),
  }),
  stats: operation({
    name: 'stats',
    summary: 'Count what a queue holds, and what it has discarded',
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'browser',
    input: NO_INPUT,
    output: statsAnswer,
    audit: false,
    run: ({ broker, params }) => stats(broker, params),
  }),
  diagnose: operation({
    name: 'diagnose',
    summary: 'Say why messages are not moving, and what to do',
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'browser',
    input: diagnosisQuery,
    output: diagnosis,
    audit: false,
    run: ({ broker, caller, params, input }) => diagnose(broker, caller, params, input),
  }),
  dump: operation({
    name: 'dump',
    summary: 'Copy messages out whole, as `load` takes them',
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'browser',
    input: dumpQuery,
    output: dumpAnswer,
    audit: false,
    run: ({ broker, caller, params, input }) => dump(broker, caller, params, input),
  }),
  load: operation({
    name: 'load',
    summary: 'Put dumped messages back, with their ids and times, all or nothing',
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'admin',
    input: loadRequest,
    output: loadAnswer,
    audit: { details: ofChange },
    run: ({ broker, caller, params, input, options }) =>
      load(broker, caller, params, input, idempotencyKeyIn(options)),
  }),
  purge: inBulk('purge', 'Discard messages', bulkRequest, purge),
  redrive: inBulk(
    'redrive',
    'Return messages from an exception destination to their origin',
    bulkRequest,
    redrive,
  ),
  browseExceptions: operation({
    name: 'browseExceptions',
    summary: "Look at a queue's own dead letters, wherever they are",
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'browser',
    input: exceptionsQuery,
    output: exceptionsAnswer,
    audit: false,
    run: ({ broker, caller, params, input }) => browseDeadLetters(broker, caller, params, input),
  }),
  countExceptions: operation({
    name: 'countExceptions',
    summary: "Count a queue's own dead letters",
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'browser',
    input: exceptionsCountQuery,
    output: exceptionsCount,
    audit: false,
    run: ({ broker, caller, params, input }) => countDeadLetters(broker, caller, params, input),
  }),
  purgeExceptions: inBulk(
    'purgeExceptions',
    "Discard a queue's own dead letters",
    exceptionsRequest,
    purgeDeadLetters,
  ),
  redriveExceptions: inBulk(
    'redriveExceptions',
    "Return a queue's own dead letters to their origin",
    exceptionsRequest,
    redriveDeadLetters,
  ),
};
