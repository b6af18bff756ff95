import type { TransactionAnswer } from '../shared/api/schemas/delivery.ts';
import type { Named } from '../shared/api/values/routing-paths.ts';
import type { Origin } from './admin/paths.ts';
import { type MessageInit, toOutgoing } from './outgoing.ts';
import type { SendOptions } from './producer.ts';
import { type Session, settledListeners } from './session.ts';

export interface Transaction {
  ack?: (Origin & { receipt?: string })[];
  send?: { destination: Named; messages: MessageInit[] }[];
}

export async function transact(
  { connection, busPath, engine }: Session,
  { ack = [], send = [] }: Transaction,
  { idempotencyKey = crypto.randomUUID(), targetClient }: SendOptions = {},
): Promise<TransactionAnswer> {
  const answer = await connection.call<TransactionAnswer>({
    method: 'POST',
    path: `${busPath}/transactions`,
    headers: { 'idempotency-key': idempotencyKey },
    body: {
      ack: ack.map(({ destination, subscription, receipt }) => ({
        destination,
        subscription,
        receipts: [receipt],
      })),
      send: send.map(({ destination, messages }) => ({
        destination,
        messages: messages.map(toOutgoing),
        targetClient,
      })),
      engine,
    },
  });
  for (const message of ack) settledListeners.get(message)?.('ack');
  return answer;
}
