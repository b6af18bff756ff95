import { tolerate } from '../../shared/broker.ts';
import { BrokerError } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import { detach } from '../../shared/messaging/consume/active-consumer.ts';
import { receiveOne } from '../../shared/messaging/consume/receive.ts';
import { settleAt } from '../../shared/messaging/consume/settle.ts';
import { checkConnected } from '../../shared/ports/connection.ts';
import { randomToken } from '../../shared/records/ids.ts';
import { fields, fromQuery, integer, optional } from '../../shared/validation/fields.ts';
import { route } from '../http/route.ts';
import { MqRefusal } from './errors.ts';
import { replyWith } from './reply.ts';
import { MESSAGE, ON_A_QUEUE, versionOf } from './request.ts';
import { criteriaIn, selection, stillSearching } from './selection.ts';

export const mqReceiveRoute = route({
  method: 'DELETE',
  path: MESSAGE,
  ...ON_A_QUEUE,
  operationId: 'mqGet',
  access: 'receiver',
  summary: "MQ's REST API: take the next text message, at most once",
  query: fields({
    ...selection,
    wait: optional('Milliseconds. It ends after 25000 at most.', fromQuery(integer(0))),
  }),
  headers: ['ibm-mq-rest-csrf-token'],
  bareType: 'text/plain',
  statuses: [200, 204],
  async handle(request) {
    const { broker, caller, params, query, connection } = request;
    const version = versionOf(request, { changes: true });
    const { ids, ...criteria } = criteriaIn(query, version);
    const consumer = `mq-${randomToken()}`;
    const terms = { ...criteria, consumer, waitMs: Math.min(query.wait ?? 0, limits.waitMs) };
    const {
      messages: [message],
      cursor,
      consumerTimeoutMs,
    } = await receiveOne(broker, caller, params, terms, { connection, ids });
    const receipts = message?.receipt ? [message.receipt] : [];
    try {
      if (!message && cursor) throw stillSearching();
      const reply = replyWith(request, version, message);
      checkConnected(connection);
      const lost = await settleAt(broker, params, receipts, { kind: 'ack', user: caller.user });
      if (lost.length > 0)
        throw new BrokerError('Unavailable', 'The message went to another consumer. Try again.');
      return reply;
    } catch (error) {
      if (error instanceof MqRefusal || connection?.signal.aborted)
        await settleAt(broker, params, receipts, { kind: 'release' });
      throw error;
    } finally {
      // Each request is a connection of its own.
      if (consumerTimeoutMs !== undefined)
        await tolerate(broker, 'detach', detach(broker, caller, params, consumer));
    }
  },
});
