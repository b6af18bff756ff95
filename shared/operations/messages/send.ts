import { isUtf8 } from 'node:buffer';
import * as z from 'zod/mini';
import { requireRoleAt } from '../../access/require-role.ts';
import { transactionAnswer, transactionRequest } from '../../api/schemas/delivery.ts';
import {
  outgoingMessage,
  rawSendAnswer,
  rawSendQuery,
  type SendAnswer,
  sendAnswer,
  sendRequest,
} from '../../api/schemas/messages.ts';
import { transmission, transmissionAnswer } from '../../api/schemas/transmission.ts';
import { DEFAULT_TOPIC_SPACE } from '../../api/values/names.ts';
import { openBus } from '../../catalog/buses.ts';
import { receiveTransmission } from '../../messaging/inbound/link.ts';
import { transact } from '../../messaging/patterns/transaction.ts';
import { send } from '../../messaging/produce/send.ts';
import { fields } from '../../validation/fields.ts';
import { ON_A_BUS, ON_A_DESTINATION, ON_A_PART, operation } from '../operation.ts';
import { sendContextIn } from '../send-context.ts';

const TEXTUAL = /^text\/|[/+](json|xml|yaml)\s*(;|$)/i;

const ofOne = ({ messages, discarded }: SendAnswer) => ({
  id: messages[0]?.id as string,
  discarded,
});

export const sendOperations = {
  send: operation({
    name: 'send',
    summary: 'Send a batch of messages, all or nothing',
    params: ON_A_DESTINATION,
    access: 'sender',
    input: sendRequest,
    output: sendAnswer,
    audit: false,
    run: ({ broker, caller, params, input, options }) =>
      send(broker, caller, params, input, sendContextIn(options)),
  }),
  sendRaw: operation({
    name: 'sendRaw',
    summary: "Send the request's body, byte for byte, as one message",
    params: ON_A_DESTINATION,
    access: 'sender',
    input: fields({
      ...rawSendQuery.shape,
      bytes: z.instanceof(Buffer),
      mediaType: rawSendQuery.shape.contentType,
    }),
    output: rawSendAnswer,
    audit: false,
    async run({ broker, caller, params, input, options }) {
      const { bytes, mediaType, producer, after, engine, targetClient, ...headers } = input;
      const isText = (!mediaType || TEXTUAL.test(mediaType)) && isUtf8(bytes);
      const body = isText ? { body: bytes.toString() } : { bodyBase64: bytes.toString('base64') };
      const messages = [{ ...body, contentType: mediaType, ...headers }];
      const request = { messages, producer, after, engine, targetClient };
      return ofOne(await send(broker, caller, params, request, sendContextIn(options)));
    },
  }),
  sendOne: operation({
    name: 'sendOne',
    summary: 'Send one message',
    params: ON_A_DESTINATION,
    access: 'sender',
    input: outgoingMessage,
    output: rawSendAnswer,
    audit: false,
    run: async ({ broker, caller, params, input, options }) =>
      ofOne(await send(broker, caller, params, { messages: [input] }, sendContextIn(options))),
  }),
  publishOne: operation({
    name: 'publishOne',
    summary: "Publish one message on the bus's `mqTopicSpace`",
    params: ON_A_BUS,
    access: 'senderSomewhere',
    input: outgoingMessage,
    output: rawSendAnswer,
    audit: false,
    async run({ broker, caller, params, input, options }) {
      const bus = await openBus(broker, params.bus);
      const { mqTopicSpace: destination = DEFAULT_TOPIC_SPACE } = bus.settings;
      await requireRoleAt(broker, caller, 'sender', bus, destination);
      const address = { bus: bus.name, destination };
      return ofOne(
        await send(broker, caller, address, { messages: [input] }, sendContextIn(options)),
      );
    },
  }),
  transact: operation({
    name: 'transact',
    summary: 'Acknowledge and send across destinations, all or nothing',
    params: ON_A_BUS,
    access: 'connector',
    input: transactionRequest,
    output: transactionAnswer,
    audit: false,
    run: ({ broker, caller, params, input, options }) =>
      transact(broker, caller, params.bus, input, sendContextIn(options)),
  }),
  transmit: operation({
    name: 'transmit',
    summary: "Take messages from a remote broker's link, which this bus knows by this name",
    params: ON_A_PART,
    access: 'link',
    input: transmission,
    output: transmissionAnswer,
    audit: false,
    async run({ broker, caller, params, input }) {
      await receiveTransmission(broker, caller, params.bus, params.name, input);
      return { received: input.messages.length };
    },
  }),
};
