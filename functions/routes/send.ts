import { isUtf8 } from 'node:buffer';
import { transactionAnswer, transactionRequest } from '../../shared/api/schemas/delivery.ts';
import {
  rawSendAnswer,
  rawSendQuery,
  sendAnswer,
  sendRequest,
} from '../../shared/api/schemas/messages.ts';
import { transmission, transmissionAnswer } from '../../shared/api/schemas/transmission.ts';
import { limits } from '../../shared/limits.ts';
import { receiveTransmission } from '../../shared/messaging/inbound/link.ts';
import { mqDecoder } from '../../shared/messaging/mq/unpack.ts';
import { transact } from '../../shared/messaging/patterns/transaction.ts';
import { send } from '../../shared/messaging/produce/send.ts';
import { text } from '../../shared/validation/fields.ts';
import { parse } from '../../shared/validation/parse.ts';
import { envelopeIn } from '../http/headers.ts';
import { BUS, DESTINATION, route } from '../http/route.ts';
import { mqSendRoutes } from '../mq-rest/put.ts';
import { importRoute } from './import.ts';

/** What curl says of any body, so it tells nothing about this one. */
const CURL_DEFAULT = 'application/x-www-form-urlencoded';
const TEXTUAL = /^text\/|[/+](json|xml|yaml)\s*(;|$)/i;

function rawMessage(bytes: Buffer, header: string | undefined) {
  const contentType =
    header && header !== CURL_DEFAULT
      ? parse(text(limits.headerLength), header, 'Content-Type')
      : undefined;
  const isText = (!contentType || TEXTUAL.test(contentType)) && isUtf8(bytes);
  return {
    ...(isText ? { body: bytes.toString() } : { bodyBase64: bytes.toString('base64') }),
    contentType,
  };
}

export const sendRoutes = [
  importRoute,
  ...mqSendRoutes,
  route({
    method: 'POST',
    path: `${BUS}/links/{name}/messages`,
    operationId: 'transmit',
    takesKeys: true,
    access: 'link',
    summary: "Take messages from a remote broker's link, which this bus knows by this name",
    body: transmission,
    answer: transmissionAnswer,
    async handle({ broker, caller, params, body }) {
      await receiveTransmission(broker, caller, params.bus, params.name, body);
      return { answer: { received: body.messages.length } };
    },
  }),
  route({
    method: 'POST',
    path: `${DESTINATION}/messages`,
    operationId: 'send',
    access: 'sender',
    summary: 'Send a batch of messages, all or nothing',
    headers: ['Idempotency-Key'],
    body: sendRequest,
    answer: sendAnswer,
    statuses: [201],
    handle: async ({ broker, caller, params, body, headers }) => ({
      answer: await send(broker, caller, params, body, {
        ...envelopeIn(headers),
        decoder: mqDecoder,
      }),
    }),
  }),
  route({
    method: 'POST',
    path: `${DESTINATION}/messages/raw`,
    operationId: 'sendRaw',
    access: 'sender',
    summary: "Send the request's body, byte for byte, as one message",
    headers: ['Idempotency-Key'],
    query: rawSendQuery,
    body: 'bytes',
    answer: rawSendAnswer,
    statuses: [201],
    async handle({
      broker,
      caller,
      params,
      query: { producer, after, engine, targetClient, ...fields },
      body,
      headers,
    }) {
      const messages = [{ ...rawMessage(body, headers['content-type']), ...fields }];
      const sent = await send(
        broker,
        caller,
        params,
        { messages, producer, after, engine, targetClient },
        { ...envelopeIn(headers), decoder: mqDecoder },
      );
      return { answer: { id: sent.messages[0]?.id as string, discarded: sent.discarded } };
    },
  }),
  route({
    method: 'POST',
    path: `${BUS}/transactions`,
    operationId: 'transact',
    access: 'connector',
    summary: 'Acknowledge and send across destinations, all or nothing',
    headers: ['Idempotency-Key'],
    body: transactionRequest,
    answer: transactionAnswer,
    handle: async ({ broker, caller, params, body, headers }) => ({
      answer: await transact(broker, caller, params.bus, body, {
        ...envelopeIn(headers),
        decoder: mqDecoder,
      }),
    }),
  }),
];
