import * as z from 'zod/mini';
import {
  ackRequest,
  DEFAULT_LEASE_MS,
  extendRequest,
  nackRequest,
  settleAnswer,
} from '../../shared/api/schemas/delivery.ts';
import type { Caller } from '../../shared/api/values/callers.ts';
import { detach } from '../../shared/messaging/consume/active-consumer.ts';
import { leaseLost, settleAt } from '../../shared/messaging/consume/settle.ts';
import type { Settlement } from '../../shared/messaging/consume/settlement.ts';
import { alsoOnSubscriptions, DESTINATION, route } from '../http/route.ts';

function settlementRoute<Body extends { receipts: string[] }>(
  verb: 'ack' | 'nack' | 'release' | 'extend',
  summary: string,
  schema: z.ZodMiniType<Body>,
  settlementOf: (body: Body, caller: Caller) => Settlement,
) {
  return route({
    method: 'POST',
    path: `${DESTINATION}/${verb}`,
    operationId: verb,
    access: 'receiver',
    summary,
    body: schema,
    answer: settleAnswer,
    async handle({ broker, caller, params, body }) {
      const lost = await settleAt(broker, params, body.receipts, settlementOf(body, caller));
      if (lost.length > 0) throw leaseLost(lost, 'Any others took effect.');
      return { answer: { lost } };
    },
  });
}

export const settleRoutes = alsoOnSubscriptions([
  settlementRoute('ack', 'Remove messages that have been processed', ackRequest, (_, { user }) => ({
    kind: 'ack',
    user,
  })),
  settlementRoute(
    'nack',
    'Count a failed delivery, and give messages back',
    nackRequest,
    ({ delayMs, reason }, { user }) => ({ kind: 'nack', user, delayMs, reason }),
  ),
  settlementRoute(
    'release',
    'Give back messages that were not tried, uncounted',
    ackRequest,
    () => ({ kind: 'release' }),
  ),
  settlementRoute(
    'extend',
    'Set a new end to leases',
    extendRequest,
    ({ leaseMs = DEFAULT_LEASE_MS }) => ({
      kind: 'extend',
      leaseMs,
    }),
  ),
  route({
    method: 'DELETE',
    path: `${DESTINATION}/consumers/{consumer}`,
    operationId: 'detach',
    access: 'receiver',
    summary: 'Detach a consumer, so that another can take an exclusive queue at once',
    answer: z.object({}),
    async handle({ broker, caller, params }) {
      await detach(broker, caller, params, params.consumer);
      return { answer: {} };
    },
  }),
]);
