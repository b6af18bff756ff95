import type { ReceivedMessage, ReceiveRequest } from '../../api/schemas/delivery.ts';
import type { Caller } from '../../api/values/callers.ts';
import { type Broker, tolerate } from '../../broker.ts';
import type { Address } from '../../catalog/destination.ts';
import { BrokerError, stillSearching } from '../../errors.ts';
import { type Connection, checkConnected } from '../../ports/connection.ts';
import { detach } from '../consume/active-consumer.ts';
import { receiveOne } from '../consume/receive.ts';
import { settleAt } from '../consume/settle.ts';

interface Handover {
  connection?: Connection;
  /** Throws if the message cannot be handed over. */
  checkMessage?(message: ReceivedMessage): void;
}

/** For a consumer that lives for one call, and so cannot acknowledge. What cannot reach it is released. */
export async function receiveOnce(
  broker: Broker,
  caller: Caller,
  address: Address,
  { ids, ...request }: ReceiveRequest & { consumer: string; ids?: string[] },
  { connection, checkMessage }: Handover,
): Promise<ReceivedMessage | undefined> {
  const answer = await receiveOne(broker, caller, address, request, { connection, ids });
  const [message] = answer.messages;
  const receipts = message?.receipt ? [message.receipt] : [];
  let isChecked = false;
  try {
    if (!message && answer.cursor) throw stillSearching();
    if (message) checkMessage?.(message);
    isChecked = true;
    checkConnected(connection);
    const lost = await settleAt(broker, address, receipts, { kind: 'ack', user: caller.user });
    if (lost.length === 0) return message;
    throw new BrokerError('Unavailable', 'The message went to another consumer. Try again.');
  } catch (error) {
    if (message && (!isChecked || connection?.signal.aborted))
      await settleAt(broker, address, receipts, { kind: 'release' });
    throw error;
  } finally {
    if (answer.consumerTimeoutMs !== undefined)
      await tolerate(broker, 'detach', detach(broker, caller, address, request.consumer));
  }
}
