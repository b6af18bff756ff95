import type { PointAddress } from '../../admin/settings/points.ts';
import {
  gatePoint,
  listPoints,
  showPoint,
  switchMediationPoint,
} from '../../admin/settings/points.ts';
import { pointEdit, pointList, pointView } from '../../api/schemas/points.ts';
import type { Broker } from '../../broker.ts';
import { fields, name } from '../../validation/fields.ts';
import { ofChange } from '../audit-details.ts';
import { NO_INPUT, ON_A_DESTINATION, operation } from '../operation.ts';

const ON_A_POINT = fields({ ...ON_A_DESTINATION.shape, engine: name });

const auditOf = (role?: 'mediation') => ({
  before: ({ broker, params }: { broker: Broker; params: PointAddress }) =>
    showPoint(broker, { ...params, role }),
  details: ofChange,
});

const gating = (operationName: string, role?: 'mediation') =>
  operation({
    name: operationName,
    summary: `Open or close a ${role ?? 'queue'} point to new messages`,
    params: ON_A_POINT,
    access: 'adminOfName',
    input: pointEdit,
    output: pointView,
    audit: auditOf(role),
    run: ({ broker, params, input }) => gatePoint(broker, { ...params, role }, input.sendAllowed),
  });

const switching = (verb: 'start' | 'stop', summary: string) =>
  operation({
    name: `${verb}MediationPoint`,
    summary,
    params: ON_A_POINT,
    access: 'adminOfName',
    input: NO_INPUT,
    output: pointView,
    audit: auditOf('mediation'),
    run: ({ broker, params }) =>
      switchMediationPoint(broker, { ...params, role: 'mediation' }, verb === 'stop'),
  });

export const pointOperations = {
  listPoints: operation({
    name: 'listPoints',
    summary: 'List the queue, publication and mediation points of a destination',
    params: ON_A_DESTINATION,
    access: 'anyRole',
    input: NO_INPUT,
    output: pointList,
    audit: false,
    run: async ({ broker, params }) => ({ points: await listPoints(broker, params) }),
  }),
  modifyQueuePoint: gating('modifyQueuePoint'),
  modifyMediationPoint: gating('modifyMediationPoint', 'mediation'),
  startMediationPoint: switching('start', 'Mediate again, also after a stop on error'),
  stopMediationPoint: switching('stop', 'Let messages wait on a mediation point'),
};
