import * as z from 'zod/mini';
import {
  ackRequest,
  DEFAULT_LEASE_MS,
  extendRequest,
  nackRequest,
  settleAnswer,
} from '../../api/schemas/delivery.ts';
import type { Caller } from '../../api/values/callers.ts';
import { detach } from '../../messaging/consume/active-consumer.ts';
import { leaseLost, settleAt } from '../../messaging/consume/settle.ts';
import type { Settlement } from '../../messaging/consume/settlement.ts';
import { fields, name } from '../../validation/fields.ts';
import { NO_INPUT, ON_A_QUEUE_OR_SUBSCRIPTION, operation } from '../operation.ts';

const settling = <Input extends { receipts: string[] }>(
  verb: string,
  summary: string,
  schema: z.ZodMiniType<Input>,
  settlementOf: (input: Input, caller: Caller) => Settlement,
) =>
  operation({
    name: verb,
    summary,
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'receiver',
    input: schema,
    output: settleAnswer,
    audit: false,
    async run({ broker, caller, params, input }) {
      const lost = await settleAt(broker, params, input.receipts, settlementOf(input, caller));
      if (lost.length > 0) throw leaseLost(lost, 'Any others took effect.');
      return { lost };
    },
  });

export const settleOperations = {
  ack: settling('ack', 'Remove messages that have been processed', ackRequest, (_, { user }) => ({
    kind: 'ack',
    user,
  })),
  nack: settling(
    'nack',
    'Count a failed delivery, and give messages back',
    nackRequest,
    ({ delayMs, reason }, { user }) => ({ kind: 'nack', user, delayMs, reason }),
  ),
  release: settling(
    'release',
    'Give back messages that were not tried, uncounted',
    ackRequest,
    () => ({ kind: 'release' }),
  ),
  extend: settling(
    'extend',
    'Set a new end to leases',
    extendRequest,
    ({ leaseMs = DEFAULT_LEASE_MS }) => ({ kind: 'extend', leaseMs }),
  ),
  detach: operation({
    name: 'detach',
    summary: 'Detach a consumer, so that another can take an exclusive queue at once',
    params: fields({ ...ON_A_QUEUE_OR_SUBSCRIPTION.shape, consumer: name }),
    access: 'receiver',
    input: NO_INPUT,
    output: z.object({}),
    audit: false,
    async run({ broker, caller, params }) {
      await detach(broker, caller, params, params.consumer);
      return {};
    },
  }),
};
