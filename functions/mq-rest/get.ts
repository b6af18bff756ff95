import { limits } from '../../shared/limits.ts';
import { receiveOperations } from '../../shared/operations/messages/receive.ts';
import { randomToken } from '../../shared/records/ids.ts';
import { fields, fromQuery, integer, optional } from '../../shared/validation/fields.ts';
import { route } from '../http/route.ts';
import { checkedProperties, replyWith } from './reply.ts';
import { MESSAGE, ON_A_QUEUE, versionOf } from './request.ts';
import { criteriaIn, selection } from './selection.ts';

export const mqReceiveRoute = route('DELETE', MESSAGE, receiveOperations.receiveOnce, {
  ...ON_A_QUEUE,
  operationId: 'mqGet',
  summary: "MQ's REST API: take the next text message, at most once",
  query: fields({
    ...selection,
    wait: optional('Milliseconds. It ends after 25000 at most.', fromQuery(integer(0))),
  }),
  headers: ['ibm-mq-rest-csrf-token'],
  bareType: 'text/plain',
  statuses: [200, 204],
  input: (request, query) => ({
    ...criteriaIn(query, versionOf(request, { changes: true })),
    // Each request is a connection of its own.
    consumer: `mq-${randomToken()}`,
    waitMs: Math.min(query.wait ?? 0, limits.waitMs),
  }),
  checkMessage: checkedProperties,
  reply: replyWith,
});
