import * as z from 'zod/mini';
import { bodyFormatOf } from '../../shared/api/mq/stored-header.ts';
import { limits } from '../../shared/limits.ts';
import { inspectOperations } from '../../shared/operations/admin/inspect.ts';
import { fields, fromQuery, integer, optional } from '../../shared/validation/fields.ts';
import { route } from '../http/route.ts';
import { correlationIdFor, messageIdFor } from './descriptor.ts';
import { replyWith } from './reply.ts';
import { MESSAGE, ON_A_QUEUE, versionOf } from './request.ts';
import { criteriaIn, selection } from './selection.ts';

export const mqBrowseRoutes = [
  route('GET', MESSAGE, inspectOperations.peek, {
    ...ON_A_QUEUE,
    operationId: 'mqBrowse',
    summary: "MQ's REST API: look at the next text message",
    query: fields(selection),
    bareType: 'text/plain',
    statuses: [200, 204],
    input: (request, query) => ({ ...criteriaIn(query, versionOf(request)), limit: 1 }),
    reply: ([message], request) => replyWith(message, request),
  }),
  route('GET', `${MESSAGE}list`, inspectOperations.peek, {
    ...ON_A_QUEUE,
    operationId: 'mqList',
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
    input: (request, query) => ({
      ...criteriaIn(query, versionOf(request)),
      limit: Math.min(query.limit ?? 10, limits.batchMessages),
    }),
    reply(found, request) {
      const version = versionOf(request);
      const messages = found.map((message) => ({
        messageId: messageIdFor(message.id, version),
        correlationId: message.correlationId && correlationIdFor(message.correlationId, version),
        format: bodyFormatOf(message),
      }));
      return { answer: { messages } };
    },
  }),
];
