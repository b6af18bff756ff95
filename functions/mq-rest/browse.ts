import * as z from 'zod/mini';
import { browse } from '../../shared/admin/inspection/browse.ts';
import { bodyFormatOf } from '../../shared/api/mq/stored-header.ts';
import type { BrowsedMessage } from '../../shared/api/schemas/inspection.ts';
import type { Address } from '../../shared/catalog/destination.ts';
import { openDestination } from '../../shared/catalog/open.ts';
import { BrokerError, quoted } from '../../shared/errors.ts';
import { limits } from '../../shared/limits.ts';
import { asStored } from '../../shared/messaging/messages/presenter.ts';
import { fields, fromQuery, integer, optional } from '../../shared/validation/fields.ts';
import { route } from '../http/route.ts';
import { correlationIdFor, messageIdFor } from './descriptor.ts';
import { replyWith } from './reply.ts';
import { MESSAGE, type MqRequest, ON_A_QUEUE, versionOf } from './request.ts';
import { criteriaIn, selection, stillSearching } from './selection.ts';

/** What a get would find, in its order. */
async function look(
  { broker, caller }: MqRequest,
  address: Address,
  criteria: ReturnType<typeof criteriaIn>,
  limit: number,
) {
  const { name, settings } = await openDestination(broker, address);
  if (!settings.receiveAllowed)
    throw new BrokerError('ReceiveNotAllowed', `${quoted(name)} does not deliver messages now.`);
  const deadline = broker.clock.now() + limits.waitMs;
  const found: BrowsedMessage[] = [];
  for (
    let cursor: string | undefined, size = limit;
    found.length < limit;
    size = limits.batchMessages
  ) {
    if (broker.clock.now() > deadline) throw stillSearching();
    const page = await browse(
      broker,
      caller,
      address,
      { ...criteria, limit: size, cursor },
      asStored,
    );
    found.push(...page.messages.filter(({ state }) => state === 'waiting'));
    cursor = page.cursor;
    if (!cursor) break;
  }
  return found.slice(0, limit);
}

export const mqBrowseRoutes = [
  route({
    method: 'GET',
    path: MESSAGE,
    ...ON_A_QUEUE,
    operationId: 'mqBrowse',
    access: 'browser',
    summary: "MQ's REST API: look at the next text message",
    query: fields(selection),
    bareType: 'text/plain',
    statuses: [200, 204],
    async handle(request) {
      const version = versionOf(request);
      const [message] = await look(request, request.params, criteriaIn(request.query, version), 1);
      return replyWith(request, version, message);
    },
  }),
  route({
    method: 'GET',
    path: `${MESSAGE}list`,
    ...ON_A_QUEUE,
    operationId: 'mqList',
    access: 'browser',
    summary: "MQ's REST API: list the ids of the next messages",
    query: fields({
      ...selection,
      limit: optional('Default 10. It gives 1000 at most.', fromQuery(integer(1))),
    }),
    answer: z.object({
      messages: z.array(
        z.object({
          messageId: z.string(),
          correlationId: z.optional(z.string()),
          format: z.string(),
        }),
      ),
    }),
    async handle(request) {
      const version = versionOf(request);
      const { params, query } = request;
      const found = await look(
        request,
        params,
        criteriaIn(query, version),
        Math.min(query.limit ?? 10, limits.batchMessages),
      );
      const messages = found.map((message) => ({
        messageId: messageIdFor(message.id, version),
        correlationId: message.correlationId && correlationIdFor(message.correlationId, version),
        format: bodyFormatOf(message),
      }));
      return { answer: { messages } };
    },
  }),
];
