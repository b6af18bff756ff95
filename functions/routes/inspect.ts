import { browse } from '../../shared/admin/inspection/browse.ts';
import {
  browseDeadLetters,
  countDeadLetters,
  purgeDeadLetters,
  redriveDeadLetters,
} from '../../shared/admin/inspection/dead-letters.ts';
import { diagnose } from '../../shared/admin/inspection/diagnose.ts';
import { dump, load } from '../../shared/admin/inspection/dump.ts';
import { purge } from '../../shared/admin/inspection/purge.ts';
import { redrive } from '../../shared/admin/inspection/redrive.ts';
import { stats } from '../../shared/admin/inspection/stats.ts';
import { diagnosis, diagnosisQuery } from '../../shared/api/schemas/diagnosis.ts';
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
} from '../../shared/api/schemas/inspection.ts';
import { bareReply, wantsBare } from '../http/bare.ts';
import { envelopeIn } from '../http/headers.ts';
import { alsoOnSubscriptions, DESTINATION, route } from '../http/route.ts';

const bulkRoute = (
  path: string,
  operationId: string,
  summary: string,
  schema: typeof bulkRequest | typeof exceptionsRequest,
  operation: typeof purge,
) =>
  route({
    method: 'POST',
    path: `${DESTINATION}/${path}`,
    operationId,
    access: 'admin',
    summary,
    body: schema,
    answer: bulkAnswer,
    handle: async ({ broker, caller, params, body, connection }) => ({
      answer: await operation(broker, caller, params, body, connection),
    }),
  });

export const inspectRoutes = alsoOnSubscriptions([
  route({
    method: 'GET',
    path: `${DESTINATION}/messages`,
    operationId: 'browse',
    access: 'browser',
    summary: 'Look at messages without taking them',
    query: browseQuery,
    answer: browseAnswer,
    bareType: 'application/octet-stream',
    statuses: [200, 204],
    async handle({ broker, caller, params, query, headers }) {
      const look = (terms?: object) => browse(broker, caller, params, { ...query, ...terms });
      return wantsBare(headers)
        ? bareReply(await look({ limit: 1, messageHandle: false }))
        : { answer: await look() };
    },
  }),
  route({
    method: 'GET',
    path: `${DESTINATION}/stats`,
    operationId: 'stats',
    access: 'browser',
    summary: 'Count what a queue holds, and what it has discarded',
    answer: statsAnswer,
    handle: async ({ broker, params }) => ({ answer: await stats(broker, params) }),
  }),
  route({
    method: 'GET',
    path: `${DESTINATION}/diagnosis`,
    operationId: 'diagnose',
    access: 'browser',
    summary: 'Say why messages are not moving, and what to do',
    query: diagnosisQuery,
    answer: diagnosis,
    handle: async ({ broker, caller, params, query }) => ({
      answer: await diagnose(broker, caller, params, query),
    }),
  }),
  route({
    method: 'GET',
    path: `${DESTINATION}/dump`,
    operationId: 'dump',
    access: 'browser',
    summary: 'Copy messages out whole, as `load` takes them',
    query: dumpQuery,
    answer: dumpAnswer,
    handle: async ({ broker, caller, params, query }) => ({
      answer: await dump(broker, caller, params, query),
    }),
  }),
  route({
    method: 'POST',
    path: `${DESTINATION}/load`,
    operationId: 'load',
    access: 'admin',
    summary: 'Put dumped messages back, with their ids and times, all or nothing',
    headers: ['Idempotency-Key'],
    body: loadRequest,
    answer: loadAnswer,
    statuses: [201],
    handle: async ({ broker, caller, params, body, headers }) => ({
      answer: await load(broker, caller, params, body, envelopeIn(headers).key),
    }),
  }),
  bulkRoute('purge', 'purge', 'Discard messages', bulkRequest, purge),
  bulkRoute(
    'redrive',
    'redrive',
    'Return messages from an exception destination to their origin',
    bulkRequest,
    redrive,
  ),
  route({
    method: 'GET',
    path: `${DESTINATION}/exceptions`,
    operationId: 'browseExceptions',
    access: 'browser',
    summary: "Look at a queue's own dead letters, wherever they are",
    query: exceptionsQuery,
    answer: exceptionsAnswer,
    handle: async ({ broker, caller, params, query }) => ({
      answer: await browseDeadLetters(broker, caller, params, query),
    }),
  }),
  route({
    method: 'GET',
    path: `${DESTINATION}/exceptions/count`,
    operationId: 'countExceptions',
    access: 'browser',
    summary: "Count a queue's own dead letters",
    query: exceptionsCountQuery,
    answer: exceptionsCount,
    handle: async ({ broker, caller, params, query }) => ({
      answer: await countDeadLetters(broker, caller, params, query),
    }),
  }),
  bulkRoute(
    'exceptions/purge',
    'purgeExceptions',
    "Discard a queue's own dead letters",
    exceptionsRequest,
    purgeDeadLetters,
  ),
  bulkRoute(
    'exceptions/redrive',
    'redriveExceptions',
    "Return a queue's own dead letters to their origin",
    exceptionsRequest,
    redriveDeadLetters,
  ),
]);
