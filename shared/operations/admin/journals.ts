import { readAuditTrail } from '../../access/audit-trail.ts';
import { rightsOf } from '../../access/rights.ts';
import { readTrace } from '../../admin/inspection/read-trace.ts';
import { auditAnswer, auditQuery } from '../../api/schemas/audit.ts';
import { traceAnswer, traceQuery } from '../../api/schemas/trace.ts';
import { openBus } from '../../catalog/buses.ts';
import { ON_A_BUS, ON_THE_DEPLOYMENT, operation } from '../operation.ts';

export const journalOperations = {
  readAuditTrail: operation({
    name: 'readAuditTrail',
    summary: 'Read the whole audit trail, oldest first',
    params: ON_THE_DEPLOYMENT,
    access: 'adminOrAuditor',
    input: auditQuery,
    output: auditAnswer,
    audit: false,
    run: ({ broker, input }) => readAuditTrail(broker, undefined, input),
  }),
  readBusAuditTrail: operation({
    name: 'readBusAuditTrail',
    summary: "Read one bus's audit trail, oldest first",
    params: ON_A_BUS,
    access: 'adminOrAuditor',
    input: auditQuery,
    output: auditAnswer,
    audit: false,
    async run({ broker, caller, params, input }) {
      // An earlier bus of the same name is not this one's administrators' to read about.
      const isOutsider = !(await rightsOf(broker, caller)).onBus('connector');
      const from = isOutsider ? (await openBus(broker, params.bus)).createdAt : undefined;
      return readAuditTrail(broker, params.bus, input, from);
    },
  }),
  trace: operation({
    name: 'trace',
    summary:
      'Follow a message, or a correlation id, across the destinations that the caller may browse',
    params: ON_A_BUS,
    access: 'connector',
    input: traceQuery,
    output: traceAnswer,
    audit: false,
    run: ({ broker, caller, params, input }) => readTrace(broker, caller, params.bus, input),
  }),
};
