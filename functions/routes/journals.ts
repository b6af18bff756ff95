import { readAuditTrail } from '../../shared/access/audit-trail.ts';
import { rightsOf } from '../../shared/access/rights.ts';
import { readTrace } from '../../shared/admin/inspection/read-trace.ts';
import { auditAnswer, auditQuery } from '../../shared/api/schemas/audit.ts';
import { traceAnswer, traceQuery } from '../../shared/api/schemas/trace.ts';
import { openBus } from '../../shared/catalog/buses.ts';
import { BUS, route } from '../http/route.ts';

const auditRoute = (
  path: '/v1/audit' | `${typeof BUS}/audit`,
  operationId: string,
  summary: string,
) =>
  route({
    method: 'GET',
    path,
    operationId,
    access: 'overseer',
    summary,
    query: auditQuery,
    answer: auditAnswer,
    async handle({ broker, caller, params, query }) {
      // An earlier bus of the same name is not this one's administrators' to read about.
      const isOutsider = !(await rightsOf(broker, caller)).onBus('connector');
      const from = isOutsider ? (await openBus(broker, params.bus)).createdAt : undefined;
      return { answer: await readAuditTrail(broker, params.bus, query, from) };
    },
  });

export const journalRoutes = [
  auditRoute('/v1/audit', 'readAuditTrail', 'Read the whole audit trail, oldest first'),
  auditRoute(`${BUS}/audit`, 'readBusAuditTrail', "Read one bus's audit trail, oldest first"),
  route({
    method: 'GET',
    path: `${BUS}/trace`,
    operationId: 'trace',
    access: 'connector',
    summary:
      'Follow a message, or a correlation id, across the destinations that the caller may browse',
    query: traceQuery,
    answer: traceAnswer,
    handle: async ({ broker, caller, params, query }) => ({
      answer: await readTrace(broker, caller, params.bus, query),
    }),
  }),
];
