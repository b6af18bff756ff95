import * as z from 'zod/mini';
import { listenAnswer, listenQuery } from '../../api/schemas/channels.ts';
import { filter, receiveAnswer, receiveRequest } from '../../api/schemas/delivery.ts';
import { messageId } from '../../api/schemas/messages.ts';
import { replyAnswer, requestBody } from '../../api/schemas/requests.ts';
import { receive } from '../../messaging/consume/receive.ts';
import { mqPresenter } from '../../messaging/mq/property-control.ts';
import { listen } from '../../messaging/patterns/listen.ts';
import { receiveOnce } from '../../messaging/patterns/receive-once.ts';
import { requestReply } from '../../messaging/patterns/request.ts';
import { batch, fields, name } from '../../validation/fields.ts';
import {
  ON_A_DESTINATION,
  ON_A_PART,
  ON_A_QUEUE_OR_SUBSCRIPTION,
  operation,
} from '../operation.ts';
import { sendContextIn } from '../send-context.ts';

export const receiveOperations = {
  receive: operation({
    name: 'receive',
    summary: 'Lease the next messages, waiting for one if asked',
    params: ON_A_QUEUE_OR_SUBSCRIPTION,
    access: 'receiver',
    input: receiveRequest,
    output: receiveAnswer,
    audit: false,
    run: ({ broker, caller, params, input, options: { connection } }) =>
      receive(broker, caller, params, input, { connection, presenterFor: mqPresenter }),
  }),
  receiveOnce: operation({
    name: 'receiveOnce',
    summary: 'Take the next message as it is stored, at most once, and detach',
    params: ON_A_DESTINATION,
    access: 'receiver',
    input: fields({
      ...filter,
      ids: z.optional(batch(messageId, 'ids', 0)),
      consumer: name,
      waitMs: receiveRequest.shape.waitMs,
    }),
    audit: false,
    run: ({ broker, caller, params, input, options }) =>
      receiveOnce(broker, caller, params, input, options),
  }),
  request: operation({
    name: 'request',
    summary: 'Send a message, and wait for its reply',
    params: ON_A_DESTINATION,
    access: 'sender',
    input: requestBody,
    output: replyAnswer,
    audit: false,
    run: ({ broker, caller, params, input, options }) =>
      requestReply(broker, caller, params, input, {
        ...sendContextIn(options),
        presenterFor: mqPresenter,
        connection: options.connection,
      }),
  }),
  listen: operation({
    name: 'listen',
    summary: "Read a channel from the listener's own cursor",
    params: ON_A_PART,
    access: 'receiverSomewhere',
    input: listenQuery,
    output: listenAnswer,
    audit: false,
    run: ({ broker, caller, params, input, options }) =>
      listen(broker, caller, params.bus, params.name, input, options.connection),
  }),
};
